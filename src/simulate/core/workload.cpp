#include "simulate/core/workload.hpp"

#include "request/node_demand.hpp"
#include "submit/record.hpp"
#include "util/arithmetic.hpp"
#include "util/error.hpp"
#include "util/strings.hpp"

#include <algorithm>

namespace mortise::simulate {
namespace {

/// Slurm lists devices of a type under their kind as well.
std::vector<Gres> without_repeats(std::vector<Gres> devices) {
    for (Gres& any : devices)
        for (const Gres& typed : devices)
            if (any.type.empty() && typed.name == any.name && !typed.type.empty())
                any.count = beyond(any.count, typed.count);
    std::erase_if(devices, [](const Gres& gres) { return gres.count == 0; });
    return devices;
}

/// Accounting has only totals, so each node gets one task with an equal part, if that can fit.
Request request_like(const PastJob& job, std::uint64_t most_cpus) {
    const std::uint64_t nodes = or_one(job.nodes);
    const std::uint64_t cpus = divide_up(job.asked.cpus, nodes);
    Request request{.min_nodes = job.nodes};
    if (job.nodes > 0 && (cpus <= most_cpus || !job.asked.devices.empty())) {
        request.max_nodes = request.tasks = nodes;
        request.cpus_per_task = cpus;
        request.memory_per_node = divide_up(job.asked.memory, nodes);
    } else {
        request.tasks = job.asked.cpus;
        request.memory_per_cpu = divide_up(job.asked.memory, job.asked.cpus);
    }
    for (const Gres& gres : without_repeats(job.asked.devices))
        if (gres.name == "gpu" && (job.nodes == 0 || gres.count % nodes != 0))
            request.gres_per_job.push_back(gres);
        else
            request.gres_per_node.push_back({gres.name, gres.type, divide_up(gres.count, nodes)});
    return request;
}

Arrival arrival_of(const PastJob& job, std::uint64_t most_cpus) {
    Arrival arrival{.minutes = job.minutes, .project = job.project};
    if (auto stored = read_record(job.admin_comment).submitted.request) {
        arrival.request = std::move(*stored);
        arrival.request.image.reset();
        const Request& request = arrival.request;
        arrival.cpus = request.whole_nodes.empty() && request.cpus_per_gpu == 0
                           ? or_one(implied_cpus(request))
                           : job.asked.cpus;
    } else {
        arrival.request = request_like(job, most_cpus);
        arrival.cpus = job.asked.cpus;
    }
    arrival.memory = job.asked.memory;
    for (const Gres& gres : without_repeats(job.asked.devices))
        arrival.devices += gres.is_device() ? gres.count : 0;
    return arrival;
}

std::string queues_in(const Site& site, std::string_view names) {
    std::vector<std::string_view> known = split(names, ",");
    std::erase_if(known, [&](std::string_view name) { return site.find_queue(name) == nullptr; });
    return joined(known, ",");
}

/// A site file may describe a part of the cluster, or another cluster.
void leave_out_other_queues(std::vector<PastJob>& history, const Site& site, Workload& workload) {
    const auto is_foreign = [&](const PastJob& job) {
        return !job.queues.empty() && queues_in(site, job.queues).empty();
    };
    const auto first = std::ranges::find_if(history, is_foreign);
    if (first == history.end())
        return;
    const std::string example = quote(first->queues);
    if (std::ranges::all_of(history, is_foreign))
        workload.notes.push_back(
            fmt::format("the site has none of the jobs' partitions, such as {}, so all go to {}",
                        example, site.queues.front().name));
    else
        workload.notes.push_back(
            fmt::format("left out {} of partitions that the site lacks, such as {}",
                        counted(std::erase_if(history, is_foreign), "job"), example));
}

} // namespace

Workload workload_of(std::vector<PastJob> history, const Site& site) {
    if (history.size() > most_past_jobs)
        throw Error("the history has more jobs than the limit of {}: take a shorter time",
                    most_past_jobs);
    Workload workload;
    if (const std::size_t idle =
            std::erase_if(history, [](const PastJob& job) { return job.started == 0; }))
        workload.notes.push_back(
            fmt::format("left out {} that never started", counted(idle, "job")));
    leave_out_other_queues(history, site, workload);
    if (history.empty())
        throw Error("the history has no job that ran: give sacct -a, and an earlier -S");

    Time last = 0;
    for (PastJob& job : history) {
        job.arrived = job.arrived > 0 ? std::min(job.arrived, job.started) : job.started;
        last = std::max({last, job.started, job.ended});
    }
    std::ranges::stable_sort(history, {}, &PastJob::arrived);
    std::uint64_t most_cpus = 0;
    for (const NodeGroup& group : site.groups)
        most_cpus = std::max<std::uint64_t>(most_cpus, group.hardware.cpus());
    for (const PastJob& job : history) {
        Arrival& arrival = workload.arrivals.emplace_back(arrival_of(job, most_cpus));
        arrival.request.queues = queues_in(site, job.queues);
        arrival.time = job.arrived - history.front().arrived;
        arrival.length = std::chrono::seconds(
            std::max<Time>((job.ended > 0 ? job.ended : last) - job.started, 1));
    }
    workload.span = std::max<Time>(last - history.front().arrived, 1);
    workload.usual_need = need_of_devices(workload.arrivals, 0.5);
    if (std::ranges::all_of(workload.arrivals, [](const Arrival& one) { return one.devices == 0; }))
        workload.notes.emplace_back(
            "no job has a device: sacct shows them only if AccountingStorageTRES has gres/gpu");
    return workload;
}

Keep need_of_devices(const std::vector<Arrival>& arrivals, double share) {
    std::vector<std::uint64_t> cpus;
    std::vector<Mebibytes> memory;
    for (const Arrival& arrival : arrivals)
        if (arrival.devices > 0) {
            cpus.push_back(divide_up(arrival.cpus, arrival.devices));
            memory.push_back(divide_up(arrival.memory, arrival.devices));
        }
    if (cpus.empty())
        return {1, 0};
    std::ranges::sort(cpus);
    std::ranges::sort(memory);
    const auto rank = static_cast<std::size_t>(share * static_cast<double>(cpus.size() - 1));
    return {static_cast<unsigned>(std::clamp<std::uint64_t>(cpus[rank], 1, UINT16_MAX)),
            memory[rank]};
}

} // namespace mortise::simulate
