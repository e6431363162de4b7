#include "why/remedy.hpp"

#include "budget/pricing/max_cost.hpp"
#include "request/capacity.hpp"
#include "util/arithmetic.hpp"
#include "util/strings.hpp"
#include "why/wording.hpp"

#include <fmt/ranges.h>

#include <algorithm>

namespace mortise::why {
namespace {

/// Something that a job could ask less of. One that is only on or off is 2 or 1.
struct Knob {
    std::uint64_t asked = 0;
    std::uint64_t least = 1;
    std::function<void(Resubmission&, std::uint64_t)> set;
    std::function<std::string(std::uint64_t)> describe;
    double weight = 1; ///< what giving up all of it counts for

    [[nodiscard]] double loss(std::uint64_t value) const {
        return weight * static_cast<double>(asked - value) / static_cast<double>(asked);
    }
};

constexpr std::array gres_lists{&Request::gres_per_node, &Request::gres_per_job,
                                &Request::gres_per_task, &Request::gres_per_socket};
constexpr std::uint64_t least_minutes = 5;
constexpr std::uint64_t least_part_of_memory = 8;

std::string duration_text(std::uint64_t minutes) {
    return format_duration(std::chrono::minutes(minutes));
}

Knob time_knob(std::uint64_t minutes) {
    return {minutes, std::min(minutes, least_minutes),
            [](Resubmission& changed, std::uint64_t value) { changed.minutes = value; },
            [](std::uint64_t value) { return "--time=" + duration_text(value); }, 0.5};
}

void add_count_knobs(const Request& request, std::vector<Knob>& knobs) {
    const auto add = [&](const char* option, std::uint64_t Request::*field, const char* unit = "") {
        knobs.push_back(
            {request.*field, *unit != '\0' ? or_one(request.*field / least_part_of_memory) : 1,
             [=](Resubmission& anew, std::uint64_t value) { anew.request.*field = value; },
             [=](std::uint64_t value) { return fmt::format("--{}={}{}", option, value, unit); }});
    };
    add("blocks", &Request::blocks);
    add("cpus-per-task", &Request::cpus_per_task);
    add("cpus-per-gpu", &Request::cpus_per_gpu);
    add("mincpus", &Request::min_cpus_per_node);
    add("mem", &Request::memory_per_node, "M");
    add("mem-per-cpu", &Request::memory_per_cpu, "M");
    add("mem-per-gpu", &Request::memory_per_gpu, "M");
    // With a count for each node, the total follows from that.
    add(request.tasks_per_node > 0 ? "ntasks-per-node" : "ntasks",
        request.tasks_per_node > 0 ? &Request::tasks_per_node : &Request::tasks);
    if (request.max_nodes > 0 && request.required_nodes.empty())
        knobs.push_back({request.min_nodes, 1,
                         [](Resubmission& anew, std::uint64_t value) {
                             anew.request.min_nodes = anew.request.max_nodes = value;
                         },
                         [](std::uint64_t value) { return fmt::format("--nodes={}", value); }});
}

void add_device_knobs(const Request& request, std::vector<Knob>& knobs) {
    for (const auto list : gres_lists)
        for (std::size_t position = 0; position < (request.*list).size(); ++position) {
            const Gres gres = (request.*list)[position];
            knobs.push_back({gres.count, 1,
                             [=](Resubmission& anew, std::uint64_t value) {
                                 (anew.request.*list)[position].count = value;
                             },
                             [=](std::uint64_t value) {
                                 return describe({gres.name, "", value});
                             }});
            knobs.push_back(
                {gres.type.empty() || (request.*list).size() > 1 ? 0U : 2U, 1,
                 [=](Resubmission& anew, std::uint64_t value) {
                     (anew.request.*list)[position].type = value > 1 ? gres.type : "";
                 },
                 [=](std::uint64_t /*value*/) { return "any type of " + noun_for(gres); }, 0.4});
        }
}

std::vector<Knob> knobs_of(const Resubmission& anew) {
    const Request& request = anew.request;
    std::vector<Knob> knobs;
    const auto add_choice = [&](const std::string& option, std::string Request::*field) {
        knobs.push_back({(request.*field).empty() ? 0U : 2U, 1,
                         [=](Resubmission& changed, std::uint64_t value) {
                             changed.request.*field = value > 1 ? request.*field : "";
                         },
                         [=](std::uint64_t /*value*/) { return "no " + option; }, 0.4});
    };
    add_device_knobs(request, knobs);
    add_choice("--constraint", &Request::constraint);
    add_count_knobs(request, knobs);
    add_choice("--nodelist", &Request::required_nodes);
    add_choice(request.shuts_out, &Request::shuts_out);
    knobs.push_back(time_knob(anew.minutes));
    std::erase_if(knobs, [](const Knob& knob) { return knob.asked <= knob.least; });
    return knobs;
}

class Search {
public:
    Search(const StartCheck& start_check, Resubmission anew)
        : start_check_(&start_check), anew_(std::move(anew)), knobs_(knobs_of(anew_)) {
        std::ranges::transform(knobs_, std::back_inserter(asked_), &Knob::asked);
    }

