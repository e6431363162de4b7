// The counters that a job must ask for, however Slurm lays it out.
#pragma once

#include "keep/counters.hpp"

namespace mortise {

class CounterRequest {
public:
    enum class Terms {
        shared, ///< at least what any part costs
        flat,   ///< on each node, what the dearest part costs
        alone   ///< just enough to stop a part that is too large; no other job has counters there
    };

    /// Covers every shape of the job's queues, since its constraint can be changed later.
    CounterRequest(const NodeFootprint& footprint, const Candidates& candidates,
                   const KeepCounters& keep_counters, Terms terms);

    /// Whether an empty node has the counters.
    [[nodiscard]] bool allows(const Shape& shape, NodePart part) const;
    /// Whether the job's largest part pays for no core or memory that it does not use.
    [[nodiscard]] bool is_exact() const { return exact_; }

    [[nodiscard]] std::vector<Gres> per_node() const;
    [[nodiscard]] std::vector<Gres> per_task() const;

private:
    struct Price {
        Meter meter = Meter::cores;
        unsigned threads = 1;
        std::uint64_t counters = 0;
        bool for_each_task = false;

        [[nodiscard]] std::uint64_t of(NodePart part) const;
    };

    void price_shared(Price& price, const NodeFootprint& footprint,
                      const std::vector<const Shape*>& shapes);

    Terms terms_;
    std::vector<Price> prices_;
    bool exact_ = true;
};

} // namespace mortise
