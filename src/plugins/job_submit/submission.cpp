// A new job gets its plan and its funds.
#include "plugins/job_submit/call.hpp"
#include "slurm/hooks/associations.hpp"
#include "slurm/hooks/budget_request.hpp"
#include "slurm/hooks/job_desc_reader.hpp"
#include "slurm/hooks/job_funding.hpp"
#include "slurm/hooks/job_images.hpp"
#include "slurm/hooks/job_record.hpp"
#include "slurm/hooks/job_rewrite.hpp"
#include "slurm/hooks/partitions.hpp"
#include "util/error.hpp"

namespace mortise::controller {
namespace {

/// A job that no policy applies to is read no further than its queue.
Request read_request(Call& call, const job_desc_msg_t& job) {
    Request request = slurm::read_routing(job);
    const std::string queues = request.queues = slurm::queues_of(job);
    const Policy policy = policy_for(call.index(), request);
    call.refuse_as(ESLURM_REQUESTED_NODE_CONFIG_UNAVAILABLE, name_of(policy));
    if (request.image)
        slurm::require_dependency(*request.image, job);
    if (policy != Policy::none)
        request = slurm::read_request(job);
    request.queues = queues;
    request.has_reserved_cores = policy == Policy::keep && slurm::reserves_cores(job);
    return request;
}

Plan plan_for(const Call& call, const Request& request) {
    return plan_job(call.index(), request, slurm::live_settings(request.queues), slurm::quirks);
}

budget::Verdict verdict_on(const Call& call, const job_desc_msg_t& job, const Layout& layout) {
    budget::Submission submission = slurm::read_submission(job, call.site(), name_of_user);
    submission.priced.request.blocks = blocks_in(layout);
    const auto verdict = shared().daemon.ask(call.site(), submission);
    if (!verdict && !submission.estimate.empty())
        throw Error("mortised does not answer: try again in a minute");
    if (!verdict)
        return budget::verdict_without_daemon(call.index(), submission.priced);
    if (!verdict->admitted)
        throw Error("{}", verdict->message);
    return *verdict;
}

Standing admit(Call& call, job_desc_msg_t& job, JobRecord& record) {
    const bool is_estimate = job.alloc_sid == NO_VAL; // as is any --test-only
    call.refuse_as(ESLURM_ACCOUNTING_POLICY, is_estimate ? nullptr : "budget");
    const budget::Verdict verdict = verdict_on(call, job, record.submitted.layout);
    if (!verdict.message.empty())
        call.tell_user(verdict.message.c_str());
    slurm::exclude_nodes(job, call.present(verdict.excluded_nodes));
    record.submitted.unfunded_nodes = verdict.excluded_nodes;
    record.funding.commitment = verdict.commitment;
    if (verdict.waits)
        slurm::hold_for_funds(job, record.funding);
    return verdict.standing;
}

void rehearse_submission(Call& call, const job_desc_msg_t& job) {
    const std::string name = slurm::text_of(job.name);
    rehearse(name, job.user_id, [&] { return describe(plan_for(call, read_request(call, job))); });
    if (call.site().has_budgets())
        rehearse(name, job.user_id, [&] {
            const std::string remark = verdict_on(call, job, {}).message;
            return remark.empty() ? "admit it" : "admit it: " + remark;
        });
}

} // namespace

void submit(Call& call, job_desc_msg_t& job) {
    slurm::pass_image_to_leader(job);
    call.load_site();
    if (call.site().dry_run) {
        plugin::guarded([&] { rehearse_submission(call, job); });
        return;
    }
    const Request request = read_request(call, job);
    Plan plan = plan_for(call, request);
    plan.excluded_nodes = call.present(plan.excluded_nodes);
    slurm::apply_plan(plan, job);
    if (request.image && slurm::accepts_preference(job))
        slurm::prefer_nodes(
            job, shared().steering.choose(call.index(), request, plan.able, now_in_milliseconds()));

    JobRecord record{{.layout = plan.layout}};
    if (policy_for(call.index(), request) != Policy::none)
        record.submitted.request = request;
    // Later releases list it with a guess at its nodes, which would change its price.
    else if (call.site().has_budgets() &&
             ((job.num_tasks != NO_VAL && job.num_tasks > 1) || job.tres_per_job != nullptr))
        record.submitted.request = slurm::read_request(job);
    const Standing standing = call.site().has_budgets() ? admit(call, job, record) : Standing{};
    record.has_fixed_priority =
        call.site().needs_daemon() && slurm::fixes_priority(job) && slurm::is_operator(job.user_id);
    slurm::store_record(record, job);
    if (call.site().needs_daemon())
        slurm::set_site_factor(job, factor_of(standing));
}

} // namespace mortise::controller
