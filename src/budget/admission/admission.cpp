#include "budget/admission/admission.hpp"

#include "budget/admission/notices.hpp"
#include "budget/pricing/cost_account.hpp"
#include "request/capacity.hpp"
#include "util/hostlist.hpp"
#include "util/strings.hpp"

#include <fmt/format.h>

namespace mortise::budget {
namespace {

using std::chrono::minutes;

/// The better, the lower.
enum class Prospect { clear, spent, waits, refused };

class Judge {
public:
    Judge(const Prices& prices, const PricedJob& priced, const Rooms& rooms, const Headroom& whole,
          const Cost& earlier)
        : prices_(prices), priced_(priced), rooms_(rooms), whole_(whole), earlier_(earlier),
          max_cost_(*prices.index, priced), each_(max_cost_.cost(prices.overtime)) {}

    [[nodiscard]] const MaxCost& max_cost() const { return max_cost_; }

    [[nodiscard]] Prospect prospect() const {
        if (hopeless_pool(each_) != nullptr)
            return Prospect::refused;
        if (short_pool(WhenSpent::refuse, rooms_.behind_line) != nullptr)
            return Prospect::waits;
        return short_pool(WhenSpent::deprioritize, rooms_.committed) != nullptr ? Prospect::spent
                                                                                : Prospect::clear;
    }

    [[nodiscard]] Quote quote() const {
        Quote quote{.priced = priced_,
                    .minutes = static_cast<std::uint64_t>(max_cost_.time_limit().count()),
                    .each = each_};
        for (const auto& [pool, amount] : each_)
            quote.available[pool] = rooms_.committed.of(payer(pool));
        Verdict& verdict = quote.verdict;
        if (const Pool* pool = hopeless_pool(each_)) {
            verdict.message = refusal(*pool, quote.minutes);
            return quote;
        }
        verdict.admitted = true;
        std::vector<std::string> remarks;
        if (const Pool* pool = short_pool(WhenSpent::refuse, rooms_.behind_line)) {
            verdict.waits = true;
            remarks.push_back(shortage(*pool, priced_.members, rooms_.behind_line) +
                              (priced_.members == 1 ? ": the job waits for funds"
                                                    : ": each starts once it is paid for"));
        }
        if (const Pool* pool = short_pool(WhenSpent::deprioritize, rooms_.committed)) {
            verdict.standing.is_spent = true;
            remarks.push_back(shortage(*pool, priced_.members, rooms_.committed) +
                              ": the job waits behind all others");
        }
        add_notices(remarks);
        verdict.message = joined(remarks, "; ");
        return quote;
    }

private:
    [[nodiscard]] Payer payer(const std::string& pool) const {
        return {{priced_.project, pool}, priced_.user};
    }

    [[nodiscard]] Amount with_earlier(const std::string& pool, Amount amount) const {
        const auto before = earlier_.find(pool);
        return before == earlier_.end() ? amount : capped_sum(amount, before->second);
    }

    /// One that could not pay for a single member, even with no other job.
    [[nodiscard]] const Pool* hopeless_pool(const Cost& cost) const {
        for (const auto& [pool, amount] : cost)
            if (prices_.refuses(pool) && with_earlier(pool, amount) > whole_.of(payer(pool)))
                return prices_.index->site().find_pool(pool);
        return nullptr;
    }

    [[nodiscard]] const Pool* short_pool(WhenSpent kind, const Headroom& room) const {
        for (const auto& [name, amount] : each_)
            if (const Pool* pool = prices_.index->site().find_pool(name);
                pool->when_spent == kind &&
                capped_product(amount, priced_.members) > room.of(payer(name)))
                return pool;
        return nullptr;
    }

    [[nodiscard]] std::string purpose(std::uint64_t members) const {
        return fmt::format("{} {}", members == 1 ? "a job" : counted(members, "job"),
                           max_cost_.time_limit() == longest_limit
                               ? "without a time limit"
                               : "of " + format_duration(max_cost_.time_limit()));
    }

