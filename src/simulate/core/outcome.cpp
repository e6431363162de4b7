#include "simulate/core/outcome.hpp"

#include "util/arithmetic.hpp"

#include <algorithm>
#include <numeric>

namespace mortise::simulate {
namespace {

constexpr std::size_t course_parts = 100;

unsigned socket_of(const Hardware& hardware, const DeviceId& device) {
    return devices_by_index(hardware, *device.kind).at(device.index).socket;
}

/// It has a core off its devices' sockets, although those have enough.
bool is_misplaced(const Hardware& hardware, const status::Holding& holding) {
    std::set<unsigned> sockets;
    for (const DeviceId& device : holding.devices)
        sockets.insert(socket_of(hardware, device));
    return holding.cores.size() <= sockets.size() * cores_per_block(hardware) &&
           std::ranges::any_of(holding.cores, [&](unsigned core) {
               return !sockets.contains(core / hardware.cores_per_socket);
           });
}

/// What is free on one node, as runs come and go.
class Vacancy {
public:
    Vacancy(const Shape& shape, Keep need)
        : shape_(&shape), need_(need), memory_(static_cast<std::int64_t>(shape.hardware.memory)),
          idle_(shape.hardware.sockets) {
        for (const Block& block : blocks_of(shape.hardware))
            cores_.push_back(block.cores);
        for_each_device(shape.hardware, [&](const Device& device) { ++idle_[device.socket]; });
    }

    /// `sign` is 1 for a run that ends, and -1 for one that starts.
    void change(const Run& run, const status::Holding& holding, int sign) {
        for (const unsigned core : holding.cores)
            cores_.at(core / shape_->hardware.cores_per_socket) += sign;
        for (const DeviceId& device : holding.devices)
            idle_[socket_of(shape_->hardware, device)] += sign;
        memory_ += sign * static_cast<std::int64_t>(run.allocation.memory / run.holdings.size());
    }

    /// The idle devices for which the node has less than a usual job needs.
    [[nodiscard]] std::int64_t stranded() const {
        const Hardware& hardware = shape_->hardware;
        std::int64_t usable = 0;
        for (unsigned socket = 0; socket < hardware.sockets; ++socket)
            if (shape_->share != Share::blocks || cores_[socket] == hardware.cores_on(socket))
                usable += idle_[socket];
        // A node that is too small for that has no more to give when it is empty.
        const auto cores =
            std::clamp<std::uint64_t>(hardware.cores() / hardware.devices(), 1,
                                      divide_up(need_.cores, hardware.threads_per_core));
        const auto memory = std::min(need_.memory, hardware.memory / hardware.devices());
        usable = std::min(usable, std::reduce(cores_.begin(), cores_.end()) /
                                      static_cast<std::int64_t>(cores));
        if (memory > 0)
            usable = std::min(usable, memory_ / static_cast<std::int64_t>(memory));
        return std::reduce(idle_.begin(), idle_.end()) - std::max<std::int64_t>(usable, 0);
    }

private:
    const Shape* shape_;
    Keep need_;
    std::int64_t memory_;
    std::vector<std::int64_t> cores_; ///< by socket, as is the next
    std::vector<std::int64_t> idle_;
};

/// In device-seconds. A device job can have the cores of a run that borrows them.
double stranded_time(const ShapeIndex& index, const std::vector<Run>& runs, Keep need, Time end) {
    std::map<std::string, std::vector<std::tuple<Time, int, const Run*, const status::Holding*>>>
        changes;
    for (const Run& run : runs)
        for (const status::Holding& holding : run.holdings)
            if (index.shape_of(holding.node)->hardware.devices() > 0 &&
                (!index.site().lends_to(run.queue) || !holding.devices.empty())) {
                changes[holding.node].emplace_back(std::min(run.started, end), -1, &run, &holding);
                changes[holding.node].emplace_back(std::min(run.ended, end), 1, &run, &holding);
            }
    double total = 0;
    for (auto& [node, list] : changes) {
        std::ranges::sort(list);
        Vacancy vacancy(*index.shape_of(node), need);
        Time last = 0;
        for (const auto& [time, sign, run, holding] : list) {
            total += static_cast<double>(vacancy.stranded() * (time - std::exchange(last, time)));
            vacancy.change(*run, *holding, sign);
        }
    }
    return total;
}

Waits waits_of(std::vector<double> seconds) {
    if (seconds.empty())
        return {};
    std::ranges::sort(seconds);
    return {seconds.size(),
            std::reduce(seconds.begin(), seconds.end()) / static_cast<double>(seconds.size()),
            seconds[divide_up(seconds.size() * 95, 100) - 1], seconds.back()};
}

/// The share of a supply that is in use, over time.
class Use {
public:
    Use(std::uint64_t supply, Time span)
        : supply_(static_cast<double>(or_one(supply))), span_(static_cast<double>(span)) {}

