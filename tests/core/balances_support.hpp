#pragma once

#include "budget/admission/balance_lines.hpp"
#include "budget_support.hpp"

namespace mortise::budget {

/// Balances without a ledger, in which the faculty has astro and bio.
class Committing : public testing::Test {
protected:
    using Stage = LiveJob::Stage;
    static constexpr std::uint32_t ann = 1000;

    Committing() {
        auto tree = std::make_shared<ledger::Tree>();
        for (const char* project : {"astro", "bio"})
            tree->add(project, {}, "faculty");
        funds.tree = tree;
        settle({started - 100});
        list({});
    }

    void settle(const Settled& settled) {
        balances.set_funds(std::make_shared<ledger::AllFunds>(funds), settled);
    }

    void set(const ledger::Budget& budget, const ledger::Funds& own) {
        funds.by_budget[budget] = std::make_shared<ledger::Funds>(own);
        balances.set_funds(std::make_shared<ledger::AllFunds>(funds));
    }

    /// The faculty's grants are shared.
    void fund(const std::string& pool, double granted, double used = 0,
              const std::string& project = "astro") {
        const bool shares = project == "faculty";
        set({project, pool}, {.granted = from_units(granted),
                              .used = from_units(used),
                              .left = {{{.shared = shares}, from_units(granted - used)}},
                              .shares = shares,
                              .members = {{"ann", {.recent_use = used}}}});
    }

    void set_member(const std::string& user, const ledger::Member& member) {
        ledger::Funds own = funds.of({"astro", "gpu"});
        own.members[user] = member;
        set({"astro", "gpu"}, own);
    }

    static PricedJob priced(const char* device, std::uint64_t minutes,
                            const std::string& project = "astro", const std::string& user = "ann") {
        PricedJob wanted{project, "normal", {.queues = "work"}, 0, minutes, 1, user};
        if (device != nullptr)
            wanted.request.gres_per_node = {{device}};
        return wanted;
    }

    [[nodiscard]] LiveJob job(std::uint32_t id, const PricedJob& wanted,
                              Stage stage = Stage::waiting,
                              const std::string& commitment = "0") const {
        LiveJob live{stage, {{id, started}, id, std::to_string(id)}, wanted, {}, {commitment}};
        if (stage != Stage::waiting)
            live.run = {{id, started},
                        id,
                        std::to_string(id),
                        wanted.project,
                        "ann",
                        "work",
                        "normal",
                        gpus_on("gpu1", 1),
                        started,
                        stage == Stage::ended ? started + 1800 : 0,
                        30min,
                        std::chrono::minutes(wanted.minutes)};
        return live;
    }

    [[nodiscard]] LiveJob unfunded(std::uint32_t id, const PricedJob& wanted) const {
        LiveJob live = job(id, wanted);
        live.funding.unfunded_at = 0;
        live.held_by = HeldBy::administrator;
        return live;
    }

    void list(std::vector<LiveJob> jobs, std::chrono::seconds later = 1s) {
        moment += later;
        listed = std::make_shared<Commitments>(make_commitments(
            prices, std::move(jobs), ledger::now(), balances.settled_until(), {listed.get()}));
        balances.set_commitments(listed, moment);
    }

    /// Through the wire's encoding, as the plugin asks.
    Verdict ask(const Question& question) {
        return decode_verdict(encode(balances.decide(decode_question(encode(question)), moment)));
    }
    Verdict submit(const PricedJob& wanted) { return ask(Submission{wanted, ann}); }

    [[nodiscard]] BalanceLine line(const std::string& pool,
                                   const std::string& project = "astro") const {
        return balance_line(balances.position(), project, *prices.index->site().find_pool(pool));
    }
    [[nodiscard]] double held(const std::string& pool) const {
        return in_units(line(pool).balance.held);
    }

    const ledger::Time started = ledger::now() - 1800;
    Prices prices{std::make_shared<ShapeIndex>(budgets_site())};
    ledger::AllFunds funds{ledger::day_of(ledger::now())};
    Balances balances;
    Balances::Moment moment;
    std::shared_ptr<const Commitments> listed;
};

} // namespace mortise::budget
