// job_submit/mortise: applies the policies inside slurmctld. Its hooks run under the controller's
// locks, and from Slurm 23.02 in several threads at once.
#include "fpga/placement/steering.hpp"
#include "os/user.hpp"
#include "plugins/backs.hpp"
#include "plugins/plugin.hpp"
#include "slurm/hooks/associations.hpp"
#include "slurm/hooks/budget_request.hpp"
#include "slurm/hooks/job_changes.hpp"
#include "slurm/hooks/job_desc_reader.hpp"
#include "slurm/hooks/job_funding.hpp"
#include "slurm/hooks/job_images.hpp"
#include "slurm/hooks/job_record.hpp"
#include "slurm/hooks/job_rewrite.hpp"
#include "slurm/hooks/partitions.hpp"
#include "submit/absent_nodes.hpp"
#include "submit/daemon_link.hpp"
#include "submit/dry_run.hpp"
#include "submit/site_watch.hpp"
#include "util/error.hpp"

using namespace mortise;

namespace {

/// How long a hook waits for a file or a user's name. It does not wait again while that still
/// hangs.
constexpr std::chrono::milliseconds patience{500};

/// How long a job with no commitment keeps its nodes for a daemon that is restarting.
constexpr std::chrono::seconds patience_at_launch{15};

/// Each part is safe in any thread.
struct Shared {
    SiteWatch site{slurm::find_site, plugin::log_failure, patience};
    DaemonLink daemon{patience};
    BoundedWorker directory{patience};
    Steering steering;
    AbsentNodes absent{slurm::has_node, slurm::count_of_nodes};
};

/// Never destroyed: slurmctld's threads may still be in a hook while it exits.
Shared& shared() {
    static auto* const instance = new Shared;
    return *instance;
}

std::string name_of_user(uid_t uid) {
    return shared()
        .directory.run([uid] { return user_name(uid); })
        .value_or(fmt::format("user {}", uid));
}

void tell_user(char** message, const char* text) {
    if (message != nullptr)
        slurm::set_text(*message, text);
}

bool may_launch(const Site& site, const budget::Launch& launch,
                std::optional<budget::Verdict> verdict,
                std::chrono::steady_clock::time_point deadline) {
    plugin::guarded([&] {
        wait_until([&] { return verdict || (verdict = shared().daemon.ask(site, launch)); },
                   std::chrono::ceil<std::chrono::milliseconds>(deadline -
                                                                std::chrono::steady_clock::now()));
    });
    if (verdict && verdict->admitted)
        return true;
    slurm_info("mortise: job %u may not launch: %s", launch.job,
               verdict ? verdict->message.c_str() : "mortised does not answer");
    return false;
}

/// One call of a hook. What it throws refuses the job or the change.
class Call {
public:
    explicit Call(char** message) : message_(message) {}

    void submit(job_desc_msg_t& job) {
        slurm::pass_image_to_leader(job);
        load_site();
        if (site().dry_run) {
            plugin::guarded([&] { rehearse_submission(job); });
            return;
        }
        const Request request = read_request(job);
        Plan plan = plan_for(request);
        plan.excluded_nodes = present(plan.excluded_nodes);
        slurm::apply_plan(plan, job);
        if (request.image && slurm::accepts_preference(job))
            slurm::prefer_nodes(
                job, shared().steering.choose(*index_, request, plan.able, now_in_milliseconds()));

        JobRecord record{{.layout = plan.layout}};
        if (policy_for(*index_, request) != Policy::none)
            record.submitted.request = request;
        // Later releases list it with a guess at its nodes, which would change its price.
        else if (site().has_budgets() &&
                 ((job.num_tasks != NO_VAL && job.num_tasks > 1) || job.tres_per_job != nullptr))
            record.submitted.request = slurm::read_request(job);
        const Standing standing = site().has_budgets() ? admit(job, record) : Standing{};
        record.has_fixed_priority =
            site().needs_daemon() && slurm::fixes_priority(job) && slurm::is_operator(job.user_id);
        slurm::store_record(record, job);
        if (site().needs_daemon())
            slurm::set_site_factor(job, factor_of(standing));
    }

    void modify(job_desc_msg_t& changes, void* job, std::uint32_t caller) {
        refuse_as(ESLURM_NOT_SUPPORTED, "update");
        if (changes.admin_comment != nullptr)
            slurm::keep_submission(read_record(slurm::read_job_record(job).admin_comment), changes);
        if (slurm::changes_price(changes)) // which the daemon's many changes of site factors do not
            change_price(changes, job, caller);
        slurm::filter_hold(changes, job, caller);
        if (changes.priority != NO_VAL && changes.priority != 0) {
            plugin::guarded([&] {
                load_site();
                if (site().needs_daemon() && !site().dry_run)
                    slurm::note_priority(changes, job, caller);
            });
        }
    }

