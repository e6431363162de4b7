#include "daemon/budgets.hpp"

#include <spdlog/spdlog.h>

namespace mortise::mortised {
namespace {

using Clock = std::chrono::steady_clock;

const std::shared_ptr<const ShapeIndex>& accounted(const std::shared_ptr<const ShapeIndex>& index) {
    slurm::check_accounting(index->site());
    return index;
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
    const ledger::Time before = ledger::now();
    settler_.report(slurm::accounting_is_up_to_date() ? std::optional(before) : std::nullopt);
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
    if (!treasury_.is_ready())
        return std::nullopt;

    budget::Review review = treasury_.review();
    if (!holds_)
        holds_.emplace(budget::hold_socket(state_), treasury_);
    stops_.make(review.stops, [](const budget::Stop& stop) {
        spdlog::info("{} job {}", stop.stop ? "for want of funds, holding" : "releasing", stop.job);
        return slurm::stop_or_release(stop);
    });
    return std::move(review.standings);
}

} // namespace mortise::mortised
