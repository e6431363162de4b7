// What a request may come to take of one node, while Slurm is free to spread it.
#pragma once

#include "request/request.hpp"

namespace mortise {

struct Span {
    std::uint64_t least = 1;
    std::uint64_t most = 1;
};

/// The part of a job that lands on one node.
struct NodePart {
    std::uint64_t tasks = 1;
    std::uint64_t share = 1; ///< of the devices that are counted for the whole job, as by --gpus
};

struct Use {
    std::uint64_t cores = 0;
    Mebibytes memory = 0;
    std::uint64_t devices = 0;
};

class NodeFootprint {
public:
    /// `named_nodes` are those of --nodelist.
    NodeFootprint(Request request, std::uint64_t named_nodes);

    [[nodiscard]] const Request& request() const { return request_; }
    [[nodiscard]] Span nodes() const { return nodes_; }
    [[nodiscard]] Span tasks_on_node() const { return tasks_on_node_; }
    /// Of the whole job. Zero if they follow from the number of nodes.
    [[nodiscard]] std::uint64_t tasks() const { return request_.tasks; }
    [[nodiscard]] std::uint64_t shared_devices() const { return shared_devices_; }
    [[nodiscard]] bool wants_devices() const { return !asks_.empty(); }

    [[nodiscard]] bool wants_shards() const;
    /// Those that it is sure to have on a node, and the most that it can.
    [[nodiscard]] Span shards(NodePart part) const;

    /// The shares that a node like this could get.
    [[nodiscard]] Span share_on(const Hardware& hardware) const;
    [[nodiscard]] std::vector<Gres> devices(NodePart part) const;
    [[nodiscard]] Use use(const Hardware& hardware, NodePart part) const;

    [[nodiscard]] bool finds_devices(const Hardware& hardware, NodePart part) const;
    /// Whether an empty node has the devices, cores and memory, kept or not.
    [[nodiscard]] bool fits(const Hardware& hardware, NodePart part) const;

private:
    /// The options that speak of one kind of device. They do not add up.
    struct Ask {
        Gres device;
        std::uint64_t per_node = 0;
        std::uint64_t per_task = 0;
        std::uint64_t per_job = 0;
    };

    void gather_asks();
    void settle_spans(std::uint64_t named_nodes);
    [[nodiscard]] std::uint64_t count(const Ask& ask, NodePart part) const;
    [[nodiscard]] std::uint64_t count_named(std::string_view name, NodePart part) const;

    Request request_;
    std::vector<Ask> asks_;
    std::uint64_t shared_devices_ = 0;
    Span nodes_;
    Span tasks_on_node_;
};

} // namespace mortise