    /// Between a job's allocation and its launch. True if a thread is to end the prolog.
    bool check_launch(const void* job) {
        load_site();
        const compat_run run = compat_read_run(job);
        const budget::Funding funding = slurm::funding_of(job);
        if (!site().has_budgets() || site().dry_run || !run.runs || funding.is_exempt(run.restarts))
            return false;
        const budget::Launch launch = slurm::read_launch(job);
        const auto verdict = shared().daemon.ask(site(), launch);
        const bool is_committed = run.restarts == 0 && !run.is_cron && !funding.lacks_funds(0);
        if (verdict ? verdict->admitted : is_committed || !budget::can_be_refused(*index_, launch))
            return false;
        slurm::end_prolog_later(job,
                                [index = index_, launch, verdict,
                                 deadline = std::chrono::steady_clock::now() + patience_at_launch] {
                                    return may_launch(index->site(), launch, verdict, deadline);
                                });
        return true;
    }

    /// Returns Slurm's error.
    int refuse(const char* reason) noexcept {
        slurm_info("mortise: refused: %s", reason);
        plugin::guarded([&] {
            tell_user(message_, reason);
            if (index_ && metric_ != nullptr)
                shared().daemon.report_refusal(site(), metric_);
        });
        return status_;
    }

private:
    void change_price(job_desc_msg_t& changes, void* job, std::uint32_t caller) {
        load_site();
        if (!site().dry_run) {
            edit(changes, job, caller);
            return;
        }
        plugin::guarded([&] {
            rehearse(std::nullopt, caller, [&] {
                const StoredJob stored = as_if_planned(slurm::read_job_record(job));
                const auto planned = plan_update(slurm::read_update(changes), stored);
                return planned ? describe(planned->plan) : "";
            });
            rehearse(std::nullopt, caller, [&] {
                check_budget(changes, job, caller);
                return "";
            });
        });
    }

    void load_site() { index_ = shared().site.current(); }
    [[nodiscard]] const Site& site() const { return index_->site(); }

    /// For whatever is thrown from now on. Without a `metric` it is not counted.
    void refuse_as(int status, const char* metric) {
        status_ = status;
        metric_ = metric;
    }

    /// A job that no policy applies to is read no further than its queue.
    Request read_request(const job_desc_msg_t& job) {
        Request request = slurm::read_routing(job);
        const std::string queues = request.queues = slurm::queues_of(job);
        const Policy policy = policy_for(*index_, request);
        metric_ = name_of(policy);
        if (request.image)
            slurm::require_dependency(*request.image, job);
        if (policy != Policy::none)
            request = slurm::read_request(job);
        request.queues = queues;
        request.has_reserved_cores = policy == Policy::keep && slurm::reserves_cores(job);
        return request;
    }

    [[nodiscard]] Plan plan_for(const Request& request) const {
        return plan_job(*index_, request, slurm::live_settings(request.queues), slurm::quirks);
    }

    [[nodiscard]] std::string present(const std::string& hosts) const {
        return shared().absent.left_out(index_, hosts);
    }

    [[nodiscard]] budget::Verdict verdict_on(const job_desc_msg_t& job,
                                             const Layout& layout) const {
        budget::Submission submission = slurm::read_submission(job, site(), name_of_user);
        submission.priced.request.blocks = blocks_in(layout);
        const auto verdict = shared().daemon.ask(site(), submission);
        if (!verdict && !submission.estimate.empty())
            throw Error("mortised does not answer: try again in a minute");
        if (!verdict)
            return budget::verdict_without_daemon(*index_, submission.priced);
        if (!verdict->admitted)
            throw Error("{}", verdict->message);
        return *verdict;
    }

    Standing admit(job_desc_msg_t& job, JobRecord& record) {
        const bool is_estimate = job.alloc_sid == NO_VAL; // as is any --test-only
        refuse_as(ESLURM_ACCOUNTING_POLICY, is_estimate ? nullptr : "budget");
        const budget::Verdict verdict = verdict_on(job, record.submitted.layout);
        if (!verdict.message.empty())
            tell_user(message_, verdict.message.c_str());
        slurm::exclude_nodes(job, present(verdict.excluded_nodes));
        record.submitted.unfunded_nodes = verdict.excluded_nodes;
        record.funding.commitment = verdict.commitment;
        if (verdict.waits)
            slurm::hold_for_funds(job, record.funding);
        return verdict.standing;
    }

    /// Empty if the job keeps its plan.
    std::optional<Replan> plan_update(const Update& update, const StoredJob& stored) {
        const std::string& queues =
            update.names(&Request::queues) ? update.values.queues : stored.queues;
        auto planned = replan(*index_, stored, update, slurm::live_settings(queues), slurm::quirks);
        if (!planned)
            check_update(*index_, stored.queues, update);
        return planned;
    }

