// A change of a waiting job, in the words of `scontrol update`.
#pragma once

#include "why/trial.hpp"

namespace mortise::why {

/// "Partition=long Gres=gpu:1". Empty if the job must be submitted again for that.
std::string edit_between(const ClusterState& cluster, const Wish& before, const Wish& after);

} // namespace mortise::why
