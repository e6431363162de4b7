// A job that is changed is planned and priced again.
#include "plugins/job_submit/call.hpp"
#include "slurm/hooks/associations.hpp"
#include "slurm/hooks/budget_request.hpp"
#include "slurm/hooks/job_changes.hpp"
#include "slurm/hooks/job_funding.hpp"
#include "slurm/hooks/job_record.hpp"
#include "slurm/hooks/job_rewrite.hpp"
#include "slurm/hooks/partitions.hpp"
#include "util/error.hpp"

namespace mortise::controller {
namespace {

/// Empty if the job keeps its plan.
std::optional<Replan> plan_update(const Call& call, const Update& update, const StoredJob& stored) {
    const std::string& queues =
        update.names(&Request::queues) ? update.values.queues : stored.queues;
    auto planned =
        replan(call.index(), stored, update, slurm::live_settings(queues), slurm::quirks);
    if (!planned)
        check_update(call.index(), stored.queues, update);
    return planned;
}

void check_budget(Call& call, const job_desc_msg_t& changes, const void* job, std::uint32_t caller,
                  const job_desc_msg_t* planned = nullptr, unsigned blocks = 0) {
    if (!call.site().has_budgets())
        return;
    call.refuse_as(ESLURM_ACCOUNTING_POLICY, "budget");
    // Slurm asks its plugins before it checks the caller, who would learn of the project's
    // funds.
    if (!slurm::may_update(job, caller))
        throw Error("only its owner, a coordinator or an operator can change what the job costs");
    const compat_run run = compat_read_run(job);
    const compat_job fields = slurm::fields_of(job);
    // The change would reach slurmdbd's record of the last run, and so its charge.
    if (run.is_completing && !slurm::is_operator(caller))
        throw Error("job {} is still leaving its nodes: try again in a minute", fields.id);
    const JobRecord record = read_record(slurm::text_of(fields.admin_comment));
    std::optional<budget::Question> question;
    if (fields.waits)
        question = slurm::read_changed_job(
            changes, job, planned, planned != nullptr ? blocks : blocks_in(record.submitted.layout),
            call.site(), name_of_user);
    else if (run.runs)
        question = slurm::read_extension(changes, job, caller);
    if (!question)
        return;
    const auto verdict = shared().daemon.ask(call.site(), *question);
    if (!verdict && !record.funding.lacks_funds(run.restarts))
        throw Error(
            "the budget cannot be checked, as mortised does not answer: try again in a minute");
    if (verdict && !verdict->admitted)
        throw Error("{}", verdict->message);
}

void edit(Call& call, job_desc_msg_t& changes, void* job, std::uint32_t caller) {
    const StoredJob stored = slurm::read_job_record(job);
    const Update update = slurm::read_update(changes);
    auto planned = plan_update(call, update, stored);
    if (!planned) {
        if (slurm::has_taken_over(changes))
            throw Error("this member of the array is unlike the others: update it by its own id");
        check_budget(call, changes, job, caller);
        return;
    }
    if (!slurm::may_update(job, caller))
        throw Error("only its owner, a coordinator or an operator can change the job");
    planned->excluded_nodes = call.present(planned->excluded_nodes);
    planned->nodes_left = call.present(planned->nodes_left);
    const slurm::Description described = slurm::describe_replanned(job, *planned);
    check_budget(call, changes, job, caller, described.get(), blocks_in(planned->plan.layout));
    call.refuse_as(ESLURM_NOT_SUPPORTED, "update");
    slurm::give_plan(job, *planned, *described);
    slurm::take_over(update, changes);
    if (described->prefer == nullptr &&
        (changes.prefer != nullptr || !stored.request.preference.empty()))
        slurm::clear_preference(changes);
    if (changes.admin_comment != nullptr)
        slurm::keep_submission(read_record(slurm::read_job_record(job).admin_comment), changes);
}

void change_price(Call& call, job_desc_msg_t& changes, void* job, std::uint32_t caller) {
    call.load_site();
    if (!call.site().dry_run) {
        edit(call, changes, job, caller);
        return;
    }
    plugin::guarded([&] {
        rehearse(std::nullopt, caller, [&] {
            const StoredJob stored = as_if_planned(slurm::read_job_record(job));
            const auto planned = plan_update(call, slurm::read_update(changes), stored);
            return planned ? describe(planned->plan) : "";
        });
        rehearse(std::nullopt, caller, [&] {
            check_budget(call, changes, job, caller);
            return "";
        });
    });
}

} // namespace

void modify(Call& call, job_desc_msg_t& changes, void* job, std::uint32_t caller) {
    call.refuse_as(ESLURM_NOT_SUPPORTED, "update");
    if (changes.admin_comment != nullptr)
        slurm::keep_submission(read_record(slurm::read_job_record(job).admin_comment), changes);
    if (slurm::changes_price(changes)) // which the daemon's many changes of site factors do not
        change_price(call, changes, job, caller);
    slurm::filter_hold(changes, job, caller);
    if (changes.priority != NO_VAL && changes.priority != 0) {
        plugin::guarded([&] {
            call.load_site();
            if (call.site().needs_daemon() && !call.site().dry_run)
                slurm::note_priority(changes, job, caller);
        });
    }
}

} // namespace mortise::controller
