// Where a job's output goes.
#pragma once

#include "pbs/core/job.hpp"

#include <filesystem>

namespace mortise::pbs {

enum class Stream : char { output = 'o', error = 'e' };

/// The stream whose file receives `stream`, after -j.
Stream after_join(Stream stream, const Attributes& attributes);

/// Whether -k has it written while the job runs: in the home folder, or with `d` in its own place.
bool is_kept(Stream stream, const Attributes& attributes);
/// Whether -R has it removed if the job ends well.
bool is_removed(Stream stream, const Attributes& attributes);

/// "job.sh.o41", or "job.sh.o42-7".
std::string default_file_name(const Job& job, const Attributes& attributes, Stream stream);

std::filesystem::path output_file(const Job& job, const Attributes& attributes, Stream stream,
                                  const Server& server);

/// The hidden files in which the stream may wait for the job's end, the best first.
std::vector<std::filesystem::path> spool_files(const Job& job, const Attributes& attributes,
                                               Stream stream, const Server& server);

/// The value of -o or -e without its host. `own_hosts` are those that surely share our files.
std::string without_host(const std::string& path, const Words& own_hosts, Warnings& warnings);

} // namespace mortise::pbs
