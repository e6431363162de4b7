// Phrases for times, jobs and requests.
#pragma once

#include "status/snapshot.hpp"

namespace mortise::why {

using namespace status;

/// "14:05 CET", or "27 Dec 14:05 CET" on another day than `now`.
std::string clock_text(Time time, Time now);

/// job 12 (root, "train") until 14:05 CET
std::string holder_text(const Job& job, Time now);

/// "a, b and c". Past `most`, the rest are counted.
std::string listed(const std::vector<std::string>& items, std::size_t most = 3);

/// "2 blocks and 1 GPU on 1 node".
std::string request_text(const Request& request);

/// As options of sbatch.
std::vector<std::string> request_options(const Request& request);

/// Just what the record stands for. An array's own id would take in its running members too.
std::string scontrol_name(const Job& job);

} // namespace mortise::why
