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
    is_done_ =
        updates_.make(ranker_.changes(index, state, standings_), [&](const FactorChange& change) {
            spdlog::debug("job {} {} the site factor {}", change.job,
                          dry_run ? "would get" : "gets", change.factor);
            return !dry_run && slurm::change_factor(change);
        });
}

} // namespace mortise::mortised