    void edit(job_desc_msg_t& changes, void* job, std::uint32_t caller) {
        const StoredJob stored = slurm::read_job_record(job);
        const Update update = slurm::read_update(changes);
        auto planned = plan_update(update, stored);
        if (!planned) {
            if (slurm::has_taken_over(changes))
                throw Error(
                    "this member of the array is unlike the others: update it by its own id");
            check_budget(changes, job, caller);
            return;
        }
        if (!slurm::may_update(job, caller))
            throw Error("only its owner, a coordinator or an operator can change the job");
        planned->excluded_nodes = present(planned->excluded_nodes);
        planned->nodes_left = present(planned->nodes_left);
        const slurm::Description described = slurm::describe_replanned(job, *planned);
        check_budget(changes, job, caller, described.get(), blocks_in(planned->plan.layout));
        refuse_as(ESLURM_NOT_SUPPORTED, "update");
        slurm::give_plan(job, *planned, *described);
        slurm::take_over(update, changes);
        if (described->prefer == nullptr &&
            (changes.prefer != nullptr || !stored.request.preference.empty()))
            slurm::clear_preference(changes);
        if (changes.admin_comment != nullptr)
            slurm::keep_submission(read_record(slurm::read_job_record(job).admin_comment), changes);
    }

    void check_budget(const job_desc_msg_t& changes, const void* job, std::uint32_t caller,
                      const job_desc_msg_t* planned = nullptr, unsigned blocks = 0) {
        if (!site().has_budgets())
            return;
        refuse_as(ESLURM_ACCOUNTING_POLICY, "budget");
        // Slurm asks its plugins before it checks the caller, who would learn of the project's
        // funds.
        if (!slurm::may_update(job, caller))
            throw Error(
                "only its owner, a coordinator or an operator can change what the job costs");
        const compat_run run = compat_read_run(job);
        const compat_job fields = slurm::fields_of(job);
        // The change would reach slurmdbd's record of the last run, and so its charge.
        if (run.is_completing && !slurm::is_operator(caller))
            throw Error("job {} is still leaving its nodes: try again in a minute", fields.id);
        const JobRecord record = read_record(slurm::text_of(fields.admin_comment));
        std::optional<budget::Question> question;
        if (fields.waits)
            question = slurm::read_changed_job(
                changes, job, planned,
                planned != nullptr ? blocks : blocks_in(record.submitted.layout), site(),
                name_of_user);
        else if (run.runs)
            question = slurm::read_extension(changes, job, caller);
        if (!question)
            return;
        const auto verdict = shared().daemon.ask(site(), *question);
        if (!verdict && !record.funding.lacks_funds(run.restarts))
            throw Error(
                "the budget cannot be checked, as mortised does not answer: try again in a minute");
        if (verdict && !verdict->admitted)
            throw Error("{}", verdict->message);
    }

    /// Logs the text that `decide` returns, or why it would refuse.
    static void rehearse(const std::optional<std::string>& job, std::uint32_t user,
                         const std::function<std::string()>& decide) {
        const auto log = [&](const std::string& decision) {
            slurm_info("%s", dry_run_line(job, user, decision).c_str());
        };
        try {
            if (const std::string text = decide(); !text.empty())
                log(text);
        } catch (const Error& refusal) {
            log(fmt::format("refuse: {}", refusal.what()));
        }
    }

    void rehearse_submission(const job_desc_msg_t& job) {
        const std::string name = slurm::text_of(job.name);
        rehearse(name, job.user_id, [&] { return describe(plan_for(read_request(job))); });
        if (site().has_budgets())
            rehearse(name, job.user_id, [&] {
                const std::string remark = verdict_on(job, {}).message;
                return remark.empty() ? "admit it" : "admit it: " + remark;
            });
    }

    char** message_;
    std::shared_ptr<const ShapeIndex> index_;
    int status_ = ESLURM_REQUESTED_NODE_CONFIG_UNAVAILABLE;
    const char* metric_ = "blocks";
};

} // namespace

extern "C" {

extern const char plugin_name[] = "Mortise job submit plugin";
extern const char plugin_type[] = "job_submit/mortise";
extern const std::uint32_t plugin_version = SLURM_VERSION_NUMBER;

/// Reads the site before the first job needs it. A failure must not keep slurmctld from starting.
int init() {
    plugin::guarded([] { shared().site.current(); });
    return SLURM_SUCCESS;
}

int job_submit(job_desc_msg_t* job, std::uint32_t /*submit_uid*/, char** message) {
    Call call(message);
    return plugin::guarded([&] { call.submit(*job); },
                           [&](const char* reason) noexcept { return call.refuse(reason); });
}

int job_modify(job_desc_msg_t* changes, void* job, std::uint32_t caller, char** fourth) {
    errno = 0; // on a cluster without accounting, Slurm fails a change of queue with a stale one
    Call call(slurm::modify_has_message ? fourth : nullptr);
    return plugin::guarded([&] { call.modify(*changes, job, caller); },
                           [&](const char* reason) noexcept { return call.refuse(reason); });
}

/// A failure here must not keep the site's own prolog from running.
int mortise_check_launch(void* job, bool* takes_time) {
    plugin::guarded([&] { *takes_time = Call(nullptr).check_launch(job); });
    return SLURM_SUCCESS;
}
}