    std::optional<Remedy> best() {
        std::vector<Values> found;
        for (std::size_t knob = 0; knob < knobs_.size(); ++knob)
            if (Values values = asked_; raise(values, knob))
                found.push_back(values);
        // Failing that, it asks the least of everything, and takes back what it can.
        Values values(knobs_.size());
        std::ranges::transform(knobs_, values.begin(), &Knob::least);
        if (found.empty() && start_check_->starts(with(values))) {
            for (std::size_t knob = 0; knob < knobs_.size(); ++knob)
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

    [[nodiscard]] Resubmission with(const Values& values) const {
        Resubmission anew = anew_;
        for (std::size_t knob = 0; knob < knobs_.size(); ++knob)
            knobs_[knob].set(anew, values[knob]);
        Request& request = anew.request;
        if (request.shuts_out.empty() && request.whole_nodes == anew_.request.shuts_out)
            request.whole_nodes.clear();
        request.all_memory = request.all_memory && !request.shuts_out.empty();
        if (request.tasks_per_node > 0 && request.max_nodes > 0)
            request.tasks = std::min(request.tasks, request.tasks_per_node * request.max_nodes);
        // With fewer tasks, sbatch would cut the nodes down to them.
        if (request.tasks > 0 && request.max_nodes > 0)
            request.tasks = std::max(request.tasks, request.min_nodes);
        return anew;
    }

    /// To the most with which it starts. False if it does not start with the least.
    bool raise(Values& values, std::size_t knob) const {
        const std::uint64_t before = values[knob];
        const std::uint64_t most =
            last_allowed({knobs_[knob].least, knobs_[knob].asked}, [&](std::uint64_t tried) {
                values[knob] = tried;
                return start_check_->starts(with(values));
            });
        values[knob] = most > 0 ? most : before;
        return most > 0;
    }

    [[nodiscard]] double loss(const Values& values) const {
        double sum = 0;
        for (std::size_t knob = 0; knob < knobs_.size(); ++knob)
            sum += knobs_[knob].loss(values[knob]);
        return sum;
    }

    [[nodiscard]] Remedy remedy_of(const Values& values) const {
        std::vector<std::string> changes;
        for (std::size_t knob = 0; knob < knobs_.size(); ++knob)
            if (values[knob] != asked_[knob])
                changes.push_back(knobs_[knob].describe(values[knob]));
        const Resubmission anew = with(values);
        Remedy remedy{.text = fmt::format("Submitted again with {}, it would start now.",
                                          listed(changes, changes.size())),
                      .options = request_options(anew.request)};
        if (anew.minutes < static_cast<std::uint64_t>(longest_limit.count()))
            remedy.options.push_back("--time=" + duration_text(anew.minutes));
        return remedy;
    }

    const StartCheck* start_check_;
    Resubmission anew_;
    std::vector<Knob> knobs_;
    Values asked_;
};

} // namespace

std::optional<Remedy> smallest_change(const StartCheck& start_check, const Job& job,
                                      const TrialRequest& trial,
                                      const std::optional<Resubmission>& anew) {
    // Its time limit is the one thing that it can give up without losing its place.
    const Knob time = time_knob(trial.minutes);
    const std::uint64_t minutes = last_allowed({time.least, time.asked}, [&](std::uint64_t tried) {
        TrialRequest shorter = trial;
        shorter.minutes = tried;
        return start_check.starts(shorter);
    });
    if (minutes > 0)
        return Remedy{
            fmt::format("With a time limit of {}, it would start now.", duration_text(minutes)),
            fmt::format("scontrol update job={} TimeLimit={}", scontrol_name(job),
                        duration_text(minutes))};
    std::optional<Remedy> remedy = anew ? Search(start_check, *anew).best() : std::nullopt;
    if (remedy && !job.reservation.empty())
        remedy->options.push_back("--reservation=" + job.reservation);
    return remedy;
}

} // namespace mortise::why
