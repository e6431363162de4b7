#include "simulate/core/report.hpp"

#include "util/strings.hpp"

#include <cmath>

namespace mortise::simulate {
namespace {

std::vector<std::string> headings(const char* first, std::span<const Outcome> outcomes) {
    std::vector<std::string> row{first};
    std::ranges::transform(outcomes, std::back_inserter(row), &Outcome::setup);
    return row;
}

} // namespace

Grid figures_of(std::span<const Outcome> outcomes) {
    Grid grid{headings("", outcomes)};
    const auto add = [&](const std::string& name, auto text_of) {
        std::ranges::transform(outcomes, std::back_inserter(grid.emplace_back(1, name)), text_of);
    };
    const auto add_figure = [&](const char* name, double Outcome::*figure) {
        add(name, [&](const Outcome& one) { return fmt::format("{:.1f}", one.*figure); });
    };
    const auto add_count = [&](const char* name, std::uint64_t Outcome::*count) {
        add(name, [&](const Outcome& one) { return std::to_string(one.*count); });
    };
    add_figure("Device time used, %", &Outcome::device_use);
    add_figure("Core time used, %", &Outcome::core_use);
    add_figure("Stranded device-hours", &Outcome::stranded_device_hours);
    for (const auto& [kind, waits] :
         {std::pair("device", &Outcome::device_wait), {"CPU", &Outcome::cpu_wait}})
        for (const auto& [name, figure] : {std::pair("mean", &Waits::mean),
                                           {"95th percentile", &Waits::p95},
                                           {"longest", &Waits::longest}})
            add(fmt::format("Wait of {} jobs, {}", kind, name),
                [of_kind = waits, figure = figure](const Outcome& one) {
                    const Waits& own = one.*of_kind;
                    return own.jobs == 0
                               ? "-"
                               : format_duration(std::chrono::seconds(std::llround(own.*figure)));
                });
    add_count("Misplaced jobs", &Outcome::misplaced);
    add_count("Refused jobs", &Outcome::refused);
    if (std::ranges::any_of(outcomes, [](const Outcome& one) { return one.preempted > 0; }))
        add_count("Preempted runs", &Outcome::preempted);
    return grid;
}

Grid bills_of(std::span<const Outcome> outcomes) {
    std::map<std::string, std::vector<std::string>> rows;
    for (std::size_t column = 0; column < outcomes.size(); ++column)
        for (const Bill& bill : outcomes[column].bills) {
            const std::string name = fmt::format(
                "{}, {}", bill.project.empty() ? "no project" : printable(bill.project), bill.unit);
            auto& row = rows.try_emplace(name + bill.pool, outcomes.size() + 1, "0").first->second;
            row.front() = name;
            row[column + 1] = fmt::format("{:.1f}", bill.amount);
        }
    Grid grid{headings("Would have paid", outcomes)};
    for (auto& [key, row] : rows)
        grid.push_back(std::move(row));
    return grid;
}

} // namespace mortise::simulate
