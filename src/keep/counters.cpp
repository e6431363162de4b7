#include "keep/counters.hpp"

#include "util/arithmetic.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace mortise {
namespace {

constexpr std::uint64_t plenty = 1U << 30U;

std::uint64_t kept_for_each(Meter meter, const Shape& shape) {
    const Keep keep = shape.kept_for_device();
    return meter == Meter::cores ? keep.cores : keep.memory;
}

Gres named(std::string_view word, unsigned threads, std::uint64_t count) {
    return {fmt::format("{}{}{}", counter_prefix, word, threads > 1 ? std::to_string(threads) : ""),
            "", count};
}

/// Slurm knows only whole GPUs, and takes each one's cores from its own socket.
bool slurm_could_keep(const Shape& shape) {
    const unsigned busiest = std::ranges::max(devices_by_block(shape.hardware, {"gpu"}));
    return shape.hardware.devices() == shape.hardware.gpus.size() && shape.hardware.shards == 0 &&
           busiest * kept_for_each(Meter::cores, shape) <= cores_per_block(shape.hardware);
}

} // namespace

std::uint64_t spare(Meter meter, const Shape& shape) {
    const Hardware& hardware = shape.hardware;
    return (meter == Meter::cores ? hardware.cores() : hardware.memory) -
           kept_for_each(meter, shape) * hardware.devices();
}

std::uint64_t excess(Meter meter, const Shape& shape, const Use& use) {
    return beyond(meter == Meter::cores ? use.cores : use.memory,
                  times(kept_for_each(meter, shape), use.devices));
}

std::uint64_t credit_for_shards(Meter meter, const Shape& shape, std::uint64_t shards) {
    const std::uint64_t each = shape.hardware.shards;
    return each == 0 ? 0
                     : times(kept_for_each(meter, shape) * counts_per_unit(meter), shards) / each;
}

bool leaves_kept(const NodeFootprint& footprint, const Shape& shape, NodePart part) {
    const Use use = footprint.use(shape.hardware, part);
    return excess(Meter::cores, shape, use) <= spare(Meter::cores, shape) &&
           excess(Meter::memory, shape, use) <= spare(Meter::memory, shape);
}

NodeFilter leaving_kept(const NodeFootprint& footprint) {
    return [&footprint](const Shape& shape, NodePart part) {
        return leaves_kept(footprint, shape, part);
    };
}

std::uint64_t counter_supply(Meter meter, const Shape& shape) {
    return (spare(meter, shape) + 1) * counts_per_unit(meter) - 1;
}

bool is_counter(const Gres& gres) {
    return gres.name.starts_with(counter_prefix);
}

bool counts_cores(const Gres& gres) {
    return gres.name.starts_with(KeepCounters::counters(Meter::cores, 1, 0).name);
}

bool has_counters(const std::vector<Gres>& list) {
    return std::ranges::any_of(list, is_counter);
}

std::vector<Gres> without_counters(std::vector<Gres> list) {
    std::erase_if(list, is_counter);
    return list;
}

KeepCounters::KeepCounters(const ShapeIndex& index, SelectQuirks quirks)
    // Slurm would let no job without a GPU borrow a core that it keeps.
    : slurm_keeps_cores_(quirks.can_keep_cores && !index.site().lends_cores()), quirks_(quirks) {
    bool keeps_memory = false;
    for (const Shape& shape : index.shapes())
        if (shape.keep) {
            classes_.insert(shape.hardware.threads_per_core);
            slurm_keeps_cores_ = slurm_keeps_cores_ && slurm_could_keep(shape);
            keeps_memory = keeps_memory || shape.keep->memory > 0;
        }
    if (!slurm_keeps_cores_)
        meters_.push_back(Meter::cores);
    if (keeps_memory)
        meters_.push_back(Meter::memory);
    if (meters_.empty())
        classes_.clear();
}

std::vector<Gres> KeepCounters::held_by(const Shape& shape) const {
    std::vector<Gres> held;
    for (const unsigned threads : classes_) {
        const bool counts = shape.keep && shape.hardware.threads_per_core == threads;
        for (const Meter meter : meters_)
            held.push_back(
                counters(meter, threads, counts ? counter_supply(meter, shape) : plenty));
        held.push_back(turns(threads, counts ? all_turns : plenty));
    }
    return held;
}

Gres KeepCounters::counters(Meter meter, unsigned threads, std::uint64_t count) {
    return named(meter == Meter::cores ? "core" : "mem", threads, count);
}

Gres KeepCounters::turns(unsigned threads, std::uint64_t count) {
    return named("turn", threads, count);
}

} // namespace mortise
