#include "daemon/budgets.hpp"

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
    : state_(index->site().daemon.state), books_(state_ / "ledger.db", accounted(index), treasury_),
      settler_(books_), calls_(index->site().daemon, books_, treasury_) {}

void Budgets::set_site(const std::shared_ptr<const ShapeIndex>& index) {
    books_.set_site(accounted(index));
}

bool Budgets::prepare() {
    books_.set_overtime(overtime_.current());
    const slurm::Delivery delivery = slurm::delivery_to_accounting();
    progress_.now = delivery.now;
    if (delivery.is_complete)
        progress_.delivered = delivery.now;
    asked_ = Clock::now();
    return !listing_ || listing_->prices != books_.prices();
}

std::optional<Standings> Budgets::review(slurm::QueueWatch& watch) {
    auto jobs = watch.take_live_jobs();
    if (jobs)
        listing_ = std::make_shared<const budget::Listing>(
            make_listing(books_.prices(), std::move(*jobs), watch.state().now,
                         treasury_.settled_until(), listing_.get()));
    treasury_.set_listing(jobs ? listing_ : nullptr, asked_);
    progress_.suspensions.clear();
    for (const budget::Hold& hold : listing_->started)
        if (hold.job.stage == budget::LiveJob::Stage::running && hold.job.suspended_at > 0)
            progress_.suspensions.emplace(hold.job.suspended_at, hold.job.run.key.job);
    settler_.report(progress_);
    if (!treasury_.is_ready())
        return std::nullopt;

    budget::Review review = treasury_.review();
    if (!holds_)
        holds_.emplace(budget::hold_socket(state_), treasury_);
    const bool dry_run = listing_->prices.index->site().dry_run;
    stops_.make(review.stops, [&](const budget::Stop& stop) {
        const bool holds = stop.held_by == budget::HeldBy::administrator;
        const bool is_rehearsal = dry_run && holds; // a dry run does undo the holds from before it
        spdlog::info("{} job {}{}", is_rehearsal ? "dry run: would change" : "changing", stop.job,
                     holds     ? " to held, for want of funds"
                     : dry_run ? " back, for the dry run"
                               : " back, as it has funds");
        return !is_rehearsal && slurm::stop_or_release(stop);
    });
    return std::move(review.standings);
}

} // namespace mortise::mortised
