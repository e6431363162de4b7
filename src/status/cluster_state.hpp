// A cluster at one moment: its site, Slurm's records, and who holds what.
#pragma once

#include "fpga/placement/report.hpp"
#include "request/shapes.hpp"
#include "status/occupancy.hpp"

namespace mortise::status {

struct CardUse {
    std::string node;
    unsigned index = 0;
    fpga::CardReport report;
    const Job* holder = nullptr;
};

class ClusterState {
public:
    ClusterState(const Site& site, Snapshot snapshot);
    ClusterState(const ClusterState&) = delete; // its parts point into each other
    ClusterState& operator=(const ClusterState&) = delete;

    /// As jobs meet it.
    [[nodiscard]] const ShapeIndex& index() const { return index_; }
    [[nodiscard]] const Site& site() const { return index_.site(); }
    [[nodiscard]] const Snapshot& snapshot() const { return snapshot_; }
    [[nodiscard]] const std::vector<NodeUse>& nodes() const { return nodes_; }

    /// Those that their nodes have reported on.
    [[nodiscard]] std::vector<CardUse> cards() const;

    /// By any JobName. Throws if there is none.
    [[nodiscard]] const Job& find_job(std::string_view text) const;

private:
    ShapeIndex index_;
    Snapshot snapshot_;
    std::vector<NodeUse> nodes_;
};

} // namespace mortise::status
