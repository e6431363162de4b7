#include "why/wording.hpp"

#include "request/node_demand.hpp"
#include "request/node_footprint.hpp"
#include "status/occupancy.hpp"
#include "util/strings.hpp"
#include "util/units.hpp"

#include <fmt/ranges.h>

#include <ctime>

namespace mortise::why {
namespace {

std::string formatted(std::time_t time, const char* pattern) {
    const std::tm parts = local_time(time);
    std::array<char, 64> text{};
    std::strftime(text.data(), text.size(), pattern, &parts);
    return text.data();
}

} // namespace

std::string clock_text(Time time, Time now) {
    if (formatted(time, "%F") == formatted(now, "%F"))
        return formatted(time, "%H:%M %Z");
    const bool is_year_plain = formatted(time, "%Y") == formatted(now, "%Y") ||
                               std::chrono::seconds(std::abs(time - now)) < std::chrono::days(90);
    return formatted(time, is_year_plain ? "%-d %b %H:%M %Z" : "%-d %b %Y");
}

std::string holder_text(const Job& job, Time now) {
    if (&job == &unseen_job())
        return "jobs that you may not see";
    return fmt::format("job {} ({}, {}) {}", job.label, job.user, quote(job.name),
                       job.state == "suspended" ? "while it is suspended"
                       : job.end == 0           ? "with no time limit"
                                                : "until " + clock_text(job.end, now));
}

std::string scontrol_name(const Job& job) {
    return shell_word(job.array == 0 || parse_count(job.members)
                          ? job.label
                          : fmt::format("{}_[{}]", job.array, job.members));
}

std::string listed(const std::vector<std::string>& items, std::size_t most) {
    std::vector<std::string> shown(items.begin(),
                                   items.begin() + static_cast<long>(std::min(items.size(), most)));
    if (items.size() > most)
        shown.push_back(fmt::format("{} more", items.size() - most));
    if (shown.size() < 2)
        return shown.empty() ? "" : shown.front();
    return fmt::format("{} and {}", fmt::join(shown.begin(), shown.end() - 1, ", "), shown.back());
}

std::string request_text(const Request& request) {
    const Span nodes = NodeFootprint(request, 0).nodes();
    const NodeDemand demand = demand_on(request, nodes.least);
    std::vector<std::string> parts{request.blocks > 0 ? counted(request.blocks, "block")
                                                      : counted(demand.cpus, "CPU")};
    if (demand.memory > 0 && request.blocks == 0)
        parts.push_back(format_size(demand.memory) + " of memory");
    for (const Gres& gres : demand.gres)
        parts.push_back(describe(gres));
    std::string text = fmt::format("{} on {}{}{}", listed(parts, parts.size()),
                                   nodes.least > 1 ? "each of " : "", counted(nodes.least, "node"),
                                   nodes.most > nodes.least ? ", or spread over more" : "");
    if (!request.shuts_out.empty())
        text += fmt::format(", alone ({})", request.shuts_out);
    if (!request.constraint.empty())
        text += fmt::format(", with {}", quote(request.constraint));
    if (!request.required_nodes.empty())
        text += fmt::format(", namely {}", request.required_nodes);
    return text;
}

std::vector<std::string> request_options(const Request& request) {
    std::vector<std::string> options;
    const auto text = [&](const char* name, const std::string& value) {
        if (!value.empty())
            options.push_back(fmt::format("--{}={}", name, value));
    };
    const auto count = [&](const char* name, std::uint64_t value, const char* unit = "") {
        text(name, value > 0 ? fmt::format("{}{}", value, unit) : "");
    };
    text("partition", request.queues);
    count("blocks", request.blocks);
    if (request.max_nodes > 0)
        text("nodes", request.max_nodes == request.min_nodes
                          ? std::to_string(request.min_nodes)
                          : fmt::format("{}-{}", request.min_nodes, request.max_nodes));
    for (const auto& [name, value] : {std::pair("ntasks", request.tasks),
                                      {"ntasks-per-node", request.tasks_per_node},
                                      {"ntasks-per-socket", request.tasks_per_socket},
                                      {"ntasks-per-core", request.tasks_per_core},
                                      {"ntasks-per-gpu", request.tasks_per_gpu},
                                      {"cpus-per-task", request.cpus_per_task},
                                      {"cpus-per-gpu", request.cpus_per_gpu},
                                      {"mincpus", request.min_cpus_per_node},
                                      {"threads-per-core", request.threads_per_core}})
        count(name, value);
    count("mem", request.memory_per_node, "M");
    count("mem-per-cpu", request.memory_per_cpu, "M");
    count("mem-per-gpu", request.memory_per_gpu, "M");
    text("gres", format_gres(request.gres_per_node, ""));
    std::vector<Gres> gpus_per_task;
    std::vector<Gres> others_per_task;
    for (const Gres& gres : request.gres_per_task)
        (gres.name == "gpu" ? gpus_per_task : others_per_task).push_back(gres);
    text("tres-per-task", format_gres(others_per_task, "gres/"));
    for (const auto& [name, list] : {std::pair("gpus", &request.gres_per_job),
                                     {"gpus-per-task", &gpus_per_task},
                                     {"gpus-per-socket", &request.gres_per_socket}})
        for (const Gres& gres : *list)
            text(name, gres.type.empty() ? std::to_string(gres.count)
                                         : fmt::format("{}:{}", gres.type, gres.count));
    count("sockets-per-node", request.sockets_per_node);
    text("constraint", request.constraint);
    text("nodelist", request.required_nodes);
    text("exclude", request.excluded_nodes);
    if (request.overcommit)
        options.emplace_back("--overcommit");
    if (request.shuts_out == "--exclusive" || request.shuts_out == "--mem=0")
        options.push_back(request.shuts_out);
    return options;
}

} // namespace mortise::why
