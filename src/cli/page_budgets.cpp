#include "cli/page_budgets.hpp"

#include "cli/reports.hpp"

#include <nlohmann/json.hpp>

namespace mortise::cli {
namespace {

Json timeline_as_json(const ledger::Timeline& timeline) {
    using ledger::format_day;
    Json grants = Json::array();
    for (const auto& [terms, amount] : timeline.grants)
        grants.push_back(
            {{"amount", in_units(amount)},
             {"first", terms.period.has_start() ? Json(format_day(terms.period.first)) : Json()},
             {"last", terms.expiry() < ledger::Period::never_last ? Json(format_day(terms.expiry()))
                                                                  : Json()},
             {"shared", terms.shared}});
    Json days = Json::array();
    for (const ledger::DayFunds& one : timeline.days)
        days.push_back({{"date", format_day(one.day)},
                        {"granted", in_units(one.granted)},
                        {"used", in_units(one.used)},
                        {"passed_up", in_units(one.passed_up)}});
    const auto& ending = timeline.ending;
    return {{"pool", timeline.pool},
            {"today", format_day(timeline.today)},
            {"grants", grants},
            {"days", days},
            {"ending",
             ending ? Json{{"date", format_day(ending->day)}, {"lost", in_units(ending->lost)}}
                    : Json()}};
}

} // namespace

Json overview_as_json(const DaemonClient& daemon, const std::string& project) {
    const budget::Overview overview = daemon.call(budget::OverviewCall{project});
    Json timelines = Json::array();
    std::ranges::transform(overview.timelines, std::back_inserter(timelines), timeline_as_json);
    ledger::Report holds = daemon.call(budget::HoldsCall{{.project = project}});
    std::erase_if(holds.lines,
                  [state = position_of_column(holds, "state")](const ledger::ReportLine& line) {
                      return line[state] != ledger::ReportCell("unfunded");
                  });
    return {{"balances", balances_as_json(daemon.call(budget::BalanceCall{project}))},
            {"above", overview.above},
            {"below", overview.below},
            {"timelines", timelines},
            {"unfunded", statement_as_json(holds)}};
}

} // namespace mortise::cli
