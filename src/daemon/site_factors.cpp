#include "daemon/site_factors.hpp"

#include "slurm/client/job_updates.hpp"

#include <spdlog/spdlog.h>

namespace mortise::mortised {

void SiteFactors::update(const ShapeIndex& index, const QueueState& state, bool has_changed,
                         Standings standings) {
    if (!has_changed && is_done_ && standings == standings_)
        return;
    standings_ = std::move(standings);
    const bool dry_run = index.site().dry_run;
    const auto changes = ranker_.changes(index, state, standings_, just_changed_);
    const std::size_t changed_before = just_changed_.size();
    is_done_ = updates_.make(changes, [&](const FactorChange& change) {
        spdlog::debug("job {} {} the site factor {}", change.job, dry_run ? "would get" : "gets",
                      change.factor);
        if (dry_run || !slurm::change_factor(change))
            return false;
        just_changed_.insert(change.job);
        return true;
    });
    if (is_done_ || just_changed_.size() == changed_before)
        just_changed_.clear();
}

} // namespace mortise::mortised
