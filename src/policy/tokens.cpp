#include "policy/tokens.hpp"

#include "policy/arithmetic.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace mortise {
namespace {

constexpr std::string_view prefix = "keep_";
constexpr std::uint64_t plenty = 1U << 30U;

std::uint64_t kept_for_each(Meter meter, const Shape& shape) {
    const Keep keep = shape.kept_for_device();
    return meter == Meter::cores ? keep.cores : keep.memory;
}

Gres named(std::string_view word, unsigned threads, std::uint64_t count) {
    return {fmt::format("{}{}{}", prefix, word, threads > 1 ? std::to_string(threads) : ""), "",
            count};
}

/// Slurm knows only GPUs, and takes each one's cores from its own socket.
bool slurm_could_keep(const Shape& shape) {
    const unsigned busiest = std::ranges::max(devices_by_socket(shape.hardware, {"gpu"}));
    return shape.hardware.fpgas.empty() &&
           busiest * kept_for_each(Meter::cores, shape) <= shape.hardware.cores_per_socket;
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

bool leaves_kept(const Appetite& appetite, const Shape& shape, Portion portion) {
    const Use use = appetite.use(shape.hardware, portion);
    return excess(Meter::cores, shape, use) <= spare(Meter::cores, shape) &&
           excess(Meter::memory, shape, use) <= spare(Meter::memory, shape);
}

Rule leaving_kept(const Appetite& appetite) {
    return [&appetite](const Shape& shape, Portion portion) {
        return leaves_kept(appetite, shape, portion);
    };
}

std::uint64_t token_supply(Meter meter, const Shape& shape) {
    return (spare(meter, shape) + 1) * tokens_per_unit(meter) - 1;
}

bool is_token(const Gres& gres) {
    return gres.name.starts_with(prefix);
}

std::vector<Gres> without_tokens(std::vector<Gres> list) {
    std::erase_if(list, is_token);
    return list;
}

Currency::Currency(const ShapeIndex& index, Scheduler scheduler) : scheduler_(scheduler) {
    bool slurm_can_keep = scheduler.can_keep_cores;
    for (const Shape& shape : index.shapes())
        if (shape.keep) {
            classes_.insert(shape.hardware.threads_per_core);
            slurm_can_keep = slurm_can_keep && slurm_could_keep(shape);
        }
    if (!slurm_can_keep)
        meters_.insert(meters_.begin(), Meter::cores);
}

std::vector<Gres> Currency::held_by(const Shape& shape) const {
    std::vector<Gres> held;
    for (const unsigned threads : classes_) {
        const bool counts = shape.keep && shape.hardware.threads_per_core == threads;
        for (const Meter meter : meters_)
            held.push_back(tokens(meter, threads, counts ? token_supply(meter, shape) : plenty));
        held.push_back(turns(threads, counts ? all_turns : plenty));
    }
    return held;
}

Gres Currency::tokens(Meter meter, unsigned threads, std::uint64_t count) {
    return named(meter == Meter::cores ? "core" : "mem", threads, count);
}

Gres Currency::turns(unsigned threads, std::uint64_t count) {
    return named("turn", threads, count);
}

} // namespace mortise
