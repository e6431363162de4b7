#include "cli/budget_commands.hpp"
#include "cli/reports.hpp"
#include "cli/table.hpp"
#include "os/posix.hpp"
#include "util/error.hpp"
#include "util/json.hpp"
#include "util/strings.hpp"

#include <nlohmann/json.hpp>

#include <cmath>

namespace mortise::cli {
namespace {

using budget::Balance;
using budget::BalanceLine;

constexpr std::size_t bar_width = 10;

std::string day_or_nothing(const std::optional<ledger::Day>& day) {
    return day ? ledger::format_day(*day) : "";
}

/// "###++.....": used, held and available.
std::string bar(const Balance& balance) {
    const Amount whole = std::max(balance.granted, balance.used + balance.held + balance.available);
    const auto cells = [&](Amount amount) {
        const double part = amount <= 0 ? 0 : std::min(1.0, in_units(amount) / in_units(whole));
        return static_cast<std::size_t>(std::ceil(part * bar_width - 1e-9));
    };
    std::string text(cells(balance.used), '#');
    text.resize(cells(balance.used + balance.held), '+');
    text.resize(bar_width, whole > 0 ? '.' : ' ');
    return "[" + text + "]";
}

Cell figure(Amount amount, Tone tone = Tone::plain) {
    return {format_amount(amount, std::abs(amount) < 1000 * one_unit ? 3 : 0), tone, true};
}

Row row_of(const std::string& name, const BalanceLine& line, const Balance& balance) {
    const Tone tone = balance.available > 0 ? Tone::free : Tone::fault;
    return {{name},
            {line.budget.pool},
            figure(balance.granted),
            figure(balance.used),
            figure(balance.held),
            figure(balance.available, tone),
            {line.unit},
            {bar(balance), tone}};
}

void add_rows(const BalanceLine& line, std::vector<Row>& rows) {
    const Balance& balance = line.balance;
    const bool is_spent = balance.used >= balance.granted && balance.used > 0 && line.shared <= 0;
    Row& own = rows.emplace_back(row_of(line.budget.project, line, balance));
    own.insert(own.end(),
               {figure(line.burn_rate), {is_spent ? "spent" : day_or_nothing(line.runs_out)}});
    const std::size_t width = own.size();
    for (const auto& [user, cap] : line.caps)
        rows.emplace_back(row_of("  cap of " + user, line, cap)).resize(width);
    if (line.with_below)
        rows.emplace_back(row_of("  with those below", line, *line.with_below)).resize(width);
}

Json figures_of(const Balance& balance) {
    return {{"granted", in_units(balance.granted)},
            {"used", in_units(balance.used)},
            {"held", in_units(balance.held)},
            {"available", in_units(balance.available)}};
}

Json json_of(const BalanceLine& line) {
    Json object{{"project", line.budget.project}, {"pool", line.budget.pool}};
    object.update(figures_of(line.balance));
    Json caps = Json::object();
    for (const auto& [user, cap] : line.caps)
        caps[user] = figures_of(cap);
    object.update({{"unit", line.unit},
                   {"burn_rate", in_units(line.burn_rate)},
                   {"runs_out", text_or_null(day_or_nothing(line.runs_out))},
                   {"expires", text_or_null(day_or_nothing(line.expires))},
                   {"shared", in_units(line.shared)},
                   {"wanted", in_units(line.wanted)},
                   {"caps", caps},
                   {"with_below", line.with_below ? figures_of(*line.with_below) : Json()}});
    return object;
}

/// Version 1 of what Open OnDemand's balance warnings read, which has one unit for the whole file.
void write_for_ondemand(const DaemonClient& daemon, const BudgetOptions& options) {
    const std::string pool = lower_case(trim(options.pool));
    if (daemon.unit_of(pool).empty())
        throw Error("there is no pool {}: see `mortise balance` for the site's",
                    quote(options.pool));
    const ledger::Report entries = daemon.call(
        budget::StatementCall{{.by = "entry", .project = options.project, .pool = pool}});
    const std::size_t project_column = position_of_column(entries, "project");
    std::set<std::string> ever_granted; // or all who never use the pool would be warned
    for (const ledger::ReportLine& entry : entries.lines)
        ever_granted.insert(std::get<std::string>(entry.at(project_column)));
    std::map<std::string, Amount> available;
    for (const BalanceLine& line : daemon.call(budget::BalanceCall{options.project}))
        if (line.budget.pool == pool && (ever_granted.contains(line.budget.project) ||
                                         line.balance.available != 0 || line.balance.used > 0))
            available[line.budget.project] = line.balance.available;
    Json balances = Json::array();
    for (const auto& [project, users] : daemon.call(budget::MembersCall{options.project}))
        for (const std::string& user :
             available.contains(project) ? users : std::set<std::string>{})
            balances.push_back({{"user", user},
                                {"project", project},
                                {"value", available.at(project) / one_unit}});
    write_file(options.file,
               dump(Json{{"version", 1},
                         {"timestamp", ledger::now()},
                         {"config", {{"unit", daemon.unit_of(pool)}, {"project_type", "project"}}},
                         {"balances", balances}},
                    2) +
                   "\n");
}

} // namespace

Json balances_as_json(const std::vector<BalanceLine>& lines) {
    Json list = Json::array();
    std::ranges::transform(lines, std::back_inserter(list), json_of);
    return list;
}

void balance_command(const BudgetOptions& options) {
    const DaemonClient daemon;
    if (!options.file.empty()) {
        write_for_ondemand(daemon, options);
        return;
    }
    const auto lines = daemon.call(budget::BalanceCall{options.project, period_of(options)});
    if (options.json) {
        print_json(balances_as_json(lines));
    } else if (lines.empty()) {
        fmt::print(stderr, "mortise: no project of yours has a budget: an operator gives one with "
                           "`mortise grant`\n");
    } else {
        std::vector<Row> rows{heading({"PROJECT", "POOL", "GRANTED", "USED", "HELD", "AVAILABLE",
                                       "UNIT", "", "A DAY", "RUNS OUT"})};
        for (const BalanceLine& line : lines)
            add_rows(line, rows);
        print_table(rows, {"", "A DAY", "UNIT"});
    }
}

} // namespace mortise::cli
