#include "why/knobs.hpp"

#include "util/arithmetic.hpp"

#include <fmt/format.h>

namespace mortise::why {
namespace {

constexpr std::string_view harm_of_less_memory =
    "The job is killed if it needs more memory than that.";
constexpr std::string_view harm_of_fewer =
    "With fewer, the job may take longer than its time limit, or may not work.";
constexpr std::string_view harm_of_any_node = "The job may depend on what it gives up.";

/// Few jobs ask for twice the time or memory that they need, and the others would be killed.
std::uint64_t half_of(std::uint64_t amount) {
    return divide_up(amount, 2);
}

void add_count_knobs(const Request& request, std::vector<Knob>& knobs) {
    const auto add = [&](const char* option, std::uint64_t Request::*field, bool is_size = false) {
        knobs.push_back({request.*field, is_size ? half_of(request.*field) : 1,
                         [=](Wish& wish, std::uint64_t value) { wish.request.*field = value; },
                         [=](std::uint64_t value) {
                             return fmt::format("--{}={}{}", option, value, is_size ? "M" : "");
                         },
                         is_size ? harm_of_less_memory : harm_of_fewer, is_size ? 2.0 : 1.0});
    };
    add("blocks", &Request::blocks);
    add("cpus-per-task", &Request::cpus_per_task);
    add("cpus-per-gpu", &Request::cpus_per_gpu);
    add("mincpus", &Request::min_cpus_per_node);
    add("mem", &Request::memory_per_node, true);
    add("mem-per-cpu", &Request::memory_per_cpu, true);
    add("mem-per-gpu", &Request::memory_per_gpu, true);
    // With a count for each node, the total follows from that.
    add(request.tasks_per_node > 0 ? "ntasks-per-node" : "ntasks",
        request.tasks_per_node > 0 ? &Request::tasks_per_node : &Request::tasks);
    if (request.max_nodes > 0 && request.required_nodes.empty())
        knobs.push_back({request.min_nodes, 1,
                         [](Wish& wish, std::uint64_t value) {
                             wish.request.min_nodes = wish.request.max_nodes = value;
                         },
                         [](std::uint64_t value) { return fmt::format("--nodes={}", value); },
                         harm_of_fewer});
}

void add_device_knobs(const Request& request, std::vector<Knob>& knobs) {
    for (const auto list : {&Request::gres_per_node, &Request::gres_per_job,
                            &Request::gres_per_task, &Request::gres_per_socket})
        for (std::size_t position = 0; position < (request.*list).size(); ++position) {
            const Gres gres = (request.*list)[position];
            knobs.push_back({gres.count, 1,
                             [=](Wish& wish, std::uint64_t value) {
                                 (wish.request.*list)[position].count = value;
                             },
                             [=](std::uint64_t value) {
                                 return describe({gres.name, "", value});
                             },
                             harm_of_fewer});
            knobs.push_back(
                {gres.type.empty() || (request.*list).size() > 1 ? 0U : 2U, 1,
                 [=](Wish& wish, std::uint64_t value) {
                     (wish.request.*list)[position].type = value > 1 ? gres.type : "";
                 },
                 [=](std::uint64_t /*value*/) { return "any type of " + noun_for(gres); },
                 gres.name == "gpu" ? "" : harm_of_any_node, 0.4});
        }
}

} // namespace

std::vector<Knob> knobs_of(const Wish& wish) {
    const Request& request = wish.request;
    std::vector<Knob> knobs;
    const auto add_choice = [&](const std::string& option, std::string Request::*field) {
        knobs.push_back({(request.*field).empty() ? 0U : 2U, 1,
                         [=, asked = request.*field](Wish& changed, std::uint64_t value) {
                             changed.request.*field = value > 1 ? asked : "";
                         },
                         [=](std::uint64_t /*value*/) { return "no " + option; }, harm_of_any_node,
                         0.4});
    };
    add_device_knobs(request, knobs);
    add_choice("--constraint", &Request::constraint);
    add_count_knobs(request, knobs);
    add_choice("--nodelist", &Request::required_nodes);
    add_choice(request.shuts_out, &Request::shuts_out);
    knobs.push_back({wish.minutes, half_of(wish.minutes),
                     [](Wish& changed, std::uint64_t value) { changed.minutes = value; },
                     [](std::uint64_t value) {
                         return "a time limit of " + format_duration(std::chrono::minutes(value));
                     },
                     harm_of_less_time, 2});
    std::erase_if(knobs, [](const Knob& knob) { return knob.asked <= knob.least; });
    return knobs;
}

} // namespace mortise::why
