#include "pbs/core/node_format.hpp"

#include "pbs/core/job_format.hpp"
#include "util/arithmetic.hpp"
#include "util/strings.hpp"

#include <algorithm>

namespace mortise::pbs {
namespace {

/// Slurm has no slots, so each job's are its part of the CPUs, numbered in the order of the jobs.
std::string jobs_on(const Node& node) {
    Words parts;
    std::uint64_t next = 0;
    for (const Node::Tenant& tenant : node.tenants) {
        const std::uint64_t slots = or_one(tenant.cpus * node.slots / or_one(node.cpus));
        parts.push_back(slot_range(next, slots) + "/" + tenant.id);
        next += slots;
    }
    return joined(parts, ",");
}

} // namespace

Words Node::states() const {
    Words all = faults;
    if (is_full)
        all.emplace_back("job-exclusive");
    return all.empty() ? Words{"free"} : all;
}

bool Node::is_in(const std::string& state) const {
    const Words own = states();
    const auto has = [&](std::string_view wanted) { return std::ranges::count(own, wanted) > 0; };
    const bool is_out = has("down") || has("offline") || has("state-unknown");
    if (state.empty() || state == "up")
        return is_out == state.empty();
    if (state == "active")
        return has("job-exclusive");
    return state == "all" || has(state == "unknown" ? "state-unknown" : state);
}

Report report_on(const Node& node) {
    Report report{node.name};
    report.add("state", joined(node.states(), ","));
    report.add("power_state", node.is_asleep ? "Shutdown" : "Running");
    report.add("np", std::to_string(node.slots));
    report.add("properties", joined(node.properties, ","));
    report.add("ntype", "cluster");
    report.add("jobs", jobs_on(node));
    if (node.seen != 0)
        report.add("status",
                   fmt::format("opsys=linux,ncpus={},physmem={}kb,loadave={:.2f},rectime={}",
                               node.cpus, node.memory * 1024, node.load, node.seen));
    report.add("note", node.note);
    // No such service listens, but scripts count lines.
    report.add("mom_service_port", "15002");
    report.add("mom_manager_port", "15003");
    if (node.gpus > 0)
        report.add("gpus", std::to_string(node.gpus));
    return report;
}

std::string list_row(const Node& node, bool with_note) {
    const std::string states = joined(node.states(), ",");
    return with_note && !node.note.empty()
               ? fmt::format("{:<20.20} {:<26.26} {}\n", node.name, states, printable(node.note))
               : fmt::format("{:<20.20} {}\n", node.name, states);
}

} // namespace mortise::pbs
