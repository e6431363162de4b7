#pragma once

#include "budget/ledger/entries.hpp"
#include "budget/ledger/opening.hpp"
#include "budget/ledger/reckoning.hpp"
#include "budget/ledger/settlement.hpp"
#include "budget/ledger/statement.hpp"
#include "budget_support.hpp"

#include <fmt/ranges.h>

namespace mortise::ledger {

/// The file that names a MariaDB. tests/cluster/test_mariadb.py runs these tests again with one.
inline const char* const server_file = std::getenv("MORTISE_TEST_DATABASE");

inline std::optional<Database> emptied_server() {
    if (server_file == nullptr)
        return std::nullopt;
    Database database(server_named_in(server_file));
    const std::string name = database.location().server->database;
    for (const char* step : {"DROP DATABASE", "CREATE DATABASE", "USE"})
        database.run(fmt::format("{} {}", step, name));
    return database;
}

inline std::vector<std::string> texts_of(const Report& report) {
    std::vector<std::string> texts;
    for (const ReportLine& line : report.lines) {
        std::vector<std::string> cells;
        for (const ReportCell& cell : line)
            cells.push_back(std::holds_alternative<Amount>(cell)
                                ? format_amount(std::get<Amount>(cell))
                                : std::get<std::string>(cell));
        texts.push_back(fmt::format("{}", fmt::join(cells, " ")));
    }
    return texts;
}

class Books : public InFolder {
protected:
    Books() { adopt_tariff(ledger, budgets_site().site(), at("2027-01-01", 0h)); }

    static Signature signed_on(std::string_view date) { return {"root", at(date), "why"}; }

    void grant(double units, std::string_view period = "", bool carry_over = false) {
        add_grants(ledger, {{gpu, {{parse_period(period, "", ""), carry_over}, from_units(units)}}},
                   signed_on("2027-01-01"));
    }

    void share(const std::string& project, double units, std::string_view period = "") {
        const Terms terms{.period = parse_period(period, "", ""), .shared = true};
        add_grants(ledger, {{{project, "gpu"}, {terms, from_units(units)}}},
                   signed_on("2027-01-01"));
    }

    ledger::Run run(Time started, std::chrono::seconds time, std::uint64_t gpus = 1,
                    const std::string& project = "astro") {
        ++last_job;
        return {{last_job, started},
                last_job,
                std::to_string(last_job),
                project,
                "ann",
                "work",
                "normal",
                gpus_on("gpu1", gpus),
                started,
                started + time.count(),
                time,
                0min};
    }

    bool charge(const ledger::Run& one, const Overtime& overtime = {}) {
        return Settlement(ledger, tariffs, overtime).charge(one, one.ended);
    }

    [[nodiscard]] Funds funds(std::string_view date, const std::string& project = "astro") const {
        Reckoning reckoning(ledger, pools, on(date));
        reckoning.update_projects(std::set{project});
        return reckoning.funds().of({project, "gpu"});
    }

    /// "granted used".
    [[nodiscard]] std::string figures(std::string_view date,
                                      const std::string& project = "astro") const {
        const Funds found = funds(date, project);
        return fmt::format("{} {}", format_amount(found.granted), format_amount(found.used));
    }

    [[nodiscard]] std::vector<std::string> lines(const Selection& selection) const {
        return texts_of(statement(ledger, selection, std::nullopt));
    }

    const Budget gpu{"astro", "gpu"};
    const std::vector<Pool> pools = budgets_site().site().pools;
    Ledger ledger = open_ledger(root, emptied_server(), "lab", at("2027-01-01", 0h));
    Tariffs tariffs;
    std::uint32_t last_job = 0;
};

} // namespace mortise::ledger