    void add(const Run& run, std::uint64_t count) {
        const double first = std::min(static_cast<double>(run.started) / span_, 1.0) * course_parts;
        const double last = std::min(static_cast<double>(run.ended) / span_, 1.0) * course_parts;
        for (auto part = static_cast<std::size_t>(first); static_cast<double>(part) < last; ++part)
            course[part] += 100 * static_cast<double>(count) / supply_ *
                            (std::min(last, static_cast<double>(part + 1)) -
                             std::max(first, static_cast<double>(part)));
    }

    /// Nothing may run after `end`, unless that is the span's.
    [[nodiscard]] double mean_until(Time end) const {
        return std::reduce(course.begin(), course.end()) / course_parts * span_ /
               static_cast<double>(end);
    }

    std::vector<double> course = std::vector<double>(course_parts);

private:
    double supply_;
    double span_;
};

std::vector<Bill> bills_of(const ShapeIndex& index, const Workload& workload,
                           const std::vector<Run>& runs) {
    std::map<std::pair<std::string, std::string>, Amount> totals;
    for (const Run& run : runs)
        for (const auto& [pool, amount] :
             price(index.site(), usage_of(index, run.allocation), run.queue, "normal",
                   std::chrono::seconds(run.ended - run.started))) {
            Amount& total = totals[{workload.arrivals[run.arrival].project, pool}];
            total = capped_sum(total, amount);
        }
    std::vector<Bill> bills;
    bills.reserve(totals.size());
    for (const auto& [budget, amount] : totals)
        bills.push_back({budget.first, budget.second, index.site().find_pool(budget.second)->unit,
                         in_units(amount)});
    return bills;
}

Site with_prices(Site site) {
    if (site.has_budgets())
        return site;
    site.pools.push_back({.name = "cpu", .unit = "core-hours"});
    for (const DeviceKind& kind : device_kinds)
        site.pools.push_back({.name = kind.name, .unit = kind.unit});
    std::ranges::sort(site.pools, {}, &Pool::name);
    return site;
}

} // namespace

Outcome measure(const Workload& workload, const Playback& playback, const Site& site) {
    const ShapeIndex index(with_prices(site));
    std::uint64_t all_cores = 0;
    std::uint64_t all_devices = 0;
    for (const Shape& shape : index.shapes()) {
        all_cores += shape.nodes * shape.hardware.cores();
        all_devices += shape.nodes * shape.hardware.devices();
    }
    Outcome outcome{.refused = playback.never_started, .refusals = playback.refusals};
    for (const auto& [message, count] : playback.refusals)
        outcome.refused += count;
    if (playback.never_started > 0)
        outcome.refusals["accepted, but never started"] = playback.never_started;

    Use devices(all_devices, workload.span);
    Use cores(all_cores, workload.span);
    std::array<std::vector<double>, 2> waits; // without devices, and with
    Time end = 1;
    for (const Run& run : playback.runs) {
        const Arrival& arrival = workload.arrivals[run.arrival];
        end = std::clamp(run.ended, end, workload.span);
        if (run.was_preempted) {
            ++outcome.preempted;
            continue;
        }
        if (arrival.devices > 0 &&
            std::ranges::any_of(run.holdings, [&](const status::Holding& holding) {
                return is_misplaced(index.shape_of(holding.node)->hardware, holding);
            }))
            ++outcome.misplaced;
        const unsigned threads = index.shape_of(run.holdings.at(0).node)->hardware.threads_per_core;
        cores.add(run, divide_up(std::min(arrival.cpus, run.allocation.cpus), threads));
        devices.add(run, arrival.devices);
        waits.at(arrival.devices > 0 ? 1 : 0)
            .push_back(static_cast<double>(run.started - arrival.time));
    }
    const double stranded = stranded_time(index, playback.runs, workload.usual_need, end);
    outcome.hours = static_cast<double>(end) / 3600;
    outcome.device_use = devices.mean_until(end);
    outcome.core_use = cores.mean_until(end);
    outcome.stranded =
        100 * stranded / static_cast<double>(or_one(all_devices)) / static_cast<double>(end);
    outcome.stranded_device_hours = stranded / 3600;
    outcome.cpu_wait = waits_of(std::move(waits[0]));
    outcome.device_wait = waits_of(std::move(waits[1]));
    outcome.bills = bills_of(index, workload, playback.runs);
    outcome.device_course = std::move(devices.course);
    outcome.core_course = std::move(cores.course);
    return outcome;
}

} // namespace mortise::simulate
