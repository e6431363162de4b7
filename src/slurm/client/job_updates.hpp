// Mortise's own changes to jobs. They need a Controller to exist.
#pragma once

#include "budget/admission/funding_line.hpp"
#include "priority/ranker.hpp"
#include "status/job.hpp"

namespace mortise::slurm {

/// Each returns false if slurmctld turns it down.
bool change_factor(const FactorChange& change);
bool change_hold(const budget::HoldChange& change);

/// Keeps it with the job, for `mortise why`.
void note_failure(const status::Job& job, const std::string& failure);

/// False for a job that is no batch job, or may not be requeued.
bool requeue(const status::Job& job);
/// Of an array, only that member.
void cancel(const status::Job& job);
void change_preference(const status::Job& job, std::string features);

} // namespace mortise::slurm
