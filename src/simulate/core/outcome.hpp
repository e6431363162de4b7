// What became of a workload under one set-up, and the figures of that.
#pragma once

#include "simulate/core/workload.hpp"

#include <nlohmann/json_fwd.hpp>

namespace mortise::simulate {

struct Run {
    std::size_t arrival = 0; ///< by position in the workload
    Time started = 0;
    Time ended = 0;
    bool was_preempted = false; ///< and so its work is lost
    std::string queue;
    Allocation allocation;
    std::vector<status::Holding> holdings;
};

struct Playback {
    std::vector<Run> runs;
    std::map<std::string, std::uint64_t> refusals; ///< by Slurm's or Mortise's message
    std::uint64_t never_started = 0;
};

/// In seconds, and zero without jobs.
struct Waits {
    std::uint64_t jobs = 0;
    double mean = 0;
    double p95 = 0;
    double longest = 0;
};

struct Bill {
    std::string project;
    std::string pool;
    std::string unit;
    double amount = 0;
};

struct Outcome {
    std::string setup;
    double hours = 0;      ///< over which use is counted
    double device_use = 0; ///< in percent, as are the next two
    double core_use = 0;
    double stranded = 0;
    double stranded_device_hours = 0;
    Waits device_wait;
    Waits cpu_wait;
    std::uint64_t misplaced = 0;
    std::uint64_t preempted = 0;
    std::uint64_t refused = 0; ///< or accepted, and never started
    std::map<std::string, std::uint64_t> refusals;
    std::vector<Bill> bills;
    std::vector<double> device_course; ///< the use in each equal part of the history's span
    std::vector<double> core_course;
};

/// `site` has the prices, and its queues say which nodes are handed out in blocks.
Outcome measure(const Workload& workload, const Playback& playback, const Site& site);

void to_json(nlohmann::ordered_json& json, const Outcome& outcome);
void from_json(const nlohmann::ordered_json& json, Outcome& outcome);

} // namespace mortise::simulate
