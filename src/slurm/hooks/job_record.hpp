// slurmctld's own record of a job, as job_modify gets it.
#pragma once

#include "slurm/compat/controller.h"
#include "slurm/compat/library.h"
#include "submit/replan.hpp"

#include <memory>

namespace mortise::slurm {

/// Throws if the record is not the one that was compiled for. The others take one that has been
/// read.
StoredJob read_job_record(const void* record);

/// Slurm checks the caller only after its plugins.
bool may_update(const void* record, std::uint32_t caller);

using Description = std::unique_ptr<job_desc_msg_t, decltype(&compat_free_description)>;

compat_job fields_of(const void* record);
/// Of a waiting job.
Description describe(const void* record);

/// Whether it sets a priority outright, which no list of jobs would show.
bool fixes_priority(const job_desc_msg_t& job);
/// In the job's record, if Slurm will take the change. A release undoes it.
void note_priority(const job_desc_msg_t& changes, void* record, std::uint32_t caller);

/// The waiting job as job_submit would have left it, had it been submitted so.
Description describe_replanned(const void* record, const Replan& replan);

/// Gives a waiting job its new plan, whole. Throws, with nothing changed, if Slurm rejects that.
///
/// Slurm makes a change of partition only after the hook, and may deny it. So a job that moves is
/// kept off the nodes that it leaves, and a thread then ends that or gives it back its old plan.
void give_plan(void* record, const Replan& replan, job_desc_msg_t& described);

} // namespace mortise::slurm
