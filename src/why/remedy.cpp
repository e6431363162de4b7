#include "why/remedy.hpp"

#include "budget/pricing/max_cost.hpp"
#include "request/capacity.hpp"
#include "site/gpu_parts.hpp"
#include "util/error.hpp"
#include "util/strings.hpp"
#include "why/edit.hpp"
#include "why/knobs.hpp"
#include "why/other_queues.hpp"
#include "why/wording.hpp"

#include <algorithm>

namespace mortise::why {
namespace {

class Search {
public:
    Search(const StartCheck& start_check, const Job& job, const Wish& wish)
        : start_check_(start_check), cluster_(start_check.cluster()), job_(job), wish_(wish),
          knobs_(knobs_of(wish)), committed_(cost_of(trial_of(cluster_, job))) {
        std::ranges::transform(knobs_, std::back_inserter(asked_), &Knob::asked);
    }

    /// As it is, or with what it can give up at no loss.
    [[nodiscard]] std::optional<Remedy> move_to(const OtherQueue& queue) const {
        Values free = asked_;
        for (std::size_t knob = 0; knob < knobs_.size(); ++knob)
            free[knob] = knobs_[knob].harm.empty() ? knobs_[knob].least : asked_[knob];
        for (const Values& values : {asked_, free})
            if (starts(with(values, queue)))
                return remedy_of(values, queue);
        return std::nullopt;
    }

    [[nodiscard]] std::optional<Remedy> ask_less() const {
        std::vector<Values> found;
        for (std::size_t knob = 0; knob < knobs_.size(); ++knob)
            if (Values values = asked_; raise(values, knob))
                found.push_back(values);
        // Failing that, it asks the least of everything, and takes back what it can.
        Values values(knobs_.size());
        std::ranges::transform(knobs_, values.begin(), &Knob::least);
        if (found.empty() && starts(with(values))) {
            for (std::size_t knob = knobs_.size(); knob-- > 0;) // its time first
                raise(values, knob);
            found.push_back(values);
        }
        std::erase(found, asked_);
        if (found.empty())
            return std::nullopt;
        return remedy_of(std::ranges::min(found, {}, [&](const Values& one) { return loss(one); }));
    }

private:
    using Values = std::vector<std::uint64_t>;

    [[nodiscard]] Wish with(const Values& values, const OtherQueue& queue = {}) const {
        Wish wish = wish_;
        for (std::size_t knob = 0; knob < knobs_.size(); ++knob)
            if (values[knob] != asked_[knob])
                knobs_[knob].set(wish, values[knob]);
        Request& request = wish.request;
        request.queues = queue.name.empty() ? request.queues : queue.name;
        if (request.shuts_out.empty() && request.whole_nodes == wish_.request.shuts_out)
            request.whole_nodes.clear();
        request.all_memory = request.all_memory && !request.shuts_out.empty();
        if (request.tasks_per_node > 0 && request.max_nodes > 0)
            request.tasks = std::min(request.tasks, request.tasks_per_node * request.max_nodes);
        // With fewer tasks, sbatch would cut the nodes down to them.
        if (request.tasks > 0 && request.max_nodes > 0)
            request.tasks = std::max(request.tasks, request.min_nodes);
        wish.is_new = edit_between(cluster_, wish_, wish).empty();
        return wish;
    }

    [[nodiscard]] Cost cost_of(const TrialRequest& trial) const {
        if (!cluster_.site().has_budgets())
            return {};
        const PricedJob priced{.project = job_.project,
                               .qos = job_.qos,
                               .request = trial.request,
                               .minutes = trial.minutes};
        return MaxCost(cluster_.index(), priced).cost({});
    }

    [[nodiscard]] bool starts(const Wish& wish) const try {
        const TrialRequest trial = trial_of(cluster_, wish);
        return start_check_.starts(trial) &&
               std::ranges::all_of(cost_of(trial), [&](const auto& due) {
                   return committed_.contains(due.first) && due.second <= committed_.at(due.first);
               });
    } catch (const Error&) {
        return false; // a policy would refuse it
    }

