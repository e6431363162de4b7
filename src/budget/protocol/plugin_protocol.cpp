#include "budget/protocol/plugin_protocol.hpp"

#include "budget/protocol/json.hpp"
#include "util/json.hpp"

#include <nlohmann/json.hpp>

namespace mortise {

inline void to_json(nlohmann::json& json, const Request& request) {
    json = encode(request);
}

inline void from_json(const nlohmann::json& json, Request& request) {
    request = decode_request(json.get<std::string>());
}

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(RequestEdit, values, named)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Standing, is_spent, fair_share)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(PricedJob, project, qos, request, cpus, minutes, members)

namespace budget {

using Json = nlohmann::json;

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Submission, priced, owner, estimate)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(PricedUpdate, job, commitment, caller, by_operator, project, qos,
                                   minutes, end, cpus, edit)

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Verdict, admitted, message, commitment, standing, excluded_nodes)

PricedJob PricedUpdate::applied_to(PricedJob priced) const {
    priced.request = edit.applied_to(priced.request);
    priced.project = project.value_or(priced.project);
    priced.qos = qos.value_or(priced.qos);
    priced.minutes = minutes.value_or(priced.minutes);
    priced.cpus = cpus > 0 ? cpus : priced.cpus;
    return priced;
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
                                       : question.get<PricedUpdate>();
}

Verdict decode_verdict(std::string_view text) {
    return Json::parse(text);
}

} // namespace budget
} // namespace mortise
