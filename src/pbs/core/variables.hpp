// A job's environment: what qsub passes on, and what the job is told when it runs.
#pragma once

#include "os/process.hpp"
#include "pbs/core/job.hpp"

namespace mortise::pbs {

/// Set in the Slurm environment of every job from qsub, whose own output goes nowhere. It holds
/// the `submission` attribute.
inline constexpr const char* shepherd_variable = "_MORTISE_PBS";
/// There, a plugin that must stop the job leaves its reason for the shepherd to deliver.
inline constexpr const char* failure_variable = "_MORTISE_FAILURE";

/// Whether it may stand in a variable's name.
bool is_name_letter(unsigned char letter);

/// The list of -v. A name alone is copied from `own`, and a value in quotes may hold commas.
Environment listed_variables(std::string_view list, const Environment& own, Warnings& warnings);

/// For -V: all but those that belong to a job in which qsub itself runs.
Environment exported_variables(Environment own);

/// PBS_O_HOME and its kin.
Environment origin_variables(const Environment& own);

/// PBS_JOBID and the others that need nothing from the node.
Environment job_variables(const Job& job, const Attributes& attributes, const Server& server);

} // namespace mortise::pbs
