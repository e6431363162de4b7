// Starting a job's script or shell on its node, as TORQUE would.
#pragma once

#include "pbs/core/job.hpp"
#include "pbs/core/job_script.hpp"

namespace mortise::pbs::commands {

/// Owns the folder with the job's script and node file.
class Launch {
public:
    /// `from_slurm` is the environment that Slurm made for the job's script.
    Launch(const pbs::Job& job, const pbs::JobScript& job_script, const pbs::Server& server,
           Environment from_slurm);
    ~Launch();
    Launch(const Launch&) = delete;
    Launch& operator=(const Launch&) = delete;

    /// Starts the login shell, writing to these descriptors.
    [[nodiscard]] pid_t start(int output, int error) const;

private:
    void enter() const;

    pbs::Attributes attributes_;
    pbs::Resources resources_;
    std::filesystem::path folder_;
    Environment environment_;
    std::string shell_;
    std::string line_; ///< for the shell to run; empty if a person types
};

} // namespace mortise::pbs::commands
