#include "daemon/budgets.hpp"

#include "slurm/client/job_updates.hpp"

#include <spdlog/spdlog.h>

namespace mortise::mortised {
namespace {

using Clock = std::chrono::steady_clock;

/// Runs are charged for what they really got, which in a dry run is no block.
std::shared_ptr<const ShapeIndex> accounted(const std::shared_ptr<const ShapeIndex>& index) {
    slurm::check_accounting(index->site());
    return index->site().dry_run ? std::make_shared<const ShapeIndex>(in_force(index->site()))
                                 : index;
}

} // namespace

Budgets::Budgets(const std::shared_ptr<const ShapeIndex>& index)
    : state_(index->site().daemon.state),
      writer_(state_ / "ledger.db", accounted(index), balances_), settler_(writer_),
      api_server_(index->site().daemon, writer_, balances_) {}

void Budgets::set_site(const std::shared_ptr<const ShapeIndex>& index) {
    writer_.set_site(accounted(index));
}

bool Budgets::prepare() {
    writer_.set_overtime(overtime_.current());
    const slurm::Delivery delivery = slurm::delivery_to_accounting();
    progress_.now = delivery.now;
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
                             balances_.settled_until(), listed_.get()));
    balances_.set_commitments(jobs ? listed_ : nullptr, asked_);
    progress_.suspensions.clear();
    for (const budget::Commitment& commitment : listed_->started)
        if (commitment.job.stage == budget::LiveJob::Stage::running &&
            commitment.job.suspended_at > 0)
            progress_.suspensions.emplace(commitment.job.suspended_at, commitment.job.run.key.job);
    settler_.report(progress_);
    if (!balances_.is_ready())
        return std::nullopt;

    budget::Review review = balances_.review();
    if (!plugin_server_)
        plugin_server_.emplace(budget::plugin_socket(state_), balances_);
    const bool dry_run = listed_->prices.index->site().dry_run;
    stops_.make(review.stops, [&](const budget::Stop& stop) {
        const bool commitments = stop.held_by == budget::HeldBy::administrator;
        const bool is_rehearsal =
            dry_run && commitments; // a dry run does undo the holds from before it
        spdlog::info("{} job {}{}", is_rehearsal ? "dry run: would change" : "changing", stop.job,
                     commitments ? " to held, for want of funds"
                     : dry_run   ? " back, for the dry run"
                                 : " back, as it has funds");
        return !is_rehearsal && slurm::stop_or_release(stop);
    });
    return std::move(review.standings);
}

} // namespace mortise::mortised
