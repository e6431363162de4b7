#include "priority/ranker.hpp"

#include "keep/keep_plan.hpp"
#include "util/error.hpp"
#include "util/hostlist.hpp"

#include <algorithm>
#include <span>
#include <unordered_set>

namespace mortise {
namespace {

constexpr std::size_t most_blocked = 32; // lifted though they cannot start, for backfill to plan
constexpr std::size_t most_misses = 1000;
constexpr std::size_t most_in_advance = 4;

struct Entry {
    const WaitingJob* job = nullptr;
    Tier tier = Tier::plain;
    Standing standing;

    [[nodiscard]] std::uint32_t factor() const { return factor_of(tier, standing); }
};

using Line = std::vector<Entry*>;

bool wants_devices(const Request& request) {
    return request.tasks_per_gpu > 0 ||
           std::ranges::any_of(request.gres_lists(), [](const auto* list) {
               return std::ranges::any_of(*list, &Gres::is_device);
           });
}

/// A job that could use more than what is kept pays counters for it.
bool needs_spare(const Request& request) {
    return std::ranges::any_of(request.gres_per_node, is_counter) || !request.shuts_out.empty();
}

bool names_only(const std::unordered_set<std::string_view>& nodes, const Request& request) {
    try {
        return std::ranges::all_of(expand_hosts(request.required_nodes),
                                   [&](const std::string& node) { return nodes.contains(node); });
    } catch (const Error&) {
        return false;
    }
}

/// A job, as the site's nodes see it. One that names a node which has since gone fits nowhere.
struct Trial {
    Candidates candidates;
    NodeFootprint footprint;

    Trial(const ShapeIndex& index, const Request& request)
        : candidates(candidates_of(index, request)), footprint(request, candidates.named_nodes) {}

    static Candidates candidates_of(const ShapeIndex& index, const Request& request) {
        try {
            return index.candidates(request);
        } catch (const Error&) {
            return {};
        }
    }

    [[nodiscard]] bool stays_within_kept() const {
        return !needs_spare(footprint.request()) &&
               std::ranges::all_of(candidates.shapes, [&](const Candidate& candidate) {
                   const Shape& shape = *candidate.shape;
                   return !shape.keep ||
                          excess(Meter::cores, shape,
                                 footprint.use(shape.hardware,
                                               {footprint.tasks_on_node().most, 1})) == 0;
               });
    }
};

/// Jobs that cannot start yet are lifted too, or those behind them would always pass them.
void lift_for_idle_devices(const ShapeIndex& index, const Line& line, FreeResources& free_resources,
                           bool may_pass_overdue) {
    std::size_t misses = 0;
    for (Entry* entry : line) {
        if (!free_resources.has_idle_device() || misses == most_misses)
            return;
        const Trial trial(index, *entry->job->request);
        if (!free_resources.has_device_for(trial.footprint, trial.candidates))
            continue;
        std::uint64_t placed = 0;
        while (placed < entry->job->members &&
               free_resources.claim(trial.footprint, trial.candidates))
            ++placed;
        if (placed == 0 && ++misses > most_blocked)
            continue;
        may_pass_overdue = may_pass_overdue && placed > 0 && trial.stays_within_kept();
        entry->tier = may_pass_overdue ? Tier::kept_only : Tier::lifted;
    }
}

/// The cores that a device job frees would go to a plain job before the next could be lifted.
void lift_in_advance(const ShapeIndex& index, std::span<Entry* const> line) {
    line = line.first(std::min(line.size(), most_in_advance));
    if (std::ranges::any_of(line, [&](const Entry* entry) {
            return !Trial(index, *entry->job->request).stays_within_kept();
        }))
        for (Entry* entry : line)
            entry->tier = std::max(entry->tier, Tier::lifted);
}

/// Slurm works out a job's age anew when its factor changes, so a newcomer to the lifted tier would
/// gain on those already there. A change of one point refreshes them too.
std::vector<FactorChange> changes_to(const std::vector<Entry>& entries) {
    const auto is_in = [](const Entry& entry) {
        return entry.job->factor / 2 == entry.factor() / 2;
    };
    const bool has_newcomer = std::ranges::any_of(
        entries, [&](const Entry& entry) { return entry.tier == Tier::lifted && !is_in(entry); });
    std::vector<FactorChange> rises;
    std::vector<FactorChange> falls;
    for (const Entry& entry : entries) {
        const bool refresh = has_newcomer && entry.tier == Tier::lifted;
        const std::uint32_t factor = entry.factor();
        if (refresh || !is_in(entry))
            (refresh || factor > entry.job->factor ? rises : falls)
                .push_back({entry.job->id, entry.job->factor == factor ? factor + 1 : factor});
    }
    rises.insert(rises.end(), falls.rbegin(), falls.rend());
    return rises;
}

} // namespace

Tier first_tier(const ShapeIndex& index, const Request& request, bool daemon_is_up) {
    return daemon_is_up && !(wants_devices(request) && runs_beside_kept(index, request.queues))
               ? Tier::plain
               : Tier::level;
}

bool Ranker::Head::is_overdue(const WaitingJob& job, const QueueState& state) {
    if (const std::pair current(job.id, job.members); current != job_) {
        job_ = current;
        since_ = state.now;
    }
    return state.oldest_start.value_or(state.now) > since_;
}

std::vector<FactorChange> Ranker::changes(const ShapeIndex& index, const QueueState& state,
                                          const Standings& standings) {
    std::vector<Entry> entries;
    entries.reserve(state.jobs.size());
    for (const WaitingJob& job : state.jobs) {
        const auto known = standings.find(job.id);
        entries.push_back({&job, first_tier(index, *job.request, true),
                           known == standings.end() ? Standing{} : known->second});
    }
    std::ranges::sort(entries, {}, [](const Entry& entry) {
        return std::pair(entry.job->factor - entry.job->priority - entry.standing.fair_share,
                         entry.job->id);
    });
    std::unordered_set<std::string_view> in_service;
    for (const NodeLoad& node : state.nodes)
        in_service.insert(node.name);
    Line plain;
    Line with_devices;
    for (Entry& entry : entries)
        if (entry.job->eligible && !entry.standing.is_spent &&
            runs_beside_kept(index, entry.job->request->queues) &&
            names_only(in_service, *entry.job->request))
            (entry.tier == Tier::plain ? plain : with_devices).push_back(&entry);
    if (with_devices.empty())
        return changes_to(entries);

    const bool device_overdue = device_head_.is_overdue(*with_devices.front()->job, state);
    const bool plain_overdue = !plain.empty() && plain_head_.is_overdue(*plain.front()->job, state);
    FreeResources free_resources(index, state.nodes);
    lift_for_idle_devices(index, with_devices, free_resources, plain_overdue && !device_overdue);
    if (!plain.empty()) {
        const Trial first(index, *plain.front()->job->request);
        if (!free_resources.claim(first.footprint, first.candidates))
            lift_in_advance(index, with_devices);
        if (plain_overdue)
            plain.front()->tier = Tier::overdue;
    }
    if (device_overdue)
        with_devices.front()->tier = Tier::overdue;
    return changes_to(entries);
}

} // namespace mortise
