#include "simulate/core/outcome.hpp"

#include <nlohmann/json.hpp>

namespace mortise::simulate {
namespace {

using Json = nlohmann::ordered_json;

/// Calls `visit` with the name and the value of each field but the bills.
void for_each_field(auto& outcome, auto visit) {
    visit("setup", outcome.setup);
    visit("hours", outcome.hours);
    visit("device_use", outcome.device_use);
    visit("core_use", outcome.core_use);
    visit("stranded", outcome.stranded);
    visit("stranded_device_hours", outcome.stranded_device_hours);
    for (const auto& [kind, waits] :
         {std::pair(std::string("device"), &outcome.device_wait), {"cpu", &outcome.cpu_wait}}) {
        visit(kind + "_jobs", waits->jobs);
        visit(kind + "_wait_mean", waits->mean);
        visit(kind + "_wait_p95", waits->p95);
        visit(kind + "_wait_max", waits->longest);
    }
    visit("misplaced", outcome.misplaced);
    visit("preempted", outcome.preempted);
    visit("refused", outcome.refused);
    visit("refusals", outcome.refusals);
    visit("device_course", outcome.device_course);
    visit("core_course", outcome.core_course);
}

} // namespace

void to_json(Json& json, const Outcome& outcome) {
    for_each_field(outcome,
                   [&](const std::string& name, const auto& value) { json[name] = value; });
    json["bills"] = Json::array();
    for (const Bill& bill : outcome.bills)
        json["bills"].push_back({{"project", bill.project},
                                 {"pool", bill.pool},
                                 {"unit", bill.unit},
                                 {"amount", bill.amount}});
}

void from_json(const Json& json, Outcome& outcome) {
    for_each_field(outcome,
                   [&](const std::string& name, auto& value) { json.at(name).get_to(value); });
    for (const Json& bill : json.at("bills"))
        outcome.bills.push_back(
            {bill.at("project"), bill.at("pool"), bill.at("unit"), bill.at("amount")});
}

} // namespace mortise::simulate
