// A cluster's past jobs, from the files in which sites keep them.
#pragma once

#include "status/past_job.hpp"

#include <filesystem>

namespace mortise::simulate {

using status::PastJob;
using status::Time;

inline constexpr std::size_t largest_history = 512U << 20U;
inline constexpr std::size_t most_past_jobs = 1'000'000;

/// What `sacct -P` printed, or the Standard Workload Format. `name` is for messages.
std::vector<PastJob> parse_history(std::string_view text, const std::string& name);

std::vector<PastJob> parse_sacct(std::string_view text);
/// Empty if the text is in another format.
std::optional<std::vector<PastJob>> parse_swf(std::string_view text);

} // namespace mortise::simulate
