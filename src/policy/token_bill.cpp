#include "policy/token_bill.hpp"

#include "policy/arithmetic.hpp"
#include "policy/reach.hpp"

#include <algorithm>

namespace mortise {
namespace {

/// Memory is left out of the bound, so that Slurm can never place more than was priced.
Span tasks_to_price(const Appetite& appetite, const Hardware& hardware, std::uint64_t share) {
    const Span tasks = appetite.tasks_on_node();
    return {tasks.least, last_allowed(tasks, [&](std::uint64_t count) {
                return appetite.finds_devices(hardware, {count, share}) &&
                       (count == tasks.least ||
                        appetite.use(hardware, {count, share}).cores <= hardware.cores());
            })};
}

/// The portions among which are the dearest, and the dearest for each task. Rounding to whole cores
/// and GPUs repeats, so one round of it at either end is enough.
std::vector<Portion> telling_portions(const Appetite& appetite, const Hardware& hardware) {
    const std::uint64_t round = hardware.threads_per_core * (1 + appetite.request().tasks_per_gpu);
    const Span shares = appetite.share_on(hardware);
    std::vector<Portion> portions;
    for (std::uint64_t share = shares.least; share <= shares.most; ++share) {
        const Span tasks = tasks_to_price(appetite, hardware, share);
        for (std::uint64_t count = tasks.least; count <= tasks.most; ++count) {
            if (count == tasks.least + round)
                count = std::max(count, tasks.most - round + 1);
            portions.push_back({count, share});
        }
    }
    return portions;
}

std::uint64_t price_alone(Meter meter, const Appetite& appetite, const Shape& shape) {
    std::uint64_t rate = 1;
    const Span shares = appetite.share_on(shape.hardware);
    for (std::uint64_t share = shares.least; share <= shares.most; ++share) {
        const Span tasks = tasks_to_price(appetite, shape.hardware, share);
        const std::uint64_t harmless = last_allowed(tasks, [&](std::uint64_t count) {
            return excess(meter, shape, appetite.use(shape.hardware, {count, share})) <=
                   spare(meter, shape);
        });
        if (harmless < tasks.most)
            rate = std::max(rate,
                            token_supply(meter, shape) / std::max(harmless + 1, tasks.least) + 1);
    }
    return rate;
}

} // namespace

std::uint64_t TokenBill::Price::of(Portion portion) const {
    return times(tokens, for_each_task ? portion.tasks : 1);
}

TokenBill::TokenBill(const Appetite& appetite, const Candidates& candidates,
                     const Currency& currency, Terms terms)
    : terms_(terms) {
    for (const unsigned threads : currency.classes()) {
        std::vector<const Shape*> shapes;
        for (const Candidate& candidate : candidates.shapes)
            if (candidate.shape->keep && candidate.shape->hardware.threads_per_core == threads)
                shapes.push_back(candidate.shape);
        for (const Meter meter : currency.meters()) {
            Price price{meter, threads, 0, terms == Terms::alone};
            if (terms != Terms::alone)
                price_shared(price, appetite, shapes);
            else
                for (const Shape* shape : shapes)
                    price.tokens = std::max(price.tokens, price_alone(meter, appetite, *shape));
            if (price.tokens > 0)
                prices_.push_back(price);
        }
    }
}

void TokenBill::price_shared(Price& price, const Appetite& appetite,
                             const std::vector<const Shape*>& shapes) {
    const std::uint64_t unit = tokens_per_unit(price.meter);
    std::uint64_t dearest = 0;
    std::uint64_t dearest_of_fewest = 0;
    std::uint64_t dearest_task = 0;
    Portion largest{0, 0};
    std::uint64_t cost_of_largest = 0;
    for (const Shape* shape : shapes)
        for (const Portion portion : telling_portions(appetite, shape->hardware)) {
            const Use use = appetite.use(shape->hardware, portion);
            const std::uint64_t cost = times(excess(price.meter, *shape, use), unit);
            if (portion.tasks > largest.tasks ||
                (portion.tasks == largest.tasks && portion.share > largest.share)) {
                largest = portion;
                cost_of_largest = cost;
            }
            if (use.devices >= shape->hardware.devices())
                continue; // it leaves no device to strand
            dearest = std::max(dearest, cost);
            dearest_task = std::max(dearest_task, divide_up(cost, portion.tasks));
            if (portion.tasks == appetite.tasks_on_node().least)
                dearest_of_fewest = std::max(dearest_of_fewest, cost);
        }
    price.for_each_task = terms_ == Terms::shared && dearest > dearest_of_fewest;
    price.tokens = price.for_each_task ? dearest_task : dearest;
    exact_ = exact_ && beyond(price.of(largest), cost_of_largest) < std::max(unit, largest.tasks);
}

bool TokenBill::allows(const Shape& shape, Portion portion) const {
    return !shape.keep || std::ranges::all_of(prices_, [&](const Price& price) {
        return price.threads != shape.hardware.threads_per_core ||
               price.of(portion) <= token_supply(price.meter, shape);
    });
}

std::vector<Gres> TokenBill::per_node() const {
    std::vector<Gres> list;
    std::set<unsigned> classes;
    for (const Price& price : prices_) {
        classes.insert(price.threads);
        if (!price.for_each_task)
            list.push_back(Currency::tokens(price.meter, price.threads, price.tokens));
    }
    for (const unsigned threads : classes)
        list.push_back(Currency::turns(threads, terms_ == Terms::alone ? all_turns : 1));
    return list;
}

std::vector<Gres> TokenBill::per_task() const {
    std::vector<Gres> list;
    for (const Price& price : prices_)
        if (price.for_each_task)
            list.push_back(Currency::tokens(price.meter, price.threads, price.tokens));
    return list;
}

} // namespace mortise
