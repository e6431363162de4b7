// Writes a request into slurmctld's description of a job, as sbatch would have sent it.
#pragma once

#include "request/request.hpp"
#include "slurm/compat/release.hpp"

namespace mortise::slurm {

/// All but its sharing and its distribution, which a request does not hold in full.
void write_request(const Request& request, job_desc_msg_t& job);

/// Appends, which is enough: slurmstepd lets the last of equal names win.
void add_variable(job_desc_msg_t& job, const std::string& name, const std::string& value);

/// The figure of --cpus-per-gpu or --mem-per-gpu, unless it is zero.
void set_per_gpu(char*& field, std::uint64_t figure);

std::uint16_t short_count(std::uint64_t count);

} // namespace mortise::slurm
