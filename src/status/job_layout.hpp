#pragma once

#include "status/job.hpp"
#include "submit/plan_job.hpp"

namespace mortise::status {

/// From its record, if that has one.
Layout layout_of(const ShapeIndex& index, const Job& job, SelectQuirks quirks);

/// For a job in a block queue whose record has no plan, because it is older than records: the plan
/// for the request that Slurm lists, if that holds the job to those blocks already.
Layout layout_without_record(const ShapeIndex& index, const Request& listed, SelectQuirks quirks);

} // namespace mortise::status
