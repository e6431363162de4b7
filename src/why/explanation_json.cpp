#include "why/explanation.hpp"

#include <nlohmann/json.hpp>

namespace mortise::why {

nlohmann::ordered_json as_json(const Explanation& explanation) {
    using Json = nlohmann::ordered_json;
    const auto or_null = [](const auto& value) { return value.empty() ? Json() : Json(value); };
    Json obstacles = Json::array();
    for (const Obstacle& obstacle : explanation.obstacles)
        obstacles.push_back({{"cause", obstacle.cause},
                             {"node", or_null(obstacle.node)},
                             {"text", obstacle.text},
                             {"jobs", obstacle.jobs}});
    const Job& job = *explanation.job;
    const auto& remedy = explanation.remedy;
    return {{"job", job.label},
            {"name", job.name},
            {"user", job.user},
            {"state", job.state},
            {"slurm_reason", job.reason},
            {"cause", explanation.cause},
            {"summary", explanation.summary + "."},
            {"needs", or_null(explanation.needs)},
            {"obstacles", obstacles},
            {"remedy", remedy ? Json{{"text", remedy->text},
                                     {"command", or_null(remedy->command)},
                                     {"options", or_null(remedy->options)},
                                     {"warning", or_null(remedy->warning)}}
                              : Json()},
            {"notes", explanation.notes}};
}

} // namespace mortise::why
