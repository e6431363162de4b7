// What budgets can still pay for, as jobs take their parts. A job draws on its project's own
// grants first, and then on the shared ones above, the nearest first.
#pragma once

#include "budget/ledger/reckoning.hpp"

namespace mortise::budget {

struct Payer {
    ledger::Budget budget;
    std::string user;

    auto operator<=>(const Payer&) const = default;
};

using Totals = std::map<Payer, Amount>;

void add_to(Totals& totals, const std::string& project, const std::string& user, const Cost& cost,
            std::uint64_t times = 1);

class Headroom {
public:
    /// By the grants in force on `day`, which may be in the future.
    explicit Headroom(
        std::shared_ptr<const ledger::AllFunds> funds = std::make_shared<const ledger::AllFunds>(),
        std::optional<ledger::Day> day = std::nullopt);

    [[nodiscard]] const ledger::AllFunds& funds() const { return *funds_; }
    [[nodiscard]] ledger::Day day() const { return day_; }
    /// As if no job had taken anything.
    [[nodiscard]] Headroom untouched(std::optional<ledger::Day> day = std::nullopt) const {
        return Headroom(funds_, day);
    }

    /// The lesser of the next two. Each is below zero where more has been taken than there was.
    [[nodiscard]] Amount of(const Payer& payer) const;
    [[nodiscard]] Amount of_budget(const ledger::Budget& budget) const;
    [[nodiscard]] std::optional<Amount> of_cap(const Payer& payer) const;
    /// Without what is shared from above.
    [[nodiscard]] Amount of_own_grants(const ledger::Budget& budget) const;
    /// What the jobs of the accounts below have taken.
    [[nodiscard]] Amount lent_by(const ledger::Budget& budget) const;

    void take(const Payer& payer, Amount amount);
    void take(const Totals& totals);

private:
    struct Left {
        Amount own = 0;
        Amount shared = 0;
        Amount lent = 0;
    };

    [[nodiscard]] Left left_of(const ledger::Budget& budget) const;

    std::shared_ptr<const ledger::AllFunds> funds_;
    ledger::Day day_;
    std::map<ledger::Budget, Left> left_; ///< only of those from which something was taken
    Totals taken_from_caps_;
};

} // namespace mortise::budget
