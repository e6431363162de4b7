#include "priority/ranker.hpp"

#include "keep/keep_plan.hpp"
#include "util/error.hpp"
#include "util/hostlist.hpp"

#include <algorithm>
#include <span>

namespace mortise {
namespace {

constexpr std::size_t most_blocked = 32; // lifted though they cannot start, for backfill to plan
constexpr std::size_t most_misses = 1000;
constexpr std::size_t most_in_advance = 4;

constexpr std::int64_t largest_factor = 2'000'000'000;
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
    bool has_devices = false;
    bool is_overdue = false;
    Tier tier = Tier::level;
    std::optional<bool> is_within_kept; ///< once that is known
    std::int64_t factor = factor_of(standing);

    [[nodiscard]] std::int64_t priority() const { return own_priority + factor; }
    [[nodiscard]] std::int64_t lift() const { return factor - factor_of(standing); }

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
    return has_counters(request.gres_per_node) || !request.shuts_out.empty();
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

/// The jobs that could start beside kept cores, in the site's order.
struct Lines {
    Line all;
    Line plain;
    Line with_devices;

    Lines(const ShapeIndex& index, const QueueState& state, std::vector<Entry>& entries) {
        std::unordered_set<std::string_view> in_service;
        for (const NodeLoad& node : state.nodes)
            in_service.insert(node.name);
        for (Entry& entry : entries)
            if (entry.job->eligible && !entry.standing.is_spent &&
                runs_beside_kept(index, entry.job->request->queues) &&
                names_only(in_service, *entry.job->request)) {
                all.push_back(&entry);
                (entry.has_devices ? with_devices : plain).push_back(&entry);
            }
    }
};

void give_tiers(const ShapeIndex& index, const QueueState& state, const Lines& lines) {
    FreeResources free_resources(index, state.nodes);
    lift_for_idle_devices(index, lines.with_devices, free_resources);
    if (lines.plain.empty())
        return;
    const Trial first(index, *lines.plain.front()->job->request);
    if (!free_resources.claim(first.footprint, first.candidates))
        lift_in_advance(index, lines.with_devices);
    for (Entry* entry : std::span(lines.plain).first(std::min(lines.plain.size(), most_plain)))
        entry->tier = Tier::plain;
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

/// For each job, the lowest priority among those ahead that it may not delay.
std::vector<std::int64_t> ceilings_of(const Line& line) {
    std::vector<std::int64_t> ceilings;
    ceilings.reserve(line.size());
    std::map<decltype(Entry{}.precedence()), std::int64_t> lowest;
    for (const Entry* entry : line) {
        std::int64_t& ceiling = ceilings.emplace_back(largest_factor);
        for (auto above = lowest.upper_bound(entry->precedence()); above != lowest.end(); ++above)
            ceiling = std::min(ceiling, above->second);
        lowest[entry->precedence()] = entry->priority();
    }
    return ceilings;
}

/// Gives each job the least that puts the line in its order, or what it has if that will do too,
/// which saves most updates. Slurm works out a job's age anew when its factor changes, so a job is
/// lifted no less than those of its kind behind it, and changes when one of them rises.
void raise_into_order(const Line& line, const JobIds& just_changed) {
    const std::vector<std::int64_t> ceilings = ceilings_of(line);
    std::array<std::int64_t, 2> lifts{};
    std::array<const Entry*, 2> risen{};
    for (std::size_t position = line.size() - 1; position-- > 0;) {
        const Entry& behind = *line[position + 1];
        Entry& entry = *line[position];
        const WaitingJob& job = *entry.job;
        const std::size_t kind = entry.has_devices ? 1 : 0;
        if (job.is_fixed)
            continue;
        // Among equals, Slurm takes the older first.
        const std::int64_t needed =
            behind.priority() + (job.id < behind.job->id ? 0 : 1) - entry.own_priority;
        const std::int64_t most = std::max(needed, ceilings[position] - 1 - entry.own_priority);
        const std::int64_t least = std::clamp(entry.factor + lifts.at(kind), needed, most);
        if (least <= entry.factor)
            continue;
        const bool is_stale = risen.at(kind) != nullptr && !just_changed.contains(job.id) &&
                              risen.at(kind)->own_priority != entry.own_priority;
        entry.factor =
            std::min(std::clamp(job.factor + (is_stale ? 1 : 0), least, most), largest_factor);
        lifts.at(kind) = entry.lift();
        if (entry.factor > job.factor)
            risen.at(kind) = &entry;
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

std::vector<FactorChange> Ranker::changes(const ShapeIndex& index, const QueueState& state,
                                          const Standings& standings, const JobIds& just_changed) {
    std::vector<Entry> entries;
    entries.reserve(state.jobs.size());
    for (const WaitingJob& job : state.jobs) {
        const auto known = standings.find(job.id);
        entries.push_back({&job, known == standings.end() ? Standing{} : known->second,
                           own_priority_of(job), wants_devices(*job.request)});
    }
    std::ranges::sort(entries, {}, [](const Entry& entry) {
        return std::pair(-entry.priority(), entry.job->id);
    });

    Lines lines(index, state, entries);
    if (!lines.with_devices.empty()) {
        Entry& first = *lines.with_devices.front();
        first.is_overdue = device_head_.is_overdue(*first.job, state);
        if (!lines.plain.empty())
            lines.plain.front()->is_overdue =
                plain_head_.is_overdue(*lines.plain.front()->job, state);
        give_tiers(index, state, lines);
        move_up(index, lines.all);
        raise_into_order(lines.all, just_changed);
    }

    std::vector<FactorChange> rises;
    std::vector<FactorChange> falls;
    for (const Entry& entry : entries)
        if (const WaitingJob& job = *entry.job; entry.factor != job.factor && !job.is_fixed)
            (entry.factor > job.factor ? rises : falls).push_back({job.id, entry.factor});
    rises.insert(rises.end(), falls.rbegin(), falls.rend());
    return rises;
}

} // namespace mortise
