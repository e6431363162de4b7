#include "keep/keep_layout.hpp"

#include "keep/counter_request.hpp"
#include "keep/keep_refusal.hpp"
#include "request/capacity.hpp"
#include "util/arithmetic.hpp"
#include "util/error.hpp"
#include "util/strings.hpp"

#include <algorithm>

namespace mortise {
namespace {

class Planner {
public:
    Planner(const Request& request, const Candidates& candidates, const KeepCounters& keep_counters)
        : footprint_(request, candidates.named_nodes), candidates_(candidates),
          keep_counters_(keep_counters) {}

    [[nodiscard]] KeepPlan plan() const {
        if (!footprint_.request().shuts_out.empty())
            return off_idle_devices();
        if (auto even = past_restricted_cores())
            return *even;
        const CounterRequest as_asked(footprint_, candidates_, keep_counters_,
                                      CounterRequest::Terms::shared);
        if (auto unconfined = beyond_device_sockets(as_asked))
            return *unconfined;
        const bool can_run = admits(footprint_, as_asked);
        if (can_run && as_asked.is_exact() && loses_no_room(as_asked) && !misleads(as_asked))
            return plan_of(as_asked);
        if (auto even = evenly(true))
            return *even;
        if (!can_run && !fits_without_keep())
            return plan_of(as_asked);
        if (auto plan = can_run ? sure_plan(as_asked) : std::nullopt)
            return *plan;
        if (auto even = evenly(false))
            return *even;
        const CounterRequest alone(footprint_, candidates_, keep_counters_,
                                   CounterRequest::Terms::alone);
        if (auto plan = admits(footprint_, alone) ? sure_plan(alone) : std::nullopt)
            return *plan;
        if (auto narrowed = on_usable_shapes())
            return *narrowed;
        throw Error("{}", explain_keep_refusal(footprint_, candidates_));
    }

private:
    static KeepPlan plan_of(const CounterRequest& bill) {
        return {.gres_per_node = bill.per_node(), .gres_per_task = bill.per_task()};
    }

    static NodeFilter under(const NodeFootprint& footprint, const CounterRequest& bill) {
        return [&footprint, &bill](const Shape& shape, NodePart part) {
            return leaves_kept(footprint, shape, part) && bill.allows(shape, part);
        };
    }

    [[nodiscard]] bool admits(const NodeFootprint& footprint, const CounterRequest& bill) const {
        return reach(footprint, candidates_, under(footprint, bill)).suffices;
    }

    [[nodiscard]] bool fits_without_keep() const {
        return reach(footprint_, candidates_, any_part).suffices;
    }

    [[nodiscard]] bool loses_no_room(const CounterRequest& bill) const {
        return std::ranges::all_of(candidates_.shapes, [&](const Candidate& candidate) {
            return capacity(footprint_, *candidate.shape, under(footprint_, bill)).tasks ==
                   capacity(footprint_, *candidate.shape, leaving_kept(footprint_)).tasks;
        });
    }

    /// Whether Slurm would count on more tasks on an empty node than its counters pay for.
    [[nodiscard]] bool misleads(const CounterRequest& bill) const {
        const NodeFilter as_slurm_sees = [&](const Shape& shape, NodePart part) {
            return !keep_counters_.slurm_keeps_cores() ||
                   excess(Meter::cores, shape, footprint_.use(shape.hardware, part)) <=
                       spare(Meter::cores, shape);
        };
        return keep_counters_.quirks().overlooks_task_gres && !bill.per_task().empty() &&
               std::ranges::any_of(candidates_.shapes, [&](const Candidate& candidate) {
                   return capacity(footprint_, *candidate.shape, as_slurm_sees).tasks >
                          capacity(footprint_, *candidate.shape, under(footprint_, bill)).tasks;
               });
    }

    /// Leaves Slurm no choice of nodes that has too few counters.
    [[nodiscard]] std::optional<KeepPlan> sure_plan(const CounterRequest& bill) const {
        KeepPlan plan = plan_of(bill);
        if (!misleads(bill) || footprint_.shared_devices() > 0 || footprint_.request().lists_tasks)
            return plan;
        const auto choice = sure_choice(footprint_, candidates_, under(footprint_, bill));
        if (!choice)
            return std::nullopt;
        plan.nodes = choice->nodes;
        plan.excluded_nodes = joined(choice->excluded, ",");
        return plan;
    }

