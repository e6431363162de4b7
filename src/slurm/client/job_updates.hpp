// Mortise's own changes to jobs. They need a Controller to exist.
#pragma once

#include "budget/admission/funding_line.hpp"
#include "priority/ranker.hpp"

namespace mortise::slurm {

/// Each returns false if slurmctld turns it down.
bool change_factor(const FactorChange& change);
bool change_hold(const budget::HoldChange& change);

/// Keeps it with the job, for `mortise why`.
void note_failure(std::uint32_t job_id, const std::string& failure);

} // namespace mortise::slurm
