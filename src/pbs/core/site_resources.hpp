// A site's own resources, and its own meaning of others.
#pragma once

#include "pbs/core/resources.hpp"
#include "site/site.hpp"

namespace mortise::pbs {

/// Gives each chunk what the site's declarations make of its own resources, and of the job's.
/// Throws on one that is not declared.
Resources with_declarations(Resources resources, const PbsSettings& site);

/// In Slurm's syntax; empty for none.
std::string licenses_of(const Resources& resources, const PbsSettings& site);

/// Whether the job is to start in the folder of its qsub.
bool starts_here(const Resources& resources, const PbsSettings& site);

/// Writes -l ncpus=N as the select that it means at this site, if it means one. `node_cpus` are
/// those of the queue's largest node; zero if that is not known.
void select_for_ncpus(Attributes& attributes, const PbsSettings& site, std::uint64_t node_cpus);

} // namespace mortise::pbs
