// The message of an `scontrol update`, in the policies' terms.
#pragma once

#include "slurm/compat/release.hpp"
#include "submit/update_guard.hpp"

namespace mortise::slurm {

Update read_update(const job_desc_msg_t& changes);

/// Leaves Slurm no change of size or exclusions to make, as the job has been given a plan for them.
/// read_update still finds them: one message serves all the members of an array in turn.
void take_over(const Update& update, job_desc_msg_t& changes);
bool has_taken_over(const job_desc_msg_t& changes);

/// For one that the new plan cannot meet, or by which an image was steered.
void clear_preference(job_desc_msg_t& changes);

} // namespace mortise::slurm
