// Each returns its exit code, or throws.
#pragma once

#include "pbs/core/arguments.hpp"

namespace mortise::pbs::commands {

int pbs_tmrsh(const pbs::Arguments& arguments);
int pbsdsh(const pbs::Arguments& arguments);
int pbsnodes(const pbs::Arguments& arguments);
int qalter(const pbs::Arguments& arguments);
int qdel(const pbs::Arguments& arguments);
int qhold(const pbs::Arguments& arguments);
int qmove(const pbs::Arguments& arguments);
int qpeek(const pbs::Arguments& arguments);
int qrerun(const pbs::Arguments& arguments);
int qrls(const pbs::Arguments& arguments);
int qselect(const pbs::Arguments& arguments);
int qsig(const pbs::Arguments& arguments);
int qstat(const pbs::Arguments& arguments);
int qsub(const pbs::Arguments& arguments);
int tracejob(const pbs::Arguments& arguments);

/// On a job's node. Queued jobs name these options, so they must stay as they are.
inline constexpr std::string_view shepherd_option = "--run";
inline constexpr std::string_view attach_option = "--attach";
int shepherd(const std::string& job_script_file);
int attach();

/// What pbsdsh has srun start.
inline constexpr std::string_view task_option = "--task";
[[noreturn]] void become_task(const pbs::Words& words);

} // namespace mortise::pbs::commands
