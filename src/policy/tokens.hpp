// Tokens: countable resources that stand for what a node has beyond the kept cores and memory.
// A job takes tokens for all that it uses beyond its own devices' share, so Slurm itself refuses
// to start one that would strand a device.
#pragma once

#include "policy/appetite.hpp"
#include "policy/reach.hpp"
#include "policy/scheduler.hpp"
#include "policy/shapes.hpp"

namespace mortise {

enum class Meter { cores, memory };

/// What a shape that keeps has for jobs without devices.
std::uint64_t spare(Meter meter, const Shape& shape);
/// What a portion takes of that.
std::uint64_t excess(Meter meter, const Shape& shape, const Use& use);

/// Whether the portion leaves an empty node what it keeps for its other devices.
bool leaves_kept(const Appetite& appetite, const Shape& shape, Portion portion);
/// The same as a rule. `appetite` must outlive it.
Rule leaving_kept(const Appetite& appetite);

/// Fine enough for a price for each task to carry a fraction of a core.
inline constexpr std::uint64_t tokens_per_core = 1000;
/// Every job with tokens takes one turn. One whose price is only right for an empty node takes all.
inline constexpr std::uint64_t all_turns = 65535;

constexpr std::uint64_t tokens_per_unit(Meter meter) {
    return meter == Meter::cores ? tokens_per_core : 1;
}

/// A node's supply. The fraction on top lets a rounded-up price through, but never one core more.
std::uint64_t token_supply(Meter meter, const Shape& shape);

bool is_token(const Gres& gres);
std::vector<Gres> without_tokens(std::vector<Gres> list);

/// The tokens of a site. One request costs another number of cores where cores have another number
/// of threads, so each such class of node has tokens of its own, of which the others have plenty.
class Currency {
public:
    Currency(const ShapeIndex& index, Scheduler scheduler);

    [[nodiscard]] const Scheduler& scheduler() const { return scheduler_; }
    [[nodiscard]] bool slurm_keeps_cores() const { return meters_.size() == 1; }
    [[nodiscard]] const std::vector<Meter>& meters() const { return meters_; }
    /// Threads per core.
    [[nodiscard]] const std::set<unsigned>& classes() const { return classes_; }

    [[nodiscard]] std::vector<Gres> held_by(const Shape& shape) const;

    static Gres tokens(Meter meter, unsigned threads, std::uint64_t count);
    static Gres turns(unsigned threads, std::uint64_t count);

private:
    std::vector<Meter> meters_{Meter::memory};
    std::set<unsigned> classes_;
    Scheduler scheduler_;
};

} // namespace mortise
