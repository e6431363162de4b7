// What a waiting job could ask less of.
#pragma once

#include "why/trial.hpp"

#include <functional>

namespace mortise::why {

/// One that is only on or off is 2 or 1.
struct Knob {
    std::uint64_t asked = 0;
    std::uint64_t least = 1;
    std::function<void(Wish&, std::uint64_t)> set;
    std::function<std::string(std::uint64_t)> describe;
    std::string_view harm; ///< a sentence; empty if the job loses nothing
    double weight = 1;     ///< what giving up all of it counts for

    [[nodiscard]] double loss(std::uint64_t value) const {
        return weight * static_cast<double>(asked - value) / static_cast<double>(asked);
    }
};

inline constexpr std::string_view harm_of_less_time =
    "The job is killed if it needs longer than that.";

std::vector<Knob> knobs_of(const Wish& wish);

} // namespace mortise::why