    [[nodiscard]] std::string shortage(const Pool& pool, std::uint64_t members,
                                       const Headroom& room) const {
        return describe_shortage(pool, payer(pool.name),
                                 capped_product(each_.at(pool.name), members), purpose(members),
                                 room);
    }

    [[nodiscard]] std::string refusal(const Pool& pool, std::uint64_t asked) const {
        const std::uint64_t fitting = last_allowed({1, asked}, [&](std::uint64_t limit) {
            return hopeless_pool(max_cost_.cost(prices_.overtime, minutes(limit))) == nullptr;
        });
        return fmt::format(
            "{}: {}. It is counted as {}{}",
            describe_shortage(pool, payer(pool.name), with_earlier(pool.name, each_.at(pool.name)),
                              purpose(1), whole_),
            fitting == 0
                ? "no walltime would fit, so ask for a grant"
                : fmt::format("a walltime of {} would fit", format_duration(minutes(fitting))),
            earlier_.contains(pool.name)
                ? format_amount(earlier_.at(pool.name)) + " for its other components and "
                : "",
            account_for(*prices_.index, prices_.overtime, priced_, pool.name).text());
    }

    void add_notices(std::vector<std::string>& remarks) const {
        const ledger::AllFunds& funds = whole_.funds();
        for (const auto& [name, amount] : each_) {
            const Pool& pool = *prices_.index->site().find_pool(name);
            if (pool.warn_at.empty() && pool.warn_days == 0)
                continue;
            std::vector<ledger::Budget> budgets = funds.sharers_above(payer(name).budget);
            budgets.insert(budgets.begin(), payer(name).budget);
            for (const ledger::Budget& budget : budgets)
                for (Notice& notice :
                     notices_for(pool, budget.project, funds.of(budget), funds.today))
                    remarks.push_back(std::move(notice.text));
        }
    }

    const Prices& prices_;
    const PricedJob& priced_;
    const Rooms& rooms_;
    const Headroom& whole_;
    const Cost& earlier_;
    MaxCost max_cost_;
    Cost each_;
};

} // namespace

Quote quote_for(const Prices& prices, const Submission& submission, const Rooms& rooms,
                const Cost& earlier) {
    const Headroom whole = rooms.committed.untouched(
        submission.begins > 0 ? std::optional(ledger::day_of(submission.begins)) : std::nullopt);
    const Judge judge(prices, submission.priced, rooms, whole, earlier);
    // A spent pool of devices must not stop a job that wants none.
    const std::string avoidable = judge.prospect() == Prospect::clear || !submission.is_new
                                      ? ""
                                      : judge.max_cost().avoidable_nodes();
    if (avoidable.empty())
        return judge.quote();
    PricedJob modest = submission.priced;
    add_hosts(modest.request.excluded_nodes, avoidable);
    const Judge other(prices, modest, rooms, whole, earlier);
    if (other.prospect() > judge.prospect())
        return judge.quote();
    Quote quote = other.quote();
    quote.verdict.excluded_nodes = avoidable;
    return quote;
}

std::string describe_shortage(const Pool& pool, const Payer& payer, Amount needed,
                              std::string_view purpose, const Headroom& room) {
    const Amount left = std::max<Amount>(room.of(payer), 0);
    const Amount taken = room.untouched().of(payer) - left;
    const bool is_capped = room.of_cap(payer) == room.of(payer);
    return fmt::format(
        "project {} needs {} {} of its {} budget for {}, and {} {} left{}{}",
        printable(payer.budget.project), format_amount(needed), pool.unit, pool.name, purpose,
        is_capped ? "the cap of " + printable(payer.user) + " has" : "has", format_amount(left),
        room.day() > room.funds().today ? " on " + ledger::format_day(room.day()) : "",
        taken > 0 && room.day() == room.funds().today
            ? fmt::format(" beside the {} that other jobs hold or wait for", format_amount(taken))
            : "");
}

} // namespace mortise::budget
