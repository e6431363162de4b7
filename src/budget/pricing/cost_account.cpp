#include "budget/pricing/cost_account.hpp"

#include "util/strings.hpp"
#include "util/units.hpp"

#include <algorithm>

namespace mortise {
namespace {

std::string figure(double value) {
    return format_amount(from_units(value));
}

std::string so_many(double value, std::string_view noun) {
    return fmt::format("{} {}{}", figure(value), noun, value == 1 ? "" : "s");
}

std::string spelled_out(const Sum& sum) {
    const std::string rate = sum.rate == 1 ? "" : " x a rate of " + figure(sum.rate);
    if (*sum.formula == Pool{}.charge)
        return fmt::format("{} x {}{}", so_many(sum.quantities.count, sum.counted),
                           so_many(sum.quantities.hours, "hour"), rate);
    std::vector<std::string> values;
    for (const auto& [name, value] : sum.formula->inputs(sum.quantities))
        values.push_back(fmt::format("{} = {}", name, figure(value)));
    return fmt::format("{} ({}){}", sum.formula->text(), joined(values, ", "), rate);
}

PricedJob with_type(PricedJob priced, const Gres& type) {
    Request& request = priced.request;
    for (auto* list : {&request.gres_per_job, &request.gres_per_node, &request.gres_per_socket,
                       &request.gres_per_task})
        for (Gres& gres : *list)
            if (gres.name == type.name && gres.type.empty())
                gres.type = type.type;
    return priced;
}

class Accountant {
public:
    Accountant(const ShapeIndex& index, const Overtime& overtime, const PricedJob& priced,
               const std::string& pool)
        : index_(index), overtime_(overtime), priced_(priced), pool_(pool), most_(index, priced) {
        for (const MaxCost::Outcome& outcome : most_.outcomes())
            for (const Sum& sum : sums_of(index.site(), outcome.usage, outcome.queue, priced.qos,
                                          overtime.added_to(most_.time_limit(), outcome.queue)))
                if (sum.pool->name == pool &&
                    (dearest_ == nullptr || sum.amount() > sum_.amount())) {
                    dearest_ = &outcome;
                    sum_ = sum;
                }
    }

    CostAccount account() {
        if (dearest_ == nullptr)
            return {};
        account_.sum = spelled_out(sum_);
        explain_share();
        explain_nodes();
        explain_types();
        explain_time();
        return account_;
    }

private:
    /// True if the change lowers the cost.
    bool offer(const std::string& change, const PricedJob& other) {
        Cost cost = MaxCost(index_, other).cost(overtime_);
        if (cost[pool_] < sum_.amount())
            account_.savings.push_back(
                fmt::format("{} would lower it to {}", change, format_amount(cost[pool_])));
        return cost[pool_] < sum_.amount();
    }

    void explain_share() {
        const Share share = index_.site().share_in(dearest_->queue);
        if (share == Share::nodes || !priced_.request.whole_nodes.empty())
            account_.reasons.emplace_back("it takes whole nodes, with all their cores and devices");
        else if (share == Share::blocks)
            account_.reasons.push_back(
                fmt::format("it takes {} of a node, with all cores and devices there",
                            priced_.request.blocks > 0 ? counted(priced_.request.blocks, "block")
                                                       : "the blocks"));
    }

    void explain_nodes() {
        const auto nodes = static_cast<std::uint64_t>(dearest_->usage.quantities.nodes);
        if (nodes == 1)
            return;
        // A plan for blocks has set its nodes, which its user may have left open.
        const bool is_planned = priced_.request.blocks > 0;
        PricedJob compact = priced_;
        compact.request.min_nodes = compact.request.max_nodes = dearest_->nodes.least;
        if (offer(fmt::format("-N{}", dearest_->nodes.least), compact))
            account_.reasons.push_back(fmt::format("Slurm may spread it over {} nodes", nodes));
        else if (is_planned)
            account_.reasons.push_back(fmt::format("it runs on {} nodes", nodes));
    }

    void explain_types() {
        const Rates& rates = sum_.pool->type_rates;
        const auto rate = [&](const Gres& gres) { return rate_of(rates, gres.type); };
        if (const auto& types = dearest_->usage.types; !types.empty() && !rates.empty()) {
            const Gres& cheapest = *std::ranges::min_element(types, {}, rate);
            if (offer("naming the type " + cheapest.type, with_type(priced_, cheapest)))
                account_.reasons.emplace_back("it could get the dearest type of device");
        }
    }

    void explain_time() {
        if (priced_.minutes == 0 && most_.time_limit() == longest_limit)
            account_.reasons.emplace_back("without -t it could run for a year");
        else if (priced_.minutes == 0)
            account_.reasons.emplace_back("without -t it gets its queue's time limit");
        if (const auto limit = most_.time_limit();
            overtime_.added_to(limit, dearest_->queue) > limit)
            account_.reasons.push_back(fmt::format("Slurm lets it overrun by {}",
                                                   format_duration(overtime_.of(dearest_->queue))));
    }

    const ShapeIndex& index_;
    const Overtime& overtime_;
    const PricedJob& priced_;
    const std::string& pool_;
    MaxCost most_;
    const MaxCost::Outcome* dearest_ = nullptr;
    Sum sum_;
    CostAccount account_;
};

} // namespace

std::string CostAccount::text() const {
    return fmt::format("{}{}{}{}{}", sum, reasons.empty() ? "" : ", as ", joined(reasons, ", and "),
                       savings.empty() ? "" : "; ", joined(savings, "; "));
}

CostAccount account_for(const ShapeIndex& index, const Overtime& overtime, const PricedJob& priced,
                        const std::string& pool) {
    return Accountant(index, overtime, priced, pool).account();
}

} // namespace mortise
