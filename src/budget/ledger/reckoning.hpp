// The funds of all budgets on one day. Use that a budget's own grants do not pay for goes to the
// nearest account above that had a shared grant then.
#pragma once

#include "budget/ledger/ledger.hpp"

namespace mortise::ledger {

struct AllFunds {
    Day today;
    std::shared_ptr<const Tree> tree = std::make_shared<const Tree>();
    std::map<Budget, std::shared_ptr<const Funds>> by_budget;

    /// Empty for a budget without entries.
    [[nodiscard]] const Funds& of(const Budget& budget) const;
    /// The budgets above that share a grant, now or later, the nearest first.
    [[nodiscard]] std::vector<Budget> sharers_above(const Budget& budget) const;
};

class Reckoning {
public:
    /// It passes over the use after `last_counted`, and the pools that are not among `pools`.
    Reckoning(const Ledger& ledger, std::vector<Pool> pools, Day today,
              Day last_counted = Period::never_last);

    /// Works out those budgets, and the others on which they bear.
    void update(const std::set<Budget>& touched);
    /// The budgets of the projects, with all that share a grant with one of them; or else all.
    void update_projects(const std::optional<std::set<std::string>>& projects);

    /// For accounts that are new, and so bear on no budget yet.
    void read_tree() { funds_.tree = std::make_shared<const Tree>(ledger_->tree()); }

    [[nodiscard]] const AllFunds& funds() const { return funds_; }
    /// Of a budget that has been worked out. `use` gets its own, and what came from below.
    [[nodiscard]] Course course_of(const Budget& budget, std::vector<DailyUse>& use,
                                   const std::optional<Period>& traced = {}) const;

private:
    /// By payer, day, and day of the runs' start.
    using Flows = std::map<std::tuple<std::string, Day, Day>, Amount>;

    /// Returns the budgets above whose part has changed.
    std::set<Budget> work_out(const Budget& budget, const Pool& pool);
    /// Empty if there is none.
    [[nodiscard]] std::string payer_above(const Budget& budget, const DailyUse& use) const;
    /// The first day of the oldest grant in force, or of the oldest shared one.
    [[nodiscard]] Day start_of_grants(const Budget& budget, bool only_shared) const;
    void add_members(const Budget& budget, const Pool& pool, Funds& funds) const;

    const Ledger* ledger_;
    std::vector<Pool> pools_;
    Day last_counted_;
    AllFunds funds_;
    std::map<Budget, std::vector<Allowance>> allowances_;
    std::map<Budget, Flows> passed_up_;
    std::map<Budget, std::map<std::pair<Day, Day>, Amount>> from_below_;
};

} // namespace mortise::ledger