    /// For each shape, the fewest nodes at which it holds an even part. No other count can be best.
    [[nodiscard]] std::set<std::uint64_t> even_node_counts() const {
        const Span nodes = footprint_.nodes();
        std::set<std::uint64_t> counts;
        for (const Candidate& candidate : candidates_.shapes) {
            const NodePart room = capacity(footprint_, *candidate.shape, leaving_kept(footprint_));
            if (candidate.nodes == 0 || room.tasks == 0)
                continue;
            const std::uint64_t count =
                std::max({nodes.least, divide_up(footprint_.tasks(), room.tasks),
                          divide_up(footprint_.shared_devices(), room.share)});
            if (count <= nodes.most)
                counts.insert(count);
        }
        return counts;
    }

    [[nodiscard]] std::optional<KeepPlan> evenly(bool with_tasks) const {
        const Request& request = footprint_.request();
        if (request.lists_tasks)
            return std::nullopt;
        for (const std::uint64_t nodes : even_node_counts()) {
            const NodeFootprint even(spread_evenly(footprint_, nodes, with_tasks),
                                     candidates_.named_nodes);
            const CounterRequest bill(even, candidates_, keep_counters_,
                                      CounterRequest::Terms::shared);
            if (!admits(even, bill))
                continue;
            KeepPlan plan = plan_of(bill);
            plan.nodes = nodes;
            if (request.tasks_per_node == 0)
                plan.tasks_per_node = even.request().tasks_per_node;
            add_spread_devices(request, even.request(), plan);
            return plan;
        }
        return std::nullopt;
    }

    /// With a limit on the tasks of a core, Slurm never starts a GPU job that must go round the
    /// restricted cores of other GPUs, unless it is told the tasks on a node.
    [[nodiscard]] std::optional<KeepPlan> past_restricted_cores() const {
        const Request& request = footprint_.request();
        const auto passes_a_socket = [&](const Candidate& candidate) {
            const Shape& shape = *candidate.shape;
            const Use use = footprint_.use(shape.hardware, {footprint_.tasks_on_node().most, 1});
            return shape.keep && shape.hardware.threads_per_core > 1 &&
                   use.cores + shape.keep->cores * beyond(shape.hardware.devices(), use.devices) >
                       cores_per_block(shape.hardware);
        };
        if (!keep_counters_.slurm_keeps_cores() || !footprint_.wants_devices() ||
            request.tasks_per_core == 0 || request.tasks < 2 ||
            request.tasks_per_node + request.tasks_per_gpu > 0 ||
            std::ranges::none_of(candidates_.shapes, passes_a_socket))
            return std::nullopt;
        auto even = evenly(true);
        if (!even || request.tasks % even->nodes != 0)
            return std::nullopt;
        even->tasks_per_node = request.tasks / even->nodes;
        return even;
    }

    /// A price by the node, for a job that a price for each task would confine to a socket.
    [[nodiscard]] std::optional<KeepPlan>
    beyond_device_sockets(const CounterRequest& as_asked) const {
        const bool has_devices =
            std::ranges::any_of(footprint_.request().gres_per_node, &Gres::is_device);
        const auto is_on_their_sockets = [&](const Shape& shape, NodePart part) {
            return leaves_kept(footprint_, shape, part) &&
                   footprint_.use(shape.hardware, part).cores <= cores_per_block(shape.hardware);
        };
        if (!keep_counters_.quirks().task_gres_confines || !has_devices ||
            as_asked.per_task().empty())
            return std::nullopt;
        if (auto even = evenly(true))
            return even;
        if (reach(footprint_, candidates_, is_on_their_sockets).suffices)
            return std::nullopt;
        const CounterRequest flat(footprint_, candidates_, keep_counters_,
                                  CounterRequest::Terms::flat);
        if (admits(footprint_, flat))
            return plan_of(flat);
        if (fits_without_keep())
            throw Error("{}", explain_keep_refusal(footprint_, candidates_));
        return std::nullopt;
    }

