#pragma once

#include "budget/ledger/calendar.hpp"
#include "budget/pricing/price.hpp"

#include <fmt/format.h>

#include <optional>

namespace mortise::ledger {

/// As slurmdbd tells runs apart: a job that is requeued or resized gets a new submit time.
struct RunKey {
    std::uint32_t job = 0;
    Time submitted = 0;

    auto operator<=>(const RunKey&) const = default;
};

/// One stay of a job on its nodes.
struct Run {
    RunKey key;
    std::uint32_t parent = 0; ///< its array or heterogeneous job, or else itself
    std::string label;        ///< "12", "12_3" or "12+1"
    std::string project;
    std::string user;
    std::string queue;
    std::string qos;
    Allocation allocation;
    Time started = 0;
    Time ended = 0;
    std::chrono::seconds elapsed{}; ///< without its suspensions
    std::chrono::minutes limit{};   ///< zero if it has none

    /// Sets the parent and the label, once it has its key. An id of zero is none.
    void name(std::uint32_t array, std::optional<std::uint32_t> index, std::uint32_t het_job,
              std::uint32_t het_offset) {
        parent = array != 0 ? array : het_job != 0 ? het_job : key.job;
        label = array != 0 && index          ? fmt::format("{}_{}", array, *index)
                : array == 0 && het_job != 0 ? fmt::format("{}+{}", het_job, het_offset)
                                             : std::to_string(key.job);
    }
};

} // namespace mortise::ledger
