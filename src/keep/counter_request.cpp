#include "keep/counter_request.hpp"

#include "request/capacity.hpp"
#include "util/arithmetic.hpp"

#include <algorithm>

namespace mortise {
namespace {

/// Memory is left out of the bound, so that Slurm can never place more than was priced.
Span tasks_to_price(const NodeFootprint& footprint, const Hardware& hardware, std::uint64_t share) {
    const Span tasks = footprint.tasks_on_node();
    return {tasks.least, last_allowed(tasks, [&](std::uint64_t count) {
                return footprint.finds_devices(hardware, {count, share}) &&
                       (count == tasks.least ||
                        footprint.use(hardware, {count, share}).cores <= hardware.cores());
            })};
}

/// The parts among which are the dearest, and the dearest for each task. Rounding to whole cores
/// and GPUs repeats, so one round of it at either end is enough.
std::vector<NodePart> telling_parts(const NodeFootprint& footprint, const Hardware& hardware) {
    const std::uint64_t round = hardware.threads_per_core * (1 + footprint.request().tasks_per_gpu);
    const Span shares = footprint.share_on(hardware);
    std::vector<NodePart> parts;
    for (std::uint64_t share = shares.least; share <= shares.most; ++share) {
        const Span tasks = tasks_to_price(footprint, hardware, share);
        for (std::uint64_t count = tasks.least; count <= tasks.most; ++count) {
            if (count == tasks.least + round)
                count = std::max(count, tasks.most - round + 1);
            parts.push_back({count, share});
        }
    }
    return parts;
}

std::uint64_t price_alone(Meter meter, const NodeFootprint& footprint, const Shape& shape) {
    std::uint64_t rate = 1;
    const Span shares = footprint.share_on(shape.hardware);
    for (std::uint64_t share = shares.least; share <= shares.most; ++share) {
        const Span tasks = tasks_to_price(footprint, shape.hardware, share);
        const std::uint64_t harmless = last_allowed(tasks, [&](std::uint64_t count) {
            return excess(meter, shape, footprint.use(shape.hardware, {count, share})) <=
                   spare(meter, shape);
        });
        if (harmless < tasks.most)
            rate = std::max(rate,
                            counter_supply(meter, shape) / std::max(harmless + 1, tasks.least) + 1);
    }
    return rate;
}

} // namespace

std::uint64_t CounterRequest::Price::of(NodePart part) const {
    return times(counters, for_each_task ? part.tasks : 1);
}

CounterRequest::CounterRequest(const NodeFootprint& footprint, const Candidates& candidates,
                               const KeepCounters& keep_counters, Terms terms)
    : terms_(terms) {
    for (const unsigned threads : keep_counters.classes()) {
        std::vector<const Shape*> shapes;
        for (const Candidate& candidate : candidates.shapes)
            if (candidate.shape->keep && candidate.shape->hardware.threads_per_core == threads)
                shapes.push_back(candidate.shape);
        const auto lacks_shards = [](const Shape* shape) { return shape->hardware.shards == 0; };
        if (footprint.wants_shards() && !std::ranges::all_of(shapes, lacks_shards))
            std::erase_if(shapes, lacks_shards); // it cannot run there
        for (const Meter meter : keep_counters.meters()) {
            Price price{meter, threads, 0, terms == Terms::alone};
            if (terms != Terms::alone)
                price_shared(price, footprint, shapes);
            else
                for (const Shape* shape : shapes)
                    price.counters =
                        std::max(price.counters, price_alone(meter, footprint, *shape));
            if (price.counters > 0)
                prices_.push_back(price);
        }
    }
}

void CounterRequest::price_shared(Price& price, const NodeFootprint& footprint,
                                  const std::vector<const Shape*>& shapes) {
    const std::uint64_t unit = counts_per_unit(price.meter);
    std::uint64_t dearest = 0;
    std::uint64_t dearest_of_fewest = 0;
    std::uint64_t dearest_task = 0;
    NodePart largest{0, 0};
    std::uint64_t cost_of_largest = 0;
    for (const Shape* shape : shapes)
        for (const NodePart part : telling_parts(footprint, shape->hardware)) {
            const Use use = footprint.use(shape->hardware, part);
            const std::uint64_t cost =
                beyond(times(excess(price.meter, *shape, use), unit),
                       credit_for_shards(price.meter, *shape, footprint.shards(part).least));
            if (part.tasks > largest.tasks ||
                (part.tasks == largest.tasks && part.share > largest.share)) {
                largest = part;
                cost_of_largest = cost;
            }
            if (use.devices >= shape->hardware.devices())
                continue; // it leaves no device to strand
            dearest = std::max(dearest, cost);
            dearest_task = std::max(dearest_task, divide_up(cost, part.tasks));
            if (part.tasks == footprint.tasks_on_node().least)
                dearest_of_fewest = std::max(dearest_of_fewest, cost);
        }
    price.for_each_task = terms_ == Terms::shared && dearest > dearest_of_fewest;
    price.counters = price.for_each_task ? dearest_task : dearest;
    exact_ = exact_ && beyond(price.of(largest), cost_of_largest) < std::max(unit, largest.tasks);
}

bool CounterRequest::allows(const Shape& shape, NodePart part) const {
    return !shape.keep || std::ranges::all_of(prices_, [&](const Price& price) {
        return price.threads != shape.hardware.threads_per_core ||
               price.of(part) <= counter_supply(price.meter, shape);
    });
}

std::vector<Gres> CounterRequest::per_node() const {
    std::vector<Gres> list;
    std::set<unsigned> classes;
    for (const Price& price : prices_) {
        classes.insert(price.threads);
        if (!price.for_each_task)
            list.push_back(KeepCounters::counters(price.meter, price.threads, price.counters));
    }
    for (const unsigned threads : classes)
        list.push_back(KeepCounters::turns(threads, terms_ == Terms::alone ? all_turns : 1));
    return list;
}

std::vector<Gres> CounterRequest::per_task() const {
    std::vector<Gres> list;
    for (const Price& price : prices_)
        if (price.for_each_task)
            list.push_back(KeepCounters::counters(price.meter, price.threads, price.counters));
    return list;
}

} // namespace mortise
