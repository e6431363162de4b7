#include "slurm/hooks/budget_request.hpp"

#include "request/array_indices.hpp"
#include "request/node_demand.hpp"
#include "slurm/common/job_fields.hpp"
#include "slurm/hooks/associations.hpp"
#include "slurm/hooks/job_changes.hpp"
#include "slurm/hooks/job_desc_reader.hpp"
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

} // namespace

budget::Submission read_submission(const job_desc_msg_t& job, const Site& site,
                                   const UserNames& name_of) {
    Request request = read_request(job);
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
                       text_of(job.array_inx).empty() ? 1 : ArrayIndices(job.array_inx).count()},
        .owner = job.user_id,
        .estimate = variable_of(job, budget::estimate_variable).value_or("").substr(0, 64)};
    if (!submission.estimate.empty() && job.het_job_offset != NO_VAL)
        throw Error("a heterogeneous job cannot be priced at once: estimate each component");
    return submission;
}

bool changes_price(const job_desc_msg_t& changes) {
    return read_update(changes).touches_plan() || changes.account != nullptr ||
           changes.qos != nullptr || changes.time_limit != NO_VAL || changes.end_time != 0;
}

budget::PricedUpdate read_priced_update(const job_desc_msg_t& changes, std::uint32_t caller,
                                        const Site& site, const UserNames& name_of) {
    budget::PricedUpdate update{.job = changes.job_id_str != nullptr
                                           ? changes.job_id_str
                                           : std::to_string(job_id_of(changes)),
                                .caller = caller,
                                .by_operator = is_operator(caller),
                                .edit = read_update(changes)};
    update.cpus = update.edit.values.bare_cpus;
    update.edit.values.bare_cpus = unexplained_cpus(update.edit.values, update.cpus);
    if (changes.shared == JOB_SHARED_NONE || changes.core_spec != NO_VAL16) {
        const Request asked = read_request(changes);
        update.edit.set(&Request::whole_nodes, asked.whole_nodes)
            .set(&Request::shuts_out, asked.shuts_out);
    }
    if (changes.account != nullptr) {
        std::vector<std::string> queues;
        std::ranges::transform(site.queues, std::back_inserter(queues), &Queue::name);
        // Slurm fills in the job's owner only where the client has not named a user.
        update.project = association_of(update.by_operator ? changes.user_id : caller,
                                        changes.account, queues, name_of)
                             .project;
    }
    if (changes.qos != nullptr)
        update.qos = lower_case(changes.qos);
    if (changes.time_limit != NO_VAL)
        update.minutes = minutes_of(changes.time_limit);
    if (changes.end_time != 0)
        update.end = changes.end_time;
    return update;
}

void price_as(const job_desc_msg_t& planned, unsigned blocks, budget::PricedUpdate& update) {
    Request request = read_request(planned);
    request.blocks = blocks;
    update.edit = replacing_all(completed(request, live_settings(request.queues)));
    update.cpus = given(planned.min_cpus);
}

} // namespace mortise::slurm
