// What a run costs, and on which pools it draws.
#pragma once

#include "budget/pricing/amount.hpp"
#include "request/shapes.hpp"

namespace mortise {

/// What Slurm says that a job was given, over all of its nodes.
struct Allocation {
    std::string nodes; ///< as ranges
    std::uint64_t cpus = 0;
    Mebibytes memory = 0;
    std::vector<Gres> devices; ///< an entry without a type counts those of every type
};

/// What a job keeps from others.
struct Usage {
    Quantities quantities;   ///< without `count` and `hours`
    std::vector<Gres> types; ///< of its devices
    /// The job has yet to start, so the dearest of its types and QOSes counts.
    bool is_worst_case = false;
};

/// The kinds of device of which it has any.
std::vector<const DeviceKind*> kinds_in(const Quantities& quantities);

Usage usage_of(const ShapeIndex& index, const Allocation& allocation);

/// How one pool's part of a price comes about.
struct Sum {
    const Pool* pool = nullptr;
    const Formula* formula = nullptr;
    Quantities quantities;
    std::string_view counted; ///< what `count` counts: "core", "GPU"
    double rate = 1;

    [[nodiscard]] Amount amount() const { return from_units((*formula)(quantities)*rate); }
};

inline double rate_of(const Rates& rates, std::string_view name) {
    const auto found = rates.find(name);
    return found == rates.end() ? 1 : found->second;
}

/// One for each pool on which the run draws. `qos` is a comma list; empty if it is not known.
std::vector<Sum> sums_of(const Site& site, const Usage& usage, const std::string& queue,
                         const std::string& qos, std::chrono::seconds time);

Cost price(const Site& site, const Usage& usage, const std::string& queue, const std::string& qos,
           std::chrono::seconds time);

/// Slurm's OverTimeLimit.
struct Overtime {
    static constexpr std::chrono::seconds unlimited = std::chrono::years(100);

    std::chrono::seconds usual{};
    std::map<std::string, std::chrono::seconds> by_queue;

    [[nodiscard]] std::chrono::seconds of(const std::string& queue) const;
    /// How long a job must be able to pay for. No commitment could cover an overtime without limit.
    [[nodiscard]] std::chrono::seconds added_to(std::chrono::seconds limit,
                                                const std::string& queue) const;
    bool operator==(const Overtime&) const = default;
};

} // namespace mortise
