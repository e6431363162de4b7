// Parts of a GPU. To Slurm, a MIG slice is a GPU of its own, and a shard a GRES that jobs share.
#pragma once

#include "site/site.hpp"

namespace mortise {

inline constexpr const char* shard_gres = "shard";

/// Three sevenths for "a100_3g.20gb", and 1 for a type that is no MIG profile.
double part_of_card(std::string_view type);

/// With only the first slice of each card. Slices go by their address or file, and without those
/// fill one card after another.
std::vector<Gpu> whole_cards(const std::vector<Gpu>& gpus);

} // namespace mortise
