// What Slurm makes of the counts on a NodeName line, which comes with its defaults.
#pragma once

#include "site/site.hpp"
#include "slurmconf/import_notes.hpp"

namespace mortise::slurmconf {

/// As Slurm reads a number: "2k" is 2048, "0x10" is 16, and "010" is 8. Empty if it is none.
std::optional<std::uint64_t> number_in(const Setting& setting);

/// Of "0-9,20-29", each divided by `each`, and then only those below `end`.
std::set<unsigned> numbers_in(const Setting& setting, std::string_view ranges, unsigned each,
                              unsigned end);

/// Those that CpuSpecList or CoreSpecCount sets aside on such sockets.
std::set<unsigned> os_cores_in(const ConfLine& line, const Hardware& hardware);
std::string cpu_spec_list(const Hardware& hardware);

/// The processors and the memory that jobs can have.
Hardware hardware_in(const ConfLine& line, ImportNotes& notes);

/// RealMemory less MemSpecLimit.
Mebibytes memory_for_jobs(const ConfLine& line);

/// The count that makes Slurm take each core for a socket, where no machine is like that. Null if
/// there is none.
const Setting* sockets_in_doubt(const ConfLine& line);

} // namespace mortise::slurmconf
