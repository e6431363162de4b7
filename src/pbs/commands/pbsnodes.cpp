#include "pbs/commands/commands.hpp"
#include "pbs/commands/context.hpp"
#include "pbs/core/json_format.hpp"
#include "pbs/core/pro_format.hpp"
#include "pbs/slurm/jobs.hpp"
#include "pbs/slurm/nodes.hpp"
#include "util/strings.hpp"

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

namespace mortise::pbs::commands {
namespace {

using pbs::Code;
using pbs::Failure;
using pbs::Node;

const pbs::Words state_names{"active",        "all",           "busy",    "down",
                             "free",          "job-exclusive", "offline", "reserve",
                             "state-unknown", "unknown",       "up"};

std::vector<Node> nodes_of_server(Context& context, const std::string& server) {
    std::vector<Node> nodes = slurm::all_nodes();
    if (server.empty() || server == context.server().name())
        return nodes;
    std::unordered_set<std::string> members;
    for (const Queue& queue : context.queues_at("@" + server))
        members.insert(queue.nodes.begin(), queue.nodes.end());
    std::erase_if(nodes, [&](const Node& node) { return !members.contains(node.name); });
    return nodes;
}

/// Operands are names, or properties behind a colon.
std::vector<Node> chosen(std::vector<Node> nodes, const pbs::Words& operands) {
    if (operands.empty() || operands == pbs::Words{"ALL"})
        return nodes;
    std::vector<Node> found;
    for (const std::string& operand : operands) {
        const std::size_t before = found.size();
        std::ranges::copy_if(nodes, std::back_inserter(found), [&](const Node& node) {
            return operand.starts_with(':')
                       ? std::ranges::count(node.properties, operand.substr(1)) > 0
                       : node.name == operand;
        });
        if (found.size() > before)
            continue;
        pbs::Words known;
        for (const Node& node : nodes) {
            known.push_back(node.name);
            for (const std::string& property : node.properties)
                known.push_back(":" + property);
        }
        throw Failure(Code::unknown_node, "cannot locate specified node {}{}", quote(operand),
                      known.empty() ? "" : "; did you mean " + nearest(operand, known) + "?");
    }
    return found;
}

void add_slots_and_tenants(const Context& context, std::vector<Node>& nodes) {
    std::unordered_multimap<std::string_view, Node*> by_name;
    for (Node& node : nodes)
        by_name.emplace(node.name, &node);
    const auto for_node = [&](const std::string& name, const auto& action) {
        for (auto [entry, end] = by_name.equal_range(name); entry != end; ++entry)
            action(*entry->second);
    };
    const std::vector<Queue>& queues = context.site().queues;
    for (auto queue = queues.rbegin(); queue != queues.rend(); ++queue) // the first has the say
        if (queue->slots > 0)
            for (const std::string& name : queue->nodes)
                for_node(name, [&](Node& node) { node.slots = queue->slots; });
    if (std::ranges::none_of(nodes, &Node::is_in_use))
        return;
    std::vector<pbs::Job> jobs = slurm::all_jobs(slurm::Detail::full);
    std::erase_if(jobs, [](const pbs::Job& job) { return job.state != 'R'; });
    for (const pbs::Job& job : pbs::unfold_arrays(std::move(jobs)))
        for (const pbs::Host& host : job.hosts)
            for_node(host.name, [&](Node& node) {
                node.tenants.push_back({context.server().full_id(job.id), host.cpus});
            });
}

void change(const slurm::Controller& controller, const Node& node,
            const pbs::Arguments& arguments) {
    std::optional<std::string> note = arguments.last(arguments.has('C') ? 'C' : 'N');
    if (note == "n")
        note = "";
    if (const auto more = arguments.last('A'))
        note = node.note.empty() ? *more : node.note + " - " + *more;
    const bool clears = arguments.has('c') || arguments.has('r');
    if (note)
        controller.set_comment(node.name, *note);
    if (clears && node.is_in("offline"))
        controller.set_drain(node.name, "");
    if (const std::string reason = note.value_or(node.note);
        arguments.has('o') || (note && !clears && node.is_in("offline")))
        controller.set_drain(node.name, reason.empty() ? "offline" : reason);
}

void list(const std::vector<Node>& nodes, const std::string& state, bool with_note) {
    for (const Node& node : nodes)
        if (node.is_in(state))
            fmt::print("{}", pbs::list_row(node, with_note));
}

void show_as_torque(const std::vector<Node>& nodes, bool as_xml) {
    std::string text = as_xml ? "<Data>" : "";
    for (const Node& node : nodes)
        text += as_xml ? pbs::format_xml("Node", "name", pbs::report_on(node))
                       : pbs::format_node(pbs::report_on(node));
    fmt::print("{}{}", text, as_xml ? "</Data>\n" : "");
}

void show(const Context& context, const std::vector<Node>& nodes, const pbs::Arguments& arguments) {
    if (wants_json(arguments)) {
        JsonList list("nodes", context.server().name());
        for (const Node& node : nodes)
            fmt::print("{}", list.next(pro_report_on(node)));
        fmt::print("{}", list.end());
    } else if (arguments.has('S') || arguments.has('j')) {
        const NodeTable table{arguments.has('j'), !arguments.has('L')};
        fmt::print("{}", node_heading(table));
        for (const Node& node : nodes)
            fmt::print("{}", node_row(node, table));
    } else if (speaks_pro() && !arguments.has('x')) {
        for (const Node& node : nodes)
            fmt::print("{}", format_node(pro_report_on(node)));
    } else {
        show_as_torque(nodes, arguments.has('x'));
    }
}

} // namespace

int pbsnodes(const pbs::Arguments& arguments) {
    refuse_options(arguments, "dmp", "use scontrol");
    pbs::Words operands = arguments.all_operands();
    std::string state;
    if (arguments.has('l') && !operands.empty() &&
        std::ranges::count(state_names, lower_case(operands.front())) > 0) {
        state = lower_case(operands.front());
        operands.erase(operands.begin());
    }
    const bool changes = arguments.has_any("ocrNAC");
    if (changes && operands.empty())
        throw Failure(Code::usage, "name the nodes to change");

    Context context;
    std::vector<Node> nodes =
        chosen(nodes_of_server(context, arguments.last('s').value_or("")), operands);
    if (changes) {
        for (const Node& node : nodes)
            change(context.controller(), node, arguments);
    } else if (arguments.has('l')) {
        list(nodes, state, arguments.has('n') || speaks_pro());
    } else {
        add_slots_and_tenants(context, nodes);
        show(context, nodes, arguments);
    }
    return 0;
}

} // namespace mortise::pbs::commands
