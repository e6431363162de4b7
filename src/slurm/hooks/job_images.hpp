// What a job's image needs of its description, beyond its plan.
#pragma once

#include "request/image_request.hpp"
#include "slurm/compat/release.hpp"

namespace mortise::slurm {

/// Throws if the image is a file that is yet to be built, and the job waits for no other.
void require_dependency(const ImageRequest& image, const job_desc_msg_t& job);

/// To be called for each job that is submitted. A heterogeneous batch job has only its first
/// component's environment, which sbatch has copied before it reads the others' options.
void pass_image_to_leader(job_desc_msg_t& job);

} // namespace mortise::slurm
