// What qstat prints about a job.
#pragma once

#include "os/process.hpp"
#include "pbs/core/job.hpp"
#include "pbs/core/report.hpp"

namespace mortise::pbs {

std::string_view short_heading();
std::string short_row(const Job& job, const Server& server);

struct WideLayout {
    bool with_hosts = false;
    bool with_comment = false;
    bool on_one_line = false;
};

std::string wide_heading(const Server& server);
std::string wide_row(const Job& job, const Server& server, const WideLayout& layout);

/// `listed` are the job's variables from -v, if the reader may see them.
Report report_on(const Job& job, const Server& server, const Environment& listed);

/// One field to a program that splits the row at blanks.
std::string as_field(std::string_view text);
/// Empty until the job has started.
std::string cpu_time(const Job& job);
std::string comment_on(const Job& job);

/// What the job asked for, with what it got by default.
Attributes resource_list(const Job& job, const Attributes& attributes, const Resources& resources);

/// "0" or "2-5".
std::string slot_range(std::uint64_t first, std::uint64_t count);

} // namespace mortise::pbs
