// A run is priced once more, for what Slurm gave it.
#include "plugins/job_submit/call.hpp"
#include "slurm/compat/controller.h"
#include "slurm/hooks/budget_request.hpp"
#include "slurm/hooks/job_funding.hpp"

namespace mortise::controller {
namespace {

/// How long a job with no commitment keeps its nodes for a daemon that is restarting.
constexpr std::chrono::seconds patience_at_launch{15};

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

} // namespace

bool check_launch(Call& call, const void* job) {
    call.load_site();
    const compat_run run = compat_read_run(job);
    const budget::Funding funding = slurm::funding_of(job);
    if (!call.site().has_budgets() || call.site().dry_run || !run.runs ||
        funding.is_exempt(run.restarts))
        return false;
    const budget::Launch launch = slurm::read_launch(job);
    const auto verdict = shared().daemon.ask(call.site(), launch);
    const bool is_committed = run.restarts == 0 && !run.is_cron && !funding.lacks_funds(0);
    if (verdict ? verdict->admitted : is_committed || !budget::can_be_refused(call.index(), launch))
        return false;
    slurm::end_prolog_later(job,
                            [index = call.shared_index(), launch, verdict,
                             deadline = std::chrono::steady_clock::now() + patience_at_launch] {
                                return may_launch(index->site(), launch, verdict, deadline);
                            });
    return true;
}

} // namespace mortise::controller
