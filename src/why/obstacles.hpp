#pragma once

#include "why/explanation.hpp"
#include "why/start_check.hpp"

namespace mortise::why {

struct Survey {
    std::size_t nodes = 0;           ///< that could ever take a part of the job
    std::size_t ready = 0;           ///< of those, with nothing in the way
    std::size_t shown = 0;           ///< of the others
    std::vector<Obstacle> obstacles; ///< on the nodes that are nearest to taking it
};

Survey survey(const StartCheck& start_check, const TrialRequest& trial);

} // namespace mortise::why
