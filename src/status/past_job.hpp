#pragma once

#include "status/job.hpp"

namespace mortise::status {

/// One row of a cluster's accounting.
struct PastJob {
    std::string project;
    std::string queues;
    Time arrived = 0;          ///< when it could first have started
    Time started = 0;          ///< zero if it never did
    Time ended = 0;            ///< zero if it still runs
    std::uint64_t minutes = 0; ///< its time limit; zero if it has none of its own
    Allocation asked;
    std::uint64_t nodes = 0; ///< zero if the row does not say
    std::string admin_comment;
};

} // namespace mortise::status
