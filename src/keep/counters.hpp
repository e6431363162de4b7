// Counters: countable resources that stand for what a node has beyond the kept cores and memory.
// A job takes counters for all that it uses beyond its own devices' share, so Slurm itself refuses
// to start one that would strand a device.
#pragma once

#include "request/capacity.hpp"
#include "request/node_footprint.hpp"
#include "request/select_quirks.hpp"
#include "request/shapes.hpp"

namespace mortise {

enum class Meter { cores, memory };

/// What a shape that keeps has for jobs without devices.
std::uint64_t spare(Meter meter, const Shape& shape);
/// What a part takes of that.
std::uint64_t excess(Meter meter, const Shape& shape, const Use& use);

/// In counts: their part of what is kept for a GPU, which is no longer idle once one is held.
std::uint64_t credit_for_shards(Meter meter, const Shape& shape, std::uint64_t shards);

/// Whether the part leaves an empty node what it keeps for its other devices.
bool leaves_kept(const NodeFootprint& footprint, const Shape& shape, NodePart part);
/// The same as a rule. `footprint` must outlive it.
NodeFilter leaving_kept(const NodeFootprint& footprint);

/// Fine enough for a price for each task to carry a fraction of a core.
inline constexpr std::uint64_t counts_per_core = 1000;
/// Every job with counters takes one turn. One whose price is only right for an empty node takes
/// all.
inline constexpr std::uint64_t all_turns = 65535;

constexpr std::uint64_t counts_per_unit(Meter meter) {
    return meter == Meter::cores ? counts_per_core : 1;
}

/// A node's supply. The fraction on top lets a rounded-up price through, but never one core more.
std::uint64_t counter_supply(Meter meter, const Shape& shape);

inline constexpr std::string_view counter_prefix = "keep_";

bool is_counter(const Gres& gres);
bool counts_cores(const Gres& gres);
bool has_counters(const std::vector<Gres>& list);
std::vector<Gres> without_counters(std::vector<Gres> list);

/// The counters of a site. One request costs another number of cores where cores have another
/// number of threads, so each such class of node has counters of its own, of which the others have
/// plenty.
class KeepCounters {
public:
    KeepCounters(const ShapeIndex& index, SelectQuirks quirks);

    [[nodiscard]] const SelectQuirks& quirks() const { return quirks_; }
    [[nodiscard]] bool slurm_keeps_cores() const { return slurm_keeps_cores_; }
    [[nodiscard]] const std::vector<Meter>& meters() const { return meters_; }
    /// Threads per core.
    [[nodiscard]] const std::set<unsigned>& classes() const { return classes_; }

    [[nodiscard]] std::vector<Gres> held_by(const Shape& shape) const;

    static Gres counters(Meter meter, unsigned threads, std::uint64_t count);
    static Gres turns(unsigned threads, std::uint64_t count);

private:
    std::vector<Meter> meters_;
    bool slurm_keeps_cores_;
    std::set<unsigned> classes_;
    SelectQuirks quirks_;
};

} // namespace mortise
