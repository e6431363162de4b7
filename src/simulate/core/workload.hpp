// A history as jobs to submit.
#pragma once

#include "simulate/core/history.hpp"

namespace mortise::simulate {

struct Arrival {
    Time time = 0; ///< from the first
    std::chrono::seconds length{};
    std::uint64_t minutes = 0; ///< its time limit; zero for its queue's
    std::string project;
    Request request;
    // What it puts to use, in all. A policy may give it more.
    std::uint64_t cpus = 0;
    Mebibytes memory = 0;
    std::uint64_t devices = 0;
};

struct Workload {
    std::vector<Arrival> arrivals; ///< in order
    Time span = 0;                 ///< until the history's last end
    /// For each of its devices, by the job in the middle. A device with less at hand is stranded.
    Keep usual_need{1, 0};
    std::vector<std::string> notes; ///< on the rows that were left out or changed
};

/// Throws if no job is left.
Workload workload_of(std::vector<PastJob> history, const Site& site);

/// The CPUs, and the memory, that this share of the jobs with devices have for each, or less.
Keep need_of_devices(const std::vector<Arrival>& arrivals, double share);

} // namespace mortise::simulate
