#include "daemon/budgets.hpp"

#include "daemon/repeater.hpp"
#include "slurm/client/controller.hpp"
#include "slurm/client/job_updates.hpp"

#include <spdlog/spdlog.h>

namespace mortise::mortised {
namespace {

using Clock = std::chrono::steady_clock;

/// How long slurmdbd has to report a run, before it is charged as slurmctld listed it.
constexpr ledger::Time time_to_report = 10;

/// Runs are charged for what they really got, which in a dry run is no block.
std::shared_ptr<const ShapeIndex> accounted(const std::shared_ptr<const ShapeIndex>& index) {
    slurm::check_accounting(index->site());
    return index->site().dry_run ? std::make_shared<const ShapeIndex>(in_force(index->site()))
                                 : index;
}

} // namespace

Budgets::Budgets(const std::shared_ptr<const ShapeIndex>& index, ledger::Ledger ledger)
    : state_(index->site().daemon.state), writer_(std::move(ledger), accounted(index), balances_),
      clerk_(repeat(std::chrono::seconds(1), [this](const std::stop_token&) { attend(); })),
      settler_(writer_, balances_), mailer_(writer_, balances_),
      api_server_(index->site().daemon, writer_, balances_) {}

void Budgets::attend() {
    writer_.keep_lead([] { return slurm::Controller().is_here(); });
    if (!writer_.leads())
        return;
    writer_.follow_calendar();
    if (const std::size_t charged = writer_.settle_unreported(
            balances_.unreported_runs(ledger::now() - time_to_report, controller_since_)))
        spdlog::info("charged {} runs of which slurmdbd has said nothing", charged);
}

void Budgets::set_site(const std::shared_ptr<const ShapeIndex>& index) {
    writer_.set_site(accounted(index));
}

bool Budgets::prepare() {
    writer_.set_overtime(overtime_.current());
    const slurm::Delivery delivery = slurm::delivery_to_accounting();
    progress_.now = delivery.now;
    if (std::exchange(controller_epoch_, delivery.epoch) != delivery.epoch)
        controller_since_ = delivery.now;
    if (delivery.is_complete)
        progress_.delivered = delivery.now;
    asked_ = Clock::now();
    return !listed_ || listed_->prices != writer_.prices();
}

std::optional<Standings> Budgets::review(QueueWatch& watch) {
    auto jobs = watch.take_live_jobs();
    if (jobs)
        listed_ = std::make_shared<const budget::Commitments>(
            make_commitments(writer_.prices(), std::move(*jobs), watch.state().now,
                             balances_.settled_until(), {listed_.get(), confirmed_}));
    confirmed_ = progress_.now;
    balances_.set_commitments(jobs ? listed_ : nullptr, asked_);
    progress_.suspensions.clear();
    for (const budget::Commitment& commitment : listed_->started)
        if (commitment.job.stage == budget::LiveJob::Stage::running &&
            commitment.job.suspended_at > 0)
            progress_.suspensions.emplace(commitment.job.suspended_at, commitment.job.run.key.job);
    settler_.report(progress_);
    if (!balances_.is_ready() || !writer_.leads())
        return std::nullopt;

    budget::Review review = balances_.review();
    if (!plugin_server_)
        plugin_server_.emplace(budget::plugin_socket(state_), balances_,
                               [this] { return writer_.leads(); });
    for (const std::uint32_t job : review.would_hold)
        if (!would_hold_.contains(job))
            spdlog::info("dry run: would change job {} to held, for want of funds", job);
    would_hold_ = std::move(review.would_hold);
    has_line_ = !review.claims.empty();
    holds_.make(review.changes, [&](const budget::HoldChange& change) {
        spdlog::debug(
            "job {} {}", change.members.empty() ? std::to_string(change.job) : change.members,
            change.has_funds ? "has funds, and is released" : "is held for want of funds");
        return writer_.leads() && slurm::change_hold(change);
    });
    return std::move(review.standings);
}

} // namespace mortise::mortised
