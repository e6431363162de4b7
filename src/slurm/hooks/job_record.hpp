// What can be learnt from slurmctld's own record of a job. Its layout is private and moves even
// between patch releases, so these search it and assume no offset. slurmctld's
// copy_job_record_to_job_desc is no alternative: freeing its result corrupts the heap.
#pragma once

#include "site/site.hpp"

namespace mortise::slurm {

/// The job's queue, or one of them; empty if it is not the site's.
std::string queue_of(void* job_record, const Site& site);

/// The job's hold token, and any that its user has copied into the job's other texts.
std::vector<std::string> tokens_of(void* job_record);

} // namespace mortise::slurm
