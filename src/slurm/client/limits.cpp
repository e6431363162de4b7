#include "slurm/client/limits.hpp"

#include "slurm/client/lists.hpp"
#include "slurm/common/job_fields.hpp"

#include <slurm/slurmdb.h>

namespace mortise::slurm {
namespace {

using AssociationReply = Owned<assoc_mgr_info_msg_t, slurm_free_assoc_mgr_info_msg>;

/// Null without slurmdbd. The associations of accounts come whichever users are named.
AssociationReply ask_for(std::uint32_t flags, const std::vector<std::string>& users) {
    if (!text_of(compat_conf()->accounting_storage_type).ends_with("slurmdbd"))
        return nullptr;
    const OwnedList names = list_of(users);
    assoc_mgr_info_request_msg_t wanted{};
    wanted.flags = flags;
    wanted.user_list = names.get();
    assoc_mgr_info_msg_t* raw = nullptr;
    check(slurm_load_assoc_mgr_info(&wanted, &raw), "list its QOSes and associations");
    return AssociationReply(raw);
}

class LimitList {
public:
    explicit LimitList(const assoc_mgr_info_msg_t& reply)
        : names_(reply.tres_names, reply.tres_cnt) {}

    void add(const char* name, std::uint32_t value, std::optional<std::uint64_t> used = {}) {
        if (value < NO_VAL)
            limits.push_back({name, "", value, used});
    }

    void add(const char* name, const std::uint64_t* values, const std::uint64_t* used = nullptr) {
        for (std::size_t at = 0; values != nullptr && at < names_.size(); ++at)
            if (values[at] < NO_VAL64)
                limits.push_back({name, text_of(names_[at]), values[at],
                                  used != nullptr ? std::optional(used[at]) : std::nullopt});
    }

    void add_common(const auto& record, std::uint32_t jobs, std::uint32_t submitted) {
        add("GrpJobs", record.grp_jobs, jobs);
        add("GrpSubmitJobs", record.grp_submit_jobs, submitted);
        add("GrpWall", record.grp_wall);
        add("GrpTRES", record.grp_tres_ctld, record.usage->grp_used_tres);
        add("GrpTRESMins", record.grp_tres_mins_ctld);
        add("GrpTRESRunMins", record.grp_tres_run_mins_ctld);
        add("MaxWall", record.max_wall_pj);
        add("MaxTRESPerNode", record.max_tres_pn_ctld);
    }

    std::vector<status::Limit> limits;

private:
    std::span<char* const> names_;
};

std::vector<status::Limit> limits_of(const slurmdb_qos_rec_t& qos, LimitList list) {
    list.add_common(qos, qos.usage->grp_used_jobs, qos.usage->grp_used_submit_jobs);
    list.add("MaxJobsPerAccount", qos.max_jobs_pa);
    list.add("MaxJobsPerUser", qos.max_jobs_pu);
    list.add("MaxSubmitJobsPerAccount", qos.max_submit_jobs_pa);
    list.add("MaxSubmitJobsPerUser", qos.max_submit_jobs_pu);
    list.add("MaxTRESPerAccount", qos.max_tres_pa_ctld);
    list.add("MaxTRESPerJob", qos.max_tres_pj_ctld);
    list.add("MaxTRESPerUser", qos.max_tres_pu_ctld);
    list.add("MaxTRESMinsPerJob", qos.max_tres_mins_pj_ctld);
    list.add("MaxTRESRunMinsPerAccount", qos.max_tres_run_mins_pa_ctld);
    list.add("MaxTRESRunMinsPerUser", qos.max_tres_run_mins_pu_ctld);
    list.add("MinTRESPerJob", qos.min_tres_pj_ctld);
    return std::move(list.limits);
}

std::vector<status::Limit> limits_of(const slurmdb_assoc_rec_t& record, LimitList list) {
    const auto& usage = *record.usage;
    list.add_common(record, usage.used_jobs, usage.used_submit_jobs);
    list.add("MaxJobs", record.max_jobs);
    list.add("MaxSubmitJobs", record.max_submit_jobs);
    list.add("MaxTRESPerJob", record.max_tres_ctld);
    list.add("MaxTRESMinsPerJob", record.max_tres_mins_ctld);
    return std::move(list.limits);
}

} // namespace

std::map<std::string, std::uint32_t> qos_priorities() {
    std::map<std::string, std::uint32_t> priorities;
    if (const auto reply = ask_for(ASSOC_MGR_INFO_FLAG_QOS, {}))
        for (const auto* qos : items<slurmdb_qos_rec_t>(reply->qos_list))
            priorities[text_of(qos->name)] = static_cast<std::uint32_t>(given(qos->priority));
    return priorities;
}

status::Limits limits_on(const std::string& user) {
    status::Limits limits;
    const auto reply = ask_for(ASSOC_MGR_INFO_FLAG_QOS | ASSOC_MGR_INFO_FLAG_ASSOC, {user});
    if (!reply)
        return limits;
    std::map<std::uint32_t, std::string> qos_names;
    for (const auto* qos : items<slurmdb_qos_rec_t>(reply->qos_list))
        limits.qoses.emplace_back(qos_names[qos->id] = text_of(qos->name),
                                  limits_of(*qos, LimitList(*reply)));
    for (const auto* one : items<slurmdb_assoc_rec_t>(reply->assoc_list))
        limits.associations.push_back({one->id, one->parent_id, text_of(one->acct),
                                       text_of(one->user), text_of(one->partition),
                                       one->is_def == 1, qos_names[one->def_qos_id],
                                       limits_of(*one, LimitList(*reply))});
    return limits;
}

} // namespace mortise::slurm
