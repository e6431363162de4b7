// Which jobs would not survive a restart of Slurm with another configuration.
#pragma once

#include "slurmconf/required_settings.hpp"

namespace mortise::slurmconf {

struct Disruption {
    bool loses_all_jobs = false; ///< waiting ones too, as SelectType changes
    std::string reshaped_nodes;  ///< whose sockets change, so that their jobs must have ended

    /// For an administrator.
    [[nodiscard]] std::string note() const;
};

/// Both are the lines of a slurm.conf.
Disruption disruption_between(const std::vector<ConfLine>& before,
                              const std::vector<ConfLine>& after, const Release& release);

} // namespace mortise::slurmconf
