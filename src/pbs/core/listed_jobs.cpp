#include "pbs/core/listed_jobs.hpp"

#include "util/arithmetic.hpp"
#include "util/hostlist.hpp"
#include "util/strings.hpp"

#include <csignal>

namespace mortise::pbs {
namespace {

char hold_on(const status::Job& job) {
    if (job.priority != 0 || job.has_ended())
        return 'n';
    return job.is_held_by_user() ? 'u' : 's';
}

char state_of(const status::Job& job, status::Time now) {
    if (job.ending)
        return 'E';
    if (!job.waits())
        return job.has_ended() ? 'C' : job.state == "suspended" ? 'S' : 'R';
    if (job.priority == 0 || !job.dependency.empty())
        return 'H';
    // Slurm delays a requeued job by the same means as -a.
    return job.eligible > now && job.restarts == 0 ? 'W' : 'Q';
}

int exit_status_in(const status::Job& job) {
    if (job.state == "timeout" || job.state == "deadline")
        return exit_out_of_time;
    if (job.state == "out_of_memory")
        return exit_out_of_memory;
    if (job.state == "completed")
        return 0;
    if (job.state != "failed" && job.state != "cancelled")
        return -1;
    if (job.signal != 0)
        return exit_by_signal + job.signal;
    return job.state == "cancelled" ? exit_by_signal + SIGTERM : std::max(1, job.exit_status);
}

/// It takes the texts of `listed`.
void describe(status::Job& listed, status::Time now, Job& job) {
    job.slurm_id = listed.id;
    job.id = {listed.array != 0 ? listed.array : listed.id, listed.array != 0};
    job.id.index = listed.index;
    if (!listed.index)
        job.waiting_members = numbers_in(listed.members);
    job.state = state_of(listed, now);
    job.hold = hold_on(listed);
    job.rerunnable = listed.rerunnable;
    job.will_rerun = listed.waits() || listed.requeued;
    job.reruns = listed.restarts;
    job.uid = listed.uid;
    job.time_limit = std::chrono::minutes(listed.is_unlimited ? 0 : listed.minutes);
    job.nodes = job.cpus = 0;

    job.submitted = listed.submitted;
    job.eligible = listed.eligible;
    if (listed.waits() && listed.reason != "None")
        job.reason = listed.detail.empty() ? listed.reason : listed.detail;
    job.planned = listed.waits() ? listed.start : 0;
    if (listed.has_started()) {
        job.started = listed.start;
        job.elapsed = listed.elapsed;
    }
    if (listed.has_ended()) {
        job.ended = listed.end;
        job.exit_status = exit_status_in(listed);
    }

    job.name = std::move(listed.name);
    job.user = std::move(listed.user);
    job.queue = std::move(listed.request.queues);
    job.account = std::move(listed.project);
    job.submit_host = std::move(listed.submit_host);
    job.submit_folder = std::move(listed.submit_folder);
    job.dependency = std::move(listed.dependency);
    job.command = std::move(listed.command);
    job.comment = std::move(listed.comment);
    if (!is_from_qsub(job.command)) {
        job.slurm_output = std::move(listed.output_file);
        job.slurm_error = std::move(listed.error_file);
    }
}

void add_allocation(const status::Job& listed, const CpusPerCore& cpus_per_core, Job& job) {
    job.nodes += listed.node_count;
    job.cpus += listed.cpus;
    job.memory += listed.memory;
    if (!cpus_per_core || job.started == 0 || !listed.has_started())
        return;
    const std::vector<std::string> names = expand_hosts(listed.nodes);
    for (std::size_t at = 0; at < names.size(); ++at) {
        Host& host = job.hosts.emplace_back(
            Host{names[at], listed.het_offset, divide_up(listed.cpus, names.size())});
        if (at >= listed.holdings.size())
            continue;
        for (const DeviceId& device : listed.holdings[at].devices)
            if (device.kind == gpu_kind)
                host.gpus.push_back(device.index);
        if (names.size() > 1 && listed.runs())
            host.cpus = listed.holdings[at].cores.size() * cpus_per_core(host.name);
    }
}

} // namespace

std::vector<Job> as_pbs_jobs(std::size_t count,
                             const std::function<status::Job(std::size_t position)>& read,
                             status::Time now, const CpusPerCore& cpus_per_core) {
    std::vector<Job> jobs;
    jobs.reserve(count);
    std::map<std::uint32_t, std::size_t> leaders;
    std::map<std::uint32_t, status::Job> components;
    for (std::size_t position = 0; position < count; ++position) {
        status::Job listed = read(position);
        if (listed.het_offset != 0) {
            components[listed.id] = listed;
            continue;
        }
        if (listed.het_job != 0)
            leaders[listed.het_job] = jobs.size();
        describe(listed, now, jobs.emplace_back());
        add_allocation(listed, cpus_per_core, jobs.back());
    }
    for (const auto& [id, component] : components)
        if (const auto leader = leaders.find(component.het_job); leader != leaders.end())
            add_allocation(component, cpus_per_core, jobs[leader->second]);
    return jobs;
}

} // namespace mortise::pbs