    /// Nodes that can hold no part of the job still raise its price, unless it is kept off them.
    [[nodiscard]] std::optional<KeepPlan> on_usable_shapes() const {
        Candidates usable{.named_nodes = candidates_.named_nodes};
        std::vector<std::string_view> others;
        for (const Candidate& candidate : candidates_.shapes)
            if (candidate.named > 0 ||
                (candidate.nodes > 0 &&
                 capacity(footprint_, *candidate.shape, leaving_kept(footprint_)).tasks > 0))
                usable.shapes.push_back(candidate);
            else
                others.push_back(candidate.shape->hosts);
        for (const auto terms : {CounterRequest::Terms::shared, CounterRequest::Terms::alone})
            if (const CounterRequest bill(footprint_, usable, keep_counters_, terms);
                reach(footprint_, usable, under(footprint_, bill)).suffices && !misleads(bill)) {
                KeepPlan plan = plan_of(bill);
                plan.excluded_nodes = joined(others, ",");
                return plan;
            }
        return std::nullopt;
    }

    /// Such a job needs no counters, as it is left only the nodes whose devices it all asks for.
    [[nodiscard]] KeepPlan off_idle_devices() const {
        KeepPlan plan;
        const Span nodes = footprint_.nodes();
        const std::uint64_t most =
            std::min({nodes.most, footprint_.shared_devices(), nodes_in(candidates_.shapes)});
        for (std::uint64_t count = nodes.least; count <= most; ++count) {
            const Request even = spread_evenly(footprint_, count);
            if (takes_all_devices({even, candidates_.named_nodes}, plan)) {
                plan.nodes = count;
                add_spread_devices(footprint_.request(), even, plan);
                return plan;
            }
        }
        if (!takes_all_devices(footprint_, plan) && fits_without_keep())
            throw Error("{}", explain_shut_out(footprint_, candidates_));
        return plan;
    }

    /// Whether the job fits the nodes on which it leaves no device idle. Excludes the others.
    bool takes_all_devices(const NodeFootprint& footprint, KeepPlan& plan) const {
        const auto leaves_none = [&](const Shape& shape, NodePart /*part*/ = {}) {
            return !shape.keep ||
                   footprint.use(shape.hardware, {footprint.tasks_on_node().least, 1}).devices >=
                       shape.hardware.devices();
        };
        std::vector<std::string_view> others;
        for (const Candidate& candidate : candidates_.shapes)
            if (!leaves_none(*candidate.shape))
                others.push_back(candidate.shape->hosts);
        plan.excluded_nodes = joined(others, ",");
        return reach(footprint, candidates_, leaves_none).suffices;
    }

    NodeFootprint footprint_;
    const Candidates& candidates_;
    const KeepCounters& keep_counters_;
};

} // namespace

KeepPlan choose_layout(const Request& request, const Candidates& candidates,
                       const KeepCounters& keep_counters) {
    return Planner(request, candidates, keep_counters).plan();
}

Request spread_evenly(const NodeFootprint& footprint, std::uint64_t nodes, bool with_tasks) {
    Request even = footprint.request();
    even.min_nodes = even.max_nodes = nodes;
    if (with_tasks && nodes > 1 && even.tasks > 0 && even.tasks_per_node == 0 &&
        even.tasks_per_gpu == 0) {
        even.tasks_per_node = divide_up(even.tasks, nodes);
        even.min_cpus_per_node = std::max(even.min_cpus_per_node,
                                          times(even.tasks_per_node, or_one(even.cpus_per_task)));
    }
    for (const Gres& total : even.gres_per_job)
        if (total.count % nodes == 0 && footprint.shared_devices() > 0 && even.tasks_per_gpu == 0 &&
            std::ranges::none_of(even.gres_per_node,
                                 [&](const Gres& gres) { return gres.is_like(total); }))
            even.gres_per_node.push_back({total.name, total.type, total.count / nodes});
    return even;
}

void add_spread_devices(const Request& asked, const Request& even, KeepPlan& plan) {
    plan.gres_per_node.insert(plan.gres_per_node.begin(),
                              even.gres_per_node.begin() + std::ssize(asked.gres_per_node),
                              even.gres_per_node.end());
}

} // namespace mortise
