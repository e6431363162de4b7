#include "budget/admission/admission.hpp"

#include "request/capacity.hpp"
#include "util/hostlist.hpp"
#include "util/strings.hpp"

#include <fmt/format.h>

namespace mortise::budget {
namespace {

using std::chrono::minutes;

class Judge {
public:
    Judge(const Prices& prices, const PricedJob& priced, const BalanceOf& balance_of)
        : prices_(prices), priced_(priced), balance_of_(balance_of),
          max_cost_(*prices.index, priced) {}

    [[nodiscard]] Quote quote() const {
        Quote quote{.verdict = {.admitted = true},
                    .project = priced_.project,
                    .minutes = static_cast<std::uint64_t>(max_cost_.time_limit().count()),
                    .members = priced_.members,
                    .cost = max_cost_.cost(prices_.overtime)};
        for (const auto& [pool, amount] : quote.cost)
            quote.available[pool] = balance(pool).available();
        if (const Pool* pool = short_pool(quote.cost, WhenSpent::refuse)) {
            quote.verdict = {.message = shortage(*pool, quote) + ": " + remedy(quote.minutes)};
        } else if (const Pool* lenient = short_pool(quote.cost, WhenSpent::deprioritize)) {
            quote.verdict.standing.is_spent = true;
            quote.verdict.message = shortage(*lenient, quote) + ": the job waits behind all others";
        }
        return quote;
    }

    [[nodiscard]] const MaxCost& max_cost() const { return max_cost_; }

private:
    [[nodiscard]] Balance balance(const std::string& pool) const {
        return balance_of_({priced_.project, pool});
    }

    [[nodiscard]] const Pool* short_pool(const Cost& cost, WhenSpent kind) const {
        for (const auto& [name, amount] : cost)
            if (const Pool* pool = prices_.index->site().find_pool(name);
                pool->when_spent == kind && amount > balance(name).available())
                return pool;
        return nullptr;
    }

    [[nodiscard]] std::string shortage(const Pool& pool, const Quote& quote) const {
        const std::string time = max_cost_.time_limit() == longest_limit
                                     ? "without a time limit"
                                     : "of " + format_duration(max_cost_.time_limit());
        return describe_shortage(
            pool, priced_.project, quote.cost.at(pool.name),
            fmt::format("{} {}", priced_.members == 1 ? "a job" : counted(priced_.members, "job"),
                        time),
            balance(pool.name));
    }

    [[nodiscard]] std::string remedy(std::uint64_t asked) const {
        const std::uint64_t fitting = last_allowed({1, asked}, [&](std::uint64_t limit) {
            return short_pool(max_cost_.cost(prices_.overtime, minutes(limit)),
                              WhenSpent::refuse) == nullptr;
        });
        return fitting == 0
                   ? "no walltime would fit, so ask for a grant"
                   : fmt::format("a walltime of {} would fit", format_duration(minutes(fitting)));
    }

    const Prices& prices_;
    const PricedJob& priced_;
    const BalanceOf& balance_of_;
    MaxCost max_cost_;
};

bool is_clear(const Verdict& verdict) {
    return verdict.admitted && !verdict.standing.is_spent;
}

} // namespace

Quote quote_for(const Prices& prices, const PricedJob& priced, const BalanceOf& balance_of) {
    const Judge judge(prices, priced, balance_of);
    Quote quote = judge.quote();
    // A spent pool of devices must not stop a job that wants none.
    const std::string avoidable = is_clear(quote.verdict) ? "" : judge.max_cost().avoidable_nodes();
    if (avoidable.empty())
        return quote;
    PricedJob modest = priced;
    add_hosts(modest.request.excluded_nodes, avoidable);
    Quote other = Judge(prices, modest, balance_of).quote();
    other.verdict.excluded_nodes = avoidable;
    return other.verdict.admitted || !quote.verdict.admitted ? other : quote;
}

std::string describe_shortage(const Pool& pool, const std::string& project, Amount needed,
                              std::string_view purpose, const Balance& balance) {
    return fmt::format("project {} needs {} {} of its {} budget for {}, and has {} left{}",
                       printable(project), format_amount(needed), pool.unit, pool.name, purpose,
                       format_amount(std::max<Amount>(balance.available(), 0)),
                       balance.held > 0 ? fmt::format(" beside the {} that its jobs hold",
                                                      format_amount(balance.held))
                                        : "");
}

} // namespace mortise::budget
