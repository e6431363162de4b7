// What pbsnodes prints about a node.
#pragma once

#include "pbs/core/report.hpp"
#include "pbs/core/words.hpp"

#include <cstdint>

namespace mortise::pbs {

struct Node {
    /// What one job holds here.
    struct Tenant {
        std::string id;
        std::uint64_t cpus = 0;
    };

    std::string name;
    Words properties;
    Words faults; ///< of "down", "offline", "reserve" and "state-unknown"
    bool is_in_use = false;
    bool is_full = false;
    bool is_asleep = false;
    unsigned cpus = 0;
    unsigned slots = 0;
    std::uint64_t memory = 0; ///< in MiB
    std::uint64_t gpus = 0;
    struct {
        std::uint64_t cpus = 0;
        std::uint64_t memory = 0;
        std::uint64_t gpus = 0;
    } held;
    double load = 0;
    std::time_t seen = 0;
    std::string note;
    std::vector<Tenant> tenants;

    [[nodiscard]] Words states() const;
    /// Whether `pbsnodes -l STATE` lists it.
    [[nodiscard]] bool is_in(const std::string& state) const;
};

Report report_on(const Node& node);

/// A line of `pbsnodes -l`.
std::string list_row(const Node& node, bool with_note);

} // namespace mortise::pbs
