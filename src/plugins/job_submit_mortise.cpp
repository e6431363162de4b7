// job_submit/mortise: applies the policies inside slurmctld, under its locks.
#include "budget/admission/live_job.hpp"
#include "budget/protocol/plugin_client.hpp"
#include "fpga/placement/steering.hpp"
#include "plugins/plugin.hpp"
#include "plugins/site_cache.hpp"
#include "priority/ranker.hpp"
#include "slurm/hooks/budget_request.hpp"
#include "slurm/hooks/job_desc_reader.hpp"
#include "slurm/hooks/job_record.hpp"
#include "slurm/hooks/job_rewrite.hpp"
#include "submit/heartbeat.hpp"
#include "submit/plan_text.hpp"
#include "submit/refusals.hpp"
#include "util/error.hpp"

using namespace mortise;

namespace {

std::shared_ptr<const ShapeIndex> current_site() {
    static plugin::SiteCache cache;
    return cache.current(slurm::find_site());
}

void tell_user(char** message, const char* text) noexcept {
    if (message != nullptr) {
        slurm::free_text(*message);
        *message = compat_copy_text(text);
    }
}

/// The handler that shows a failure to the user and rejects the request with `status`.
auto refuse_with(int status, char** message) {
    return [=](const char* reason) noexcept {
        slurm_info("mortise: refused: %s", reason);
        tell_user(message, reason);
        return status;
    };
}

KeepPlan plan_beside_kept(const ShapeIndex& site, const Request& request) {
    return plan_keep(site, KeepCounters(site, slurm::quirks), request);
}

/// Passes on `status`.
int counting(int status, const ShapeIndex* site,
             const std::function<const char*()>& reason) noexcept {
    if (status != SLURM_SUCCESS && site != nullptr)
        plugin::guarded([&] { report_refusal(site->site().daemon.state, reason()); });
    return status;
}

const char* policy_of(const ShapeIndex& site, const job_desc_msg_t& job) {
    if (runs_beside_kept(site, slurm::text_of(job.partition)))
        return "keep";
    return slurm::names_image(job) && !runs_in_blocks(site, slurm::text_of(job.partition))
               ? "image"
               : "blocks";
}

/// Returns the shapes on which a job with an image could run.
std::vector<const Shape*> place(const ShapeIndex& site, const Request& request, bool in_blocks,
                                job_desc_msg_t& job) {
    const std::string wrong_shell = request.image ? nodes_with_wrong_shell(site, request) : "";
    if (in_blocks) {
        // This leaves out the wrong shells too.
        const BlockPlan plan = plan_blocks(site, request, slurm::quirks);
        slurm::apply_plan(plan, request, job);
        return plan.shapes;
    }
    slurm::exclude_nodes(job, wrong_shell);
    if (runs_beside_kept(site, request.queues))
        slurm::apply_plan(plan_beside_kept(site, request), request, job);
    return request.image ? shapes_that_hold(site, request) : std::vector<const Shape*>{};
}

/// Returns the request as its user made it.
Request lay_out(const ShapeIndex& site, job_desc_msg_t& job) {
    Request request = slurm::read_routing(job);
    const bool in_blocks = needs_blocks(site, request);
    const bool beside_kept = runs_beside_kept(site, request.queues);
    if (beside_kept)
        slurm::count_bare_cpus_as_tasks(job);
    if (in_blocks || beside_kept || slurm::names_image(job)) {
        request = slurm::read_request(job);
        const std::vector<const Shape*> able = place(site, request, in_blocks, job);
        if (request.image && slurm::accepts_preference(job)) {
            static Steering steering; // Slurm calls its job_submit plugins one at a time
            slurm::prefer_nodes(job, steering.choose(site, request, able, now_in_milliseconds()));
        }
    }
    return request;
}

std::optional<budget::Verdict> ask_daemon(const Site& site, const budget::Question& question) {
    static budget::PluginClient client;
    static std::mutex mutex; // a submission and a change do not exclude each other on every release
    const std::scoped_lock lock(mutex);
    return client.ask(budget::plugin_socket(site.daemon.state), question);
}

budget::Verdict verdict_on(const ShapeIndex& site, const job_desc_msg_t& job) {
    const budget::Submission submission = slurm::read_submission(job, site.site());
    const auto answer = ask_daemon(site.site(), submission);
    if (!answer && !submission.estimate.empty())
        throw Error("mortised does not answer: try again in a minute");
    return answer ? *answer : budget::verdict_without_daemon(site, submission.priced);
}

Standing admit(const ShapeIndex& site, job_desc_msg_t& job, char** message) {
    const budget::Verdict verdict = verdict_on(site, job);
    if (!verdict.admitted)
        throw Error("{}", verdict.message);
    if (!verdict.message.empty())
        tell_user(message, verdict.message.c_str());
    slurm::apply_verdict(verdict, job);
    return verdict.standing;
}

void guard_layout(const ShapeIndex& site, const job_desc_msg_t& changes, void* record) {
    const Update update = slurm::read_update(changes);
    if (update.resizes || update.reselects || update.queues)
        check_update(site, slurm::read_job_record(record).queues, update);
}

void guard_budget(const Site& site, const job_desc_msg_t& changes, void* record,
                  std::uint32_t caller) {
    if (!site.has_budgets())
        return;
    budget::PricedUpdate update = slurm::read_priced_update(changes, caller, site);
    const std::string comment = slurm::read_job_record(record).admin_comment;
    if (const std::string token = budget::value_of(budget::hold_mark, comment); !token.empty())
        update.tokens = {token};
    const auto verdict = ask_daemon(site, update);
    if (!verdict)
        throw Error(
            "the budget cannot be checked, as mortised does not answer: try again in a minute");
    if (!verdict->admitted)
        throw Error("{}", verdict->message);
}

/// Logs the text that `decide` returns, or why it would refuse.
void rehearse(const std::string& subject, const std::function<std::string()>& decide) {
    const auto log = [&](const char* verb, const std::string& text) {
        slurm_info("mortise: dry run: %s: would %s%s", subject.c_str(), verb,
                   printable(text).c_str());
    };
    try {
        if (const std::string text = decide(); !text.empty())
            log("", text);
    } catch (const Error& refusal) {
        log("refuse: ", refusal.what());
    }
}

void rehearse_submission(const ShapeIndex& site, const job_desc_msg_t& job) {
    const std::string subject =
        fmt::format("job {} of user {}", quote(slurm::text_of(job.name)), job.user_id);
    rehearse(subject, [&]() -> std::string {
        const Request request = slurm::read_request(job);
        if (needs_blocks(site, request))
            return describe(plan_blocks(site, request, slurm::quirks));
        if (runs_beside_kept(site, request.queues))
            return describe(plan_beside_kept(site, request));
        return "";
    });
    if (site.site().has_budgets())
        rehearse(subject, [&]() -> std::string {
            const budget::Verdict verdict = verdict_on(site, job);
            if (!verdict.admitted)
                throw Error("{}", verdict.message);
            return verdict.message.empty() ? "admit it" : "admit it: " + verdict.message;
        });
}

} // namespace

