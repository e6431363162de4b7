#include "budget/protocol/plugin_protocol.hpp"

#include "budget/protocol/json.hpp"
#include "util/json.hpp"

#include <nlohmann/json.hpp>

namespace mortise {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Gres, name, type, count)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Request, queues, whole_nodes, min_nodes, max_nodes,
                                   required_nodes, excluded_nodes, constraint, sockets_per_node,
                                   cores_per_socket, threads_per_core, tasks, tasks_per_node,
                                   tasks_per_socket, tasks_per_core, tasks_per_gpu, cpus_per_task,
                                   cpus_per_gpu, min_cpus_per_node, overcommit, all_memory,
                                   memory_per_node, memory_per_cpu, memory_per_gpu, gres_per_job,
                                   gres_per_node, gres_per_socket, gres_per_task)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Standing, is_spent, fair_share)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(PricedJob, project, qos, request, cpus, minutes, members)

namespace budget {

using Json = nlohmann::json;

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Submission, priced, owner, estimate)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(PricedUpdate, job, tokens, caller, by_operator, project, qos,
                                   minutes, end, cpus, request, cleared)

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Verdict, admitted, message, token, standing, excluded_nodes)

PricedJob PricedUpdate::applied_to(PricedJob priced) const {
    if (request != Request{} || !cleared.empty()) {
        const Json unset = Request{};
        const Json wanted = request;
        Json merged = priced.request;
        for (const auto& [field, value] : wanted.items())
            if (value != unset.at(field) || std::ranges::count(cleared, field) > 0)
                merged[field] = value;
        priced.request = merged;
    }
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
