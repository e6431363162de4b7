// The script that Slurm gets for a job from qsub: two lines that start the shepherd, and behind
// them, as data, what only the job's owner may read.
#pragma once

#include "os/process.hpp"

namespace mortise::pbs {

struct JobScript {
    Environment listed;   ///< by -v; they override any other
    Environment exported; ///< by -V, and PBS_O_*; they yield to Slurm's
    std::string script;

    bool operator==(const JobScript&) const = default;
};

/// `command` is one line for sh, which must not return.
std::string seal(const JobScript& job_script, std::string_view command);
JobScript unseal(std::string_view sealed);

} // namespace mortise::pbs