extern "C" {

extern const char plugin_name[] = "Mortise job submit plugin";
extern const char plugin_type[] = "job_submit/mortise";
extern const std::uint32_t plugin_version = SLURM_VERSION_NUMBER;

int job_submit(job_desc_msg_t* job, std::uint32_t /*submit_uid*/, char** message) {
    std::shared_ptr<const ShapeIndex> site;
    Request request;
    const int status = plugin::guarded(
        [&] {
            site = current_site();
            if (site->site().dry_run)
                plugin::guarded([&] { rehearse_submission(*site, *job); });
            else
                request = lay_out(*site, *job);
        },
        refuse_with(ESLURM_REQUESTED_NODE_CONFIG_UNAVAILABLE, message));
    if (status != SLURM_SUCCESS || site->site().dry_run || !site->site().needs_daemon())
        return counting(status, site.get(), [&] { return policy_of(*site, *job); });
    const int admission = plugin::guarded(
        [&] {
            const Standing standing =
                site->site().has_budgets() ? admit(*site, *job, message) : Standing{};
            const bool daemon_is_up = Heartbeat(site->site().daemon.state).is_recent();
            slurm::set_site_factor(*job,
                                   factor_of(first_tier(*site, request, daemon_is_up), standing));
        },
        refuse_with(ESLURM_ACCOUNTING_POLICY, message));
    const bool is_estimate =
        admission != SLURM_SUCCESS && job->alloc_sid == NO_VAL; // as is any --test-only
    return counting(admission, is_estimate ? nullptr : site.get(), [] { return "budget"; });
}

int job_modify(job_desc_msg_t* changes, void* record, std::uint32_t caller, char** fourth) {
    errno = 0; // on a cluster without accounting, Slurm fails a change of queue with a stale one
    char** message = slurm::modify_has_message ? fourth : nullptr;
    std::shared_ptr<const ShapeIndex> site;
    const int status = plugin::guarded(
        [&] {
            // The daemon's many changes of site factors end here.
            if (!slurm::changes_price(*changes))
                return;
            site = current_site();
            if (!site->site().dry_run)
                guard_layout(*site, *changes, record);
        },
        refuse_with(ESLURM_NOT_SUPPORTED, message));
    if (status != SLURM_SUCCESS || !site)
        return counting(status, site.get(), [] { return "update"; });
    if (!site->site().dry_run)
        return counting(
            plugin::guarded([&] { guard_budget(site->site(), *changes, record, caller); },
                            refuse_with(ESLURM_ACCOUNTING_POLICY, message)),
            site.get(), [] { return "budget"; });
    plugin::guarded([&] {
        rehearse(fmt::format("a change by user {}", caller), [&] {
            guard_layout(*site, *changes, record);
            guard_budget(site->site(), *changes, record, caller);
            return "";
        });
    });
    return SLURM_SUCCESS;
}
}
