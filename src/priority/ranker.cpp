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

constexpr std::size_t most_plain = 100; // as many as Slurm's main scheduler looks at

/// A job passes those of a lower tier, if it may.
enum class Tier {
    level,
    plain, ///< the first jobs without devices
    lifted ///< device jobs with an idle device in sight
};

struct Entry {
    const WaitingJob* job = nullptr;
    Standing standing;
    std::int64_t own_priority = 0; ///< without any factor
    std::int64_t place = 0;        ///< the same, for the order
    bool has_devices = false;
    bool is_overdue = false;
    Tier tier = Tier::level;
    std::optional<bool> is_within_kept; ///< once that is known
    std::int64_t factor = factor_of(standing);

    /// A job may not delay one ahead of it that has more.
    [[nodiscard]] auto precedence() const {
        return std::tuple(job->is_fixed || job->nice < 0, job->qos_priority, is_overdue);
    }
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
void lift_for_idle_devices(const ShapeIndex& index, const Line& line,
                           FreeResources& free_resources) {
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
        if (placed > 0 || ++misses <= most_blocked)
            entry->tier = Tier::lifted;
    }
}

bool is_within_kept(const ShapeIndex& index, Entry& entry) {
    if (!entry.is_within_kept)
        entry.is_within_kept = Trial(index, *entry.job->request).stays_within_kept();
    return *entry.is_within_kept;
}

/// The cores that a device job frees would go to a plain job before the next could be lifted.
void lift_in_advance(const ShapeIndex& index, std::span<Entry* const> line) {
    line = line.first(std::min(line.size(), most_in_advance));
    if (std::ranges::any_of(line, [&](Entry* entry) { return !is_within_kept(index, *entry); }))
        for (Entry* entry : line)
            entry->tier = Tier::lifted;
}

bool may_pass(const ShapeIndex& index, Entry& entry, Entry& ahead) {
    const bool are_unlike = entry.has_devices != ahead.has_devices;
    const bool has_reason = entry.tier > ahead.tier;
    if (entry.job->is_fixed || !(has_reason || (entry.is_overdue && are_unlike)))
        return false;
    if (has_reason && entry.precedence() >= ahead.precedence() && !ahead.is_overdue)
        return true;
    // A job on kept cores alone, and one without devices, take nothing from each other.
    if (are_unlike && is_within_kept(index, entry.has_devices ? entry : ahead))
        return has_reason;
    return entry.precedence() > ahead.precedence() && !ahead.is_overdue;
}

void move_up(const ShapeIndex& index, Line& line) {
    for (auto next = line.begin(); next != line.end(); ++next) {
        auto place = next;
        while (place != line.begin() && may_pass(index, **next, **std::prev(place)))
            --place;
        std::rotate(place, next, std::next(next));
    }
}

/// The least that puts the line in its order. One that is raised further already is left so, which
/// saves most updates, unless that takes it above a job that it may not delay.
void raise_into_order(const Line& line) {
    std::vector<std::int64_t> ceilings;
    std::map<decltype(Entry{}.precedence()), std::int64_t> lowest;
    for (const Entry* entry : line) {
        std::int64_t& ceiling = ceilings.emplace_back(INT32_MAX);
        for (auto above = lowest.upper_bound(entry->precedence()); above != lowest.end(); ++above)
            ceiling = std::min(ceiling, above->second);
        lowest[entry->precedence()] = entry->own_priority + entry->factor;
    }
    for (std::size_t position = line.size(); position-- > 1;) {
        const Entry& behind = *line[position];
        Entry& entry = *line[position - 1];
        // Among equals, Slurm takes the older first.
        const std::int64_t needed = behind.own_priority + behind.factor +
                                    (entry.job->id < behind.job->id ? 0 : 1) - entry.own_priority;
        if (entry.job->is_fixed || needed <= entry.factor)
            continue;
        const bool may_stay =
            entry.job->factor >= needed && entry.job->priority < ceilings[position - 1];
        entry.factor = may_stay ? entry.job->factor : std::min<std::int64_t>(needed, INT32_MAX - 4);
    }
}

/// Slurm shows no priority below 1, so a job that is there may have less.
std::int64_t own_priority_of(const WaitingJob& job) {
    if (job.is_fixed)
        return job.priority - factor_of({});
    return job.priority > 1 ? job.priority - job.factor : std::min(1 - job.factor, -job.nice);
}

} // namespace

bool Ranker::Head::is_overdue(const WaitingJob& job, const QueueState& state) {
    if (const std::pair current(job.id, job.members); current != job_) {
        job_ = current;
        since_ = state.now;
    }
    return state.oldest_start.value_or(state.now) > since_ ||
           state.now >= since_ + longest_patience.count();
}

std::int64_t Ranker::comparable_priority(const WaitingJob& job, std::int64_t own,
                                         std::unordered_map<std::uint32_t, Before>& still_true) {
    const auto known = before_.find(job.id);
    if (known == before_.end() || known->second.factor != job.factor ||
        known->second.priority.value_or(job.priority) != job.priority)
        return own;
    still_true[job.id] = {known->second.own_priority, job.factor, job.priority};
    return known->second.own_priority;
}

std::vector<FactorChange> Ranker::changes(const ShapeIndex& index, const QueueState& state,
                                          const Standings& standings) {
    std::vector<Entry> entries;
    entries.reserve(state.jobs.size());
    std::unordered_map<std::uint32_t, Before> still_true;
    for (const WaitingJob& job : state.jobs) {
        const auto known = standings.find(job.id);
        const std::int64_t own = own_priority_of(job);
        entries.push_back({&job, known == standings.end() ? Standing{} : known->second, own,
                           comparable_priority(job, own, still_true), wants_devices(*job.request)});
    }
    before_ = std::move(still_true);
    std::ranges::sort(entries, {}, [](const Entry& entry) {
        return std::pair(-entry.place - entry.factor, entry.job->id);
    });

    std::unordered_set<std::string_view> in_service;
    for (const NodeLoad& node : state.nodes)
        in_service.insert(node.name);
    Line all;
    Line plain;
    Line with_devices;
    for (Entry& entry : entries)
        if (entry.job->eligible && !entry.standing.is_spent &&
            runs_beside_kept(index, entry.job->request->queues) &&
            names_only(in_service, *entry.job->request)) {
            all.push_back(&entry);
            (entry.has_devices ? with_devices : plain).push_back(&entry);
        }
    if (!with_devices.empty()) {
        with_devices.front()->is_overdue =
            device_head_.is_overdue(*with_devices.front()->job, state);
        FreeResources free_resources(index, state.nodes);
        lift_for_idle_devices(index, with_devices, free_resources);
        if (!plain.empty()) {
            plain.front()->is_overdue = plain_head_.is_overdue(*plain.front()->job, state);
            const Trial first(index, *plain.front()->job->request);
            if (!free_resources.claim(first.footprint, first.candidates))
                lift_in_advance(index, with_devices);
        }
        for (Entry* entry : std::span(plain).first(std::min(plain.size(), most_plain)))
            entry->tier = Tier::plain;
        move_up(index, all);
        raise_into_order(all);
    }

    std::vector<FactorChange> rises;
    std::vector<FactorChange> falls;
    for (const Entry& entry : entries)
        if (const WaitingJob& job = *entry.job; entry.factor != job.factor && !job.is_fixed) {
            (entry.factor > job.factor ? rises : falls).push_back({job.id, entry.factor});
            if (job.priority > 1)
                before_[job.id] = {entry.place, entry.factor};
        }
    rises.insert(rises.end(), falls.rbegin(), falls.rend());
    return rises;
}

} // namespace mortise