    /// To the most with which it starts. False if it does not start with the least.
    bool raise(Values& values, std::size_t knob) const {
        const std::uint64_t before = values[knob];
        const std::uint64_t most =
            last_allowed({knobs_[knob].least, knobs_[knob].asked}, [&](std::uint64_t tried) {
                values[knob] = tried;
                return starts(with(values));
            });
        values[knob] = most > 0 ? most : before;
        return most > 0;
    }

    [[nodiscard]] bool may_get_a_slice(const Wish& wish) const {
        for (const Candidate& candidate : cluster_.index().candidates(wish.request).shapes)
            for (const auto* list : wish.request.gres_lists())
                for (const Gres& gres : *list)
                    if (std::ranges::any_of(candidate.shape->hardware.gpus, [&](const Gpu& gpu) {
                            return gres.name == "gpu" && gres.accepts_type(gpu.type) &&
                                   part_of_card(gpu.type) < 1;
                        }))
                        return true;
        return false;
    }

    /// Any harm is worse than none.
    [[nodiscard]] std::pair<bool, double> loss(const Values& values) const {
        std::pair<bool, double> sum;
        for (std::size_t knob = 0; knob < knobs_.size(); ++knob) {
            sum.first |= values[knob] != asked_[knob] && !knobs_[knob].harm.empty();
            sum.second += knobs_[knob].loss(values[knob]);
        }
        return sum;
    }

    [[nodiscard]] Remedy remedy_of(const Values& values, const OtherQueue& queue = {}) const {
        std::vector<std::string> changes;
        std::set<std::string_view> harms{queue.harm};
        for (std::size_t knob = 0; knob < knobs_.size(); ++knob)
            if (values[knob] != asked_[knob]) {
                changes.push_back(knobs_[knob].describe(values[knob]));
                harms.insert(knobs_[knob].harm);
            }
        const Wish wish = with(values, queue);
        if (may_get_a_slice(wish) && !may_get_a_slice(wish_))
            harms.insert("It may then get a MIG slice, and not a whole GPU.");
        harms.erase("");
        std::string how = queue.name.empty() ? "" : " in queue " + queue.name;
        how += changes.empty() ? "" : " with " + listed(changes, changes.size());
        how = wish.is_new ? "Submitted again" + how : upper_case(how.substr(1, 1)) + how.substr(2);
        Remedy remedy{.text = how + ", it would start now.", .warning = joined(harms, " ")};
        if (!wish.is_new) {
            remedy.command = fmt::format("scontrol update job={} {}", scontrol_name(job_),
                                         edit_between(cluster_, wish_, wish));
            return remedy;
        }
        remedy.options = request_options(wish.request);
        if (wish.minutes < static_cast<std::uint64_t>(longest_limit.count()))
            remedy.options.push_back("--time=" +
                                     format_duration(std::chrono::minutes(wish.minutes)));
        if (!job_.reservation.empty())
            remedy.options.push_back("--reservation=" + job_.reservation);
        return remedy;
    }

    const StartCheck& start_check_;
    const ClusterState& cluster_;
    const Job& job_;
    const Wish& wish_;
    std::vector<Knob> knobs_;
    Cost committed_;
    Values asked_;
};

} // namespace

std::optional<Remedy> best_move(const StartCheck& start_check, const Job& job, const Wish& wish,
                                const Sources& sources) {
    const Search search(start_check, job, wish);
    std::optional<Limits> limits;
    for (const OtherQueue& queue : other_queues(start_check.cluster(), job, wish))
        if (auto found = search.move_to(queue)) {
            if (!limits)
                limits = sources.limits(job.user);
            if (may_use_queue(*limits, job.project, queue.name))
                return found;
        }
    return std::nullopt;
}

std::optional<Remedy> best_change(const StartCheck& start_check, const Job& job, const Wish& wish,
                                  const Sources& sources) {
    std::optional<Remedy> moved = best_move(start_check, job, wish, sources);
    if (moved && moved->warning.empty())
        return moved;
    const std::optional<Remedy> less = Search(start_check, job, wish).ask_less();
    return !moved || (less && less->warning.empty()) ? less : moved;
}

} // namespace mortise::why
