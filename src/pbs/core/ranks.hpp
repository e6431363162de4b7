// What makes srun, mpirun and mpiexec start a rank for each line of a job's node file.
#pragma once

#include "os/environment.hpp"
#include "os/process.hpp"
#include "pbs/core/job.hpp"

namespace mortise::pbs {

struct RankFiles {
    std::string node_file;
    std::string slots_file;   ///< for Open MPI, to which a host on one line is all of its cores
    std::string remote_shell; ///< pbs_tmrsh
};

/// Slurm describes the tasks by which the job was allocated, which may be whole chunks. `slots` are
/// by host.
EnvironmentEdits rank_variables(const Job& job, const std::vector<std::uint64_t>& slots,
                                const Resources& resources, const RankFiles& files);

/// For MPI's launchers. Empty if Slurm's own variables lead them right.
Environment launcher_variables(const Job& job, const EnvironmentEdits& for_ranks,
                               const RankFiles& files);

} // namespace mortise::pbs
