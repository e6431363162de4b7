#include "pbs/core/job.hpp"

#include "pbs/core/failure.hpp"
#include "util/arithmetic.hpp"

#include <algorithm>

namespace mortise::pbs {
namespace {

/// The jobs stay where they are, as they are dear to move.
std::vector<Job*> in_order(std::vector<Job>& jobs) {
    std::vector<Job*> order(jobs.size());
    std::ranges::transform(jobs, order.begin(), [](Job& job) { return &job; });
    std::ranges::stable_sort(order, {}, &Job::id);
    return order;
}

void absorb(Job& array, const Job& member) {
    constexpr std::string_view by_precedence = "RESQWHC";
    if (by_precedence.find(member.state) < by_precedence.find(array.state)) {
        array.state = member.state;
        array.hold = member.hold;
    }
    if (array.exit_status.value_or(0) == 0)
        array.exit_status = exit_status_of(member, member.attributes());
    array.has_begun = array.has_begun || member.started != 0;
    array.ended = std::max(array.ended, member.ended);
}

} // namespace

std::string Job::full_name() const {
    return id.index ? fmt::format("{}-{}", name, *id.index) : name;
}

Resources resources_of(const Job& job, const Attributes& attributes) {
    try {
        Warnings ignored;
        if (is_from_qsub(job.command))
            return read_resources(attributes, ignored);
    } catch (const Failure&) {
        // The owner has written into its comment, and Slurm's own figures must do.
    }
    const std::uint64_t nodes = or_one(job.nodes);
    return {.chunks = {{.count = nodes, .slots = or_one(divide_up(job.cpus, nodes))}}};
}

std::chrono::seconds walltime_of(const Job& job, const Resources& resources) {
    return std::chrono::ceil<std::chrono::minutes>(resources.walltime) == job.time_limit
               ? resources.walltime
               : job.time_limit;
}

std::vector<std::uint64_t> slots_of(const Job& job, const Resources& resources) {
    if (is_from_qsub(job.command))
        return slots_on(job.hosts, resources);
    std::vector<std::uint64_t> slots(job.hosts.size());
    std::ranges::transform(job.hosts, slots.begin(), &Host::cpus);
    return slots;
}

std::optional<int> exit_status_of(const Job& job, const Attributes& attributes) {
    if (job.state != 'C')
        return std::nullopt;
    // Slurm takes a job that ended itself at the very second of its limit for a failed one.
    if (job.exit_status != 0 &&
        attributes.get(attribute::exit_status) == std::to_string(exit_out_of_time))
        return exit_out_of_time;
    return job.exit_status;
}

char hold_of(const Job& job) {
    return job.hold == 'n' && job.state == 'H' ? 's' : job.hold;
}

std::vector<Job> fold_arrays(std::vector<Job> jobs) {
    std::vector<Job> folded;
    folded.reserve(jobs.size());
    for (Job* job : in_order(jobs)) {
        if (job->id.is_array && !folded.empty() && folded.back().id.number == job->id.number) {
            absorb(folded.back(), *job);
            continue;
        }
        Job& first = folded.emplace_back(std::move(*job));
        if (first.id.is_array) {
            first.id.index.reset();
            first.has_begun = first.started != 0;
            first.hosts.clear();
            first.elapsed = {};
            first.started = 0;
        }
    }
    return folded;
}

std::vector<Job> unfold_arrays(std::vector<Job> jobs) {
    std::vector<Job> members;
    for (Job& job : jobs) {
        const std::vector<std::uint32_t> indices = std::exchange(job.waiting_members, {});
        for (const std::uint32_t index : indices)
            members.emplace_back(job).id.index = index;
        if (indices.empty())
            members.push_back(std::move(job));
    }
    std::ranges::sort(members, {}, &Job::id);
    return members;
}

} // namespace mortise::pbs
