// What is free on the nodes at one moment, for trying jobs against it.
#pragma once

#include "request/node_footprint.hpp"
#include "request/shapes.hpp"

#include <map>

namespace mortise {

/// What jobs hold on a node that takes jobs.
struct NodeLoad {
    std::string name;
    std::uint64_t cpus = 0;
    Mebibytes memory = 0;
    std::vector<Gres> devices;
};

/// An estimate, good enough to order a queue by. Slurm has the last word.
class FreeResources {
public:
    FreeResources(const ShapeIndex& index, const std::vector<NodeLoad>& loads);

    [[nodiscard]] bool has_idle_device() const { return idle_devices_ > 0; }
    /// Whether a node open to the job has an idle device of a kind that it wants.
    [[nodiscard]] bool has_device_for(const NodeFootprint& footprint,
                                      const Candidates& candidates) const;
    /// Sets aside what one run of the job needs, if it could start now.
    bool claim(const NodeFootprint& footprint, const Candidates& candidates);

private:
    struct Node {
        std::string name;
        std::uint64_t cores = 0;
        Mebibytes memory = 0;
        std::vector<Gres> devices; ///< one entry for each that is idle
    };

    /// The node after a part has moved in, if it can.
    static std::optional<Node> after(Node node, const Shape& shape, const NodeFootprint& footprint,
                                     NodePart part);

    std::map<const Shape*, std::vector<Node>> nodes_;
    std::uint64_t idle_devices_ = 0;
};

} // namespace mortise
