#include "slurm/client/accounting.hpp"

#include "budget/pricing/tres.hpp"
#include "os/user.hpp"
#include "slurm/client/lists.hpp"
#include "slurm/common/job_fields.hpp"
#include "submit/record.hpp"
#include "util/strings.hpp"

#include <slurm/slurmdb.h>

#include <algorithm>

namespace mortise::slurm {
namespace {

using Names = std::map<std::uint64_t, std::string>;

/// Asking by state makes slurmdbd choose by the end alone, and leave out all that wait or run.
constexpr std::array<std::uint32_t, 12> final_states{
    JOB_COMPLETE,  JOB_CANCELLED, JOB_FAILED, JOB_TIMEOUT, JOB_NODE_FAIL, JOB_PREEMPTED,
    JOB_BOOT_FAIL, JOB_DEADLINE,  JOB_OOM,    JOB_REQUEUE, JOB_RESIZING,  JOB_REVOKED};

OwnedList answer(ListType* list, std::string_view action) {
    if (list == nullptr)
        throw Error("slurmdbd could not {}: {}", action, slurm_strerror(errno));
    return OwnedList(list);
}

/// "cpu", "gres/gpu:k40".
Names resource_names(void* connection) {
    slurmdb_tres_cond_t all{};
    all.count = NO_VAL;
    all.with_deleted = 1;
    const OwnedList list = answer(slurmdb_tres_get(connection, &all), "list its resources");
    Names names;
    for (const auto* tres : items<slurmdb_tres_rec_t>(list.get()))
        names[tres->id] =
            text_of(tres->type) + (text_of(tres->name).empty() ? "" : "/") + text_of(tres->name);
    return names;
}

/// slurmdbd keeps a transaction open for each connection, which would show the same rows for ever.
void look_anew(void* connection) {
    slurmdb_connection_commit(connection, false);
}

OwnedList associations_of(void* connection) {
    look_anew(connection);
    const OwnedList clusters = list_of({text_of(compat_conf()->cluster_name)});
    slurmdb_assoc_cond_t wanted{};
    wanted.cluster_list = clusters.get();
    without_inherited_limits(wanted);
    return answer(slurmdb_associations_get(connection, &wanted), "list its associations");
}

OwnedList qoses_of(void* connection) {
    slurmdb_qos_cond_t all{};
    include_deleted(all);
    return answer(slurmdb_qos_get(connection, &all), "list its QOSes");
}

Names qos_names(void* connection) {
    const OwnedList list = qoses_of(connection);
    Names names;
    for (const auto* qos : items<slurmdb_qos_rec_t>(list.get()))
        names[qos->id] = text_of(qos->name);
    return names;
}

/// A job that was cancelled while it waited has a row too. So has, for a moment, one whose end
/// overtook its start on the way to slurmdbd.
bool has_run(const slurmdb_job_rec_t& row) {
    const std::string nodes = text_of(row.nodes);
    return row.start > 0 && row.start != NO_VAL && row.end > 0 && row.alloc_nodes > 0 &&
           nodes != "None assigned" && nodes != "(unknown)" && !text_of(row.account).empty();
}

/// Without `states`, in any.
OwnedList job_rows(void* connection, ledger::Time first, ledger::Time last,
                   const OwnedList* states) {
    const OwnedList clusters = list_of({text_of(compat_conf()->cluster_name)});
    slurmdb_job_cond_t wanted{};
    wanted.cluster_list = clusters.get();
    wanted.state_list = states != nullptr ? states->get() : nullptr;
    wanted.db_flags = SLURMDB_JOB_FLAG_NOTSET;
    wanted.flags = JOBCOND_FLAG_DUP | JOBCOND_FLAG_NO_STEP | JOBCOND_FLAG_NO_TRUNC;
    wanted.usage_start = first;
    wanted.usage_end = last;
    look_anew(connection);
    return answer(slurmdb_jobs_get(connection, &wanted), "list its jobs");
}

ledger::Run run_of(const slurmdb_job_rec_t& row, Names& resources, Names& qoses) {
    ledger::Run run{.key = {row.jobid, row.submit},
                    .project = text_of(row.account),
                    .user = row.user != nullptr ? row.user : user_name(row.uid),
                    .queue = text_of(row.partition),
                    .qos = qoses[row.qosid],
                    .allocation = {.nodes = text_of(row.nodes)},
                    // After a resize, 22.05 repeats the first start.
                    .started = std::min(std::max(row.start, row.submit), row.end),
                    .ended = row.end,
                    .limit = std::chrono::minutes(given(row.timelimit))};
    run.elapsed =
        std::chrono::seconds(std::max<ledger::Time>(run.ended - run.started - row.suspended, 0));
    run.name(row.array_job_id, index_in_array(row), row.het_job_id, row.het_job_offset);
    add_resources(run.allocation, text_of(row.tres_alloc_str), [&](std::string_view number) {
        return resources[parse_count(number).value_or(0)];
    });
    return run;
}

} // namespace

Accounting::Accounting() : connection_(slurmdb_connection_get(nullptr)) {}

Accounting::~Accounting() {
    slurmdb_connection_close(&connection_);
}

std::vector<ledger::Run> Accounting::runs(ledger::Time first, ledger::Time last) const {
    std::vector<std::string> numbers;
    numbers.reserve(final_states.size());
    for (const std::uint32_t state : final_states)
        numbers.push_back(std::to_string(state));
    const OwnedList states = list_of(numbers);
    const OwnedList rows = job_rows(connection_, first, last, &states);

    // Asked even for no rows, since slurmdbd reports none when it has lost its database.
    Names resources = resource_names(connection_);
    Names qoses = slurm_list_count(rows.get()) > 0 ? qos_names(connection_) : Names{};
    std::vector<ledger::Run> found;
    for (const auto* row : items<slurmdb_job_rec_t>(rows.get()))
        if (has_run(*row) && read_funding(text_of(row->admin_comment)).stopped_run != row->submit)
            found.push_back(run_of(*row, resources, qoses));
    return found;
}

std::vector<status::PastJob> Accounting::history(ledger::Time since) const {
    const OwnedList rows = job_rows(connection_, since, ledger::now() + 1, nullptr);
    Names resources = resource_names(connection_);
    std::vector<status::PastJob> jobs;
    for (const auto* row : items<slurmdb_job_rec_t>(rows.get())) {
        if (row->submit < since)
            continue;
        jobs.push_back({.project = text_of(row->account),
                        .queues = text_of(row->partition),
                        .arrived = std::max(row->submit, row->eligible),
                        .started = row->alloc_nodes > 0 && row->start != NO_VAL ? row->start : 0,
                        .ended = row->end,
                        .minutes = given(row->timelimit),
                        .nodes = row->alloc_nodes,
                        .admin_comment = text_of(row->admin_comment)});
        add_resources(jobs.back().asked, text_of(row->tres_req_str), [&](std::string_view number) {
            return resources[parse_count(number).value_or(0)];
        });
    }
    return jobs;
}

Member Accounting::member(const std::string& user) const {
    const OwnedList users = list_of({user});
    const OwnedList clusters = list_of({text_of(compat_conf()->cluster_name)});
    slurmdb_assoc_cond_t associations{};
    associations.user_list = users.get();
    associations.cluster_list = clusters.get();
    slurmdb_user_cond_t wanted{};
    wanted.assoc_cond = &associations;
    wanted.with_assocs = wanted.with_coords = 1;
    const OwnedList list = answer(slurmdb_users_get(connection_, &wanted), "look up a user");
    Member member;
    for (const auto* record : items<slurmdb_user_rec_t>(list.get())) {
        member.is_operator = record->admin_level >= SLURMDB_ADMIN_OPERATOR;
        for (const auto* association : items<slurmdb_assoc_rec_t>(record->assoc_list))
            member.projects.insert(text_of(association->acct));
        for (const auto* coordinated : items<slurmdb_coord_rec_t>(record->coord_accts))
            member.coordinated.insert(text_of(coordinated->name));
    }
    member.projects.insert(member.coordinated.begin(), member.coordinated.end());
    return member;
}

ledger::Parents Accounting::parents() const {
    const OwnedList list = associations_of(connection_);
    ledger::Parents found;
    for (const auto* association : items<slurmdb_assoc_rec_t>(list.get()))
        if (text_of(association->user).empty())
            found[text_of(association->acct)] = text_of(association->parent_acct);
    return found;
}

std::set<std::string> Accounting::coordinators(const std::string& project) const {
    look_anew(connection_);
    const OwnedList accounts = list_of({project});
    slurmdb_assoc_cond_t associations{};
    associations.acct_list = accounts.get();
    slurmdb_account_cond_t wanted{};
    wanted.assoc_cond = &associations;
    include_coordinators(wanted);
    const OwnedList list = answer(slurmdb_accounts_get(connection_, &wanted), "look up an account");
    std::set<std::string> own;
    std::set<std::string> above;
    for (const auto* account : items<slurmdb_account_rec_t>(list.get()))
        for (const auto* coordinator : items<slurmdb_coord_rec_t>(account->coordinators))
            (coordinator->direct == 1 ? own : above).insert(text_of(coordinator->name));
    return own.empty() ? above : own;
}

std::map<std::string, std::set<std::string>> Accounting::members() const {
    const OwnedList list = associations_of(connection_);
    std::map<std::string, std::set<std::string>> found;
    for (const auto* association : items<slurmdb_assoc_rec_t>(list.get()))
        if (!text_of(association->user).empty())
            found[text_of(association->acct)].insert(association->user);
    return found;
}

void check_accounting(const Site& site) {
    if (!text_of(compat_conf()->accounting_storage_type).ends_with("slurmdbd"))
        throw Error("budgets need slurmdbd: set AccountingStorageType=accounting_storage/slurmdbd");
    const std::string recorded = lower_case(text_of(compat_conf()->accounting_storage_tres));
    for (const NodeGroup& group : site.groups)
        for (const DeviceKind& kind : device_kinds)
            if (const std::string name = kind.name;
                !devices_named(group.hardware, name).empty() && !is_among(recorded, "gres/" + name))
                throw Error("slurmdbd would not learn who uses the devices of {}: add gres/{} to "
                            "AccountingStorageTRES",
                            group.names.front(), name);
}

Delivery delivery_to_accounting() {
    const auto reply = load_statistics();
    return {reply->req_time, reply->dbd_agent_queue_size == 0, reply->req_time_start};
}

} // namespace mortise::slurm
