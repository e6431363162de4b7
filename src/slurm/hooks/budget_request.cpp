#include "slurm/hooks/budget_request.hpp"

#include "budget/pricing/tres.hpp"
#include "request/array_indices.hpp"
#include "request/node_demand.hpp"
#include "slurm/common/job_fields.hpp"
#include "slurm/hooks/associations.hpp"
#include "slurm/hooks/job_changes.hpp"
#include "slurm/hooks/job_desc_reader.hpp"
#include "slurm/hooks/job_record.hpp"
#include "slurm/hooks/partitions.hpp"
#include "util/error.hpp"
#include "util/strings.hpp"

namespace mortise::slurm {
namespace {

/// An association may be for one partition only, so each of `queues` is tried.
Association association_of(uid_t user, const std::string& account,
                           const std::vector<std::string>& queues, const UserNames& name_of) {
    for (const std::string& queue : queues)
        if (auto found = find_association(user, lower_case(account), queue))
            return std::move(*found);
    if (account.empty())
        throw Error("{} has no default account: name one with -A, or ask to be added to a project",
                    name_of(user));
    throw Error("{} is not a member of a project {}: see `mortise balance` for yours",
                name_of(user), quote(account));
}

/// The other reasons for whole nodes hold only in blocks, whose plan has then made it exclusive.
Request read_planned(const job_desc_msg_t& job) {
    Request request = read_request(job);
    if (job.shared != JOB_SHARED_NONE && job.core_spec == NO_VAL16)
        request.whole_nodes.clear();
    return request;
}

} // namespace

budget::Submission read_submission(const job_desc_msg_t& job, const Site& site,
                                   const UserNames& name_of) {
    Request request = read_planned(job);
    request.queues = queues_of(job);
    const QueueSettings settings = live_settings(request.queues);
    const Association association = association_of(job.user_id, text_of(job.account),
                                                   queue_names(site, request.queues), name_of);
    budget::Submission submission{
        .priced = {.project = association.project,
                   .qos = text_of(job.qos).empty() ? association.default_qos : job.qos,
                   .request = completed(request, settings),
                   .cpus = given(job.min_cpus),
                   .minutes = job.time_limit == NO_VAL ? settings.default_minutes
                                                       : minutes_of(job.time_limit),
                   .members =
                       text_of(job.array_inx).empty() ? 1 : ArrayIndices(job.array_inx).count(),
                   .user = association.user},
        .owner = job.user_id,
        .above = association.above,
        .estimate = variable_of(job, budget::estimate_variable).value_or("").substr(0, 64),
        .begins = job.begin_time,
        .component = static_cast<std::uint32_t>(given(job.het_job_offset))};
    if (!submission.estimate.empty() && job.het_job_offset != NO_VAL)
        throw Error("a heterogeneous job cannot be priced at once: estimate each component");
    return submission;
}

bool changes_price(const job_desc_msg_t& changes) {
    return read_update(changes).touches_plan() || changes.account != nullptr ||
           changes.qos != nullptr || changes.time_limit != NO_VAL || changes.end_time != 0;
}

budget::Submission read_changed_job(const job_desc_msg_t& changes, const void* record,
                                    const job_desc_msg_t* planned, unsigned blocks,
                                    const Site& site, const UserNames& name_of) {
    const compat_job job = fields_of(record);
    const compat_run run = compat_read_run(record);
    const Description stored = describe(record);
    const job_desc_msg_t& described = planned != nullptr ? *planned : *stored;
    Request request = read_planned(described);
    std::uint64_t cpus = given(described.min_cpus);
    if (planned == nullptr) {
        RequestEdit edit = read_update(changes);
        cpus = edit.values.bare_cpus > 0 ? edit.values.bare_cpus : cpus;
        edit.values.bare_cpus = unexplained_cpus(edit.values, edit.values.bare_cpus);
        request = edit.applied_to(request);
        if (changes.shared == JOB_SHARED_NONE || changes.core_spec != NO_VAL16) {
            request.whole_nodes = read_request(changes).whole_nodes;
            request.shuts_out = read_request(changes).shuts_out;
        }
    }
    request.queues = text_of(changes.partition != nullptr ? changes.partition : job.partitions);
    request.blocks = blocks;
    const QueueSettings settings = live_settings(request.queues);
    const Association association = association_of(
        job.owner, text_of(changes.account != nullptr ? changes.account : job.account),
        queue_names(site, request.queues), name_of);
    return {.priced = {.project = association.project,
                       .qos = changes.qos != nullptr ? lower_case(changes.qos)
                                                     : take_text(compat_qos_of(record)),
                       .request = completed(request, settings),
                       .cpus = cpus,
                       .minutes = minutes_of(changes.time_limit != NO_VAL ? changes.time_limit
                                                                          : run.minutes),
                       .user = association.user},
            .owner = job.owner,
            .above = association.above,
            .begins = changes.begin_time != 0 ? changes.begin_time : run.begins,
            .is_new = false};
}

budget::Launch read_launch(const void* record) {
    const compat_job job = fields_of(record);
    const compat_run run = compat_read_run(record);
    const Association association =
        find_association(job.owner, text_of(job.account), text_of(run.partition))
            .value_or(Association{});
    budget::Launch launch{job.id,
                          run.submitted,
                          text_of(job.account),
                          association.above,
                          association.user,
                          text_of(run.partition),
                          take_text(compat_qos_of(record)),
                          {text_of(run.nodes)},
                          run.minutes == NO_VAL ? longest_limit.count() : minutes_of(run.minutes)};
    add_resources(launch.allocation, text_of(run.resources));
    return launch;
}

std::optional<budget::Launch> read_extension(const job_desc_msg_t& changes, const void* record,
                                             std::uint32_t caller) {
    using std::chrono::minutes;
    using std::chrono::seconds;
    budget::Launch launch = read_launch(record);
    const seconds elapsed(compat_read_run(record).elapsed);
    // slurmdbd keeps only a run's last account, QOS, queue and limit, by which all of it is
    // charged.
    if (!is_operator(caller)) {
        const auto differs = [](const char* wanted, const std::string& own) {
            return wanted != nullptr && lower_case(wanted) != lower_case(own);
        };
        if (differs(changes.account, launch.project) || differs(changes.qos, launch.qos) ||
            differs(changes.partition, launch.queue))
            throw Error("job {} has started, and keeps its account, QOS and queue", launch.job);
        if (changes.time_limit != NO_VAL && minutes(minutes_of(changes.time_limit)) < elapsed)
            throw Error("job {} has run for {} already: give it at least that, or cancel it",
                        launch.job, format_duration(elapsed));
    }
    minutes limit(changes.time_limit != NO_VAL ? minutes_of(changes.time_limit) : 0);
    if (changes.end_time != 0)
        limit = std::max(
            limit, std::chrono::ceil<minutes>(
                       elapsed + std::clamp<seconds>(seconds(changes.end_time - std::time(nullptr)),
                                                     seconds(1), longest_limit)));
    if (limit <= minutes(launch.minutes))
        return std::nullopt;
    launch.minutes = static_cast<std::uint64_t>(limit.count());
    return launch;
}

} // namespace mortise::slurm
