// -W depend, as Slurm's dependencies.
#pragma once

#include "pbs/core/job.hpp"

#include <functional>

namespace mortise::pbs {

struct Dependencies {
    /// A job that is to wait for this one.
    struct Follower {
        JobId id;
        std::string type; ///< Slurm's, such as "afterok"
    };

    std::string after;         ///< in Slurm's syntax
    std::uint32_t awaited = 0; ///< jobs that have yet to name this one as their follower
    std::vector<Follower> followers;
};

/// The records of a job, or of every member of an array. Empty if it is unknown.
using JobLookup = std::function<std::vector<Job>(const JobId&)>;

/// Throws if a type cannot be honoured, or a job is unknown.
Dependencies read_dependencies(std::string_view text, const Server& server,
                               const JobLookup& lookup);

/// What is left of a job's dependencies, in TORQUE's spelling.
std::string format_dependencies(const Job& job, const Attributes& attributes, const Server& server);

} // namespace mortise::pbs
