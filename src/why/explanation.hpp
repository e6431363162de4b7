// Why a job waits, or how it ended.
#pragma once

#include "status/cluster_state.hpp"
#include "status/limits.hpp"

#include <nlohmann/json_fwd.hpp>

#include <functional>

namespace mortise::why {

using namespace status;

struct Obstacle {
    std::string cause; ///< one of the words in docs/why.md
    std::string node;  ///< empty if it is about none
    std::string text;
    std::vector<std::string> jobs; ///< the labels of those that it names
};

/// With a `command`, the job can be changed as it waits. With `options`, it must be submitted anew.
struct Remedy {
    std::string text;
    std::string command;
    std::vector<std::string> options;
    std::string warning; ///< how it could harm the job; empty if it cannot
};

struct Explanation {
    const Job* job = nullptr;
    std::string cause;
    std::string summary;
    std::string needs; ///< empty unless it waits
    std::vector<Obstacle> obstacles;
    std::optional<Remedy> remedy;
    std::vector<std::string> notes; ///< among them, what cannot be told
};

/// What is asked only when it matters. Each throws if it cannot find out.
struct Sources {
    /// A phrase for each of the job's pools that is overdrawn.
    std::function<std::vector<std::string>(const Job& job)> overdrafts;
    std::function<Limits(const std::string& user)> limits;
};

Explanation explain(const ClusterState& cluster, const Job& job, const Sources& sources);

nlohmann::ordered_json as_json(const Explanation& explanation);

} // namespace mortise::why
