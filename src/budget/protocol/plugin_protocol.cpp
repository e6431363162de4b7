#include "budget/protocol/plugin_protocol.hpp"

#include "request/request_fields.hpp"
#include "util/json.hpp"

#include <nlohmann/json.hpp>

namespace mortise {

inline void to_json(nlohmann::json& json, const Request& request) {
    json = encode(request);
}

inline void from_json(const nlohmann::json& json, Request& request) {
    request = decode_request(json.get<std::string>());
}

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Gres, name, type, count)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Allocation, nodes, cpus, memory, devices)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Standing, is_spent, fair_share)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(PricedJob, project, qos, request, cpus, minutes, members, user)

namespace budget {

using Json = nlohmann::json;

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Submission, priced, owner, above, estimate, begins, component,
                                   is_new)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Launch, job, submitted, project, above, user, queue, qos,
                                   allocation, minutes)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Verdict, admitted, waits, message, commitment, standing,
                                   excluded_nodes)

Verdict verdict_without_daemon(const ShapeIndex& index, const PricedJob& priced) {
    Verdict verdict{.admitted = true, .commitment = "0"};
    for (const auto& [pool, amount] : MaxCost(index, priced).cost({}))
        if (index.site().find_pool(pool)->when_spent == WhenSpent::refuse) {
            verdict.waits = true;
            verdict.message =
                fmt::format("the job waits until mortised has checked its {} budget", pool);
        }
    return verdict;
}

bool can_be_refused(const ShapeIndex& index, const Launch& launch) {
    return std::ranges::any_of(
        sums_of(index.site(), usage_of(index, launch.allocation), launch.queue, launch.qos,
                std::chrono::minutes(launch.minutes)),
        [](const Sum& sum) {
            return sum.pool->when_spent == WhenSpent::refuse && sum.amount() > 0;
        });
}

std::string encode(const Question& question) {
    return dump(std::visit([](const auto& kind) { return Json(kind); }, question));
}

std::string encode(const Verdict& verdict) {
    return dump(Json(verdict));
}

Question decode_question(std::string_view text) {
    const Json question = Json::parse(text);
    return question.contains("priced") ? Question(question.get<Submission>())
                                       : question.get<Launch>();
}

Verdict decode_verdict(std::string_view text) {
    return Json::parse(text);
}

} // namespace budget
} // namespace mortise
