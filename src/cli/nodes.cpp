#include "cli/commands.hpp"
#include "cli/json.hpp"
#include "cli/locate.hpp"
#include "cli/table.hpp"
#include "util/error.hpp"
#include "util/hostlist.hpp"
#include "util/strings.hpp"

#include <nlohmann/json.hpp>

#include <set>

namespace mortise::cli {
namespace {

using status::BlockUse;
using status::DeviceUse;
using status::Holder;
using status::NodeUse;

Json as_json(const NodeUse& node, const BlockUse& block, const DeviceKind* kind) {
    Json list = Json::array();
    for (const DeviceUse& device : block.devices)
        if (device.kind == kind)
            list.push_back({{"index", device.index},
                            {"type", device.type},
                            {"vendor", name_of(device.vendor)},
                            {"state", node.state_of(block, device)},
                            {"job", device.holder != nullptr ? Json(device.holder->id) : Json()}});
    return list;
}

Json as_json(const NodeUse& node) {
    Json blocks = Json::array();
    for (const BlockUse& block : node.blocks) {
        Json jobs = Json::array();
        for (const Holder& holder : block.holders)
            jobs.push_back({{"id", holder.job->id},
                            {"label", holder.job->label},
                            {"user", holder.job->user},
                            {"name", holder.job->name},
                            {"cores", holder.cores}});
        blocks.push_back({{"socket", block.socket / node.hardware->parts},
                          {"cores", block.cores},
                          {"cores_held", block.cores_held},
                          {"memory_mib", block.memory},
                          {"gpus", as_json(node, block, gpu_kind)},
                          {"fpgas", as_json(node, block, fpga_kind)},
                          {"jobs", jobs}});
    }
    return {{"name", node.status.name},
            {"state", node.status.state},
            {"reason", text_or_null(node.status.reason)},
            {"share", name_of(node.share)},
            {"memory_held_mib", node.status.memory_held},
            {"kept", node.kept
                         ? Json{{"cores", node.kept->cores}, {"memory_mib", node.kept->memory}}
                         : Json()},
            {"blocks", blocks}};
}

Row block_row(const NodeUse& node, std::size_t socket) {
    const BlockUse& block = node.blocks[socket];
    const Tone idle = node.takes_jobs() ? Tone::free : Tone::fault;
    std::vector<std::string> devices;
    std::set<std::string_view> states;
    for (auto first = block.devices.begin(); first != block.devices.end();) {
        const std::string_view state = node.state_of(block, *first);
        states.insert(state);
        std::vector<unsigned> alike;
        const Device& like = *first;
        for (; first != block.devices.end() && first->kind == like.kind &&
               first->type == like.type && node.state_of(block, *first) == state;
             ++first)
            alike.push_back(first->index);
        devices.push_back(fmt::format("{}:{} {}", fmt::join(alike, ","), like.type, state));
    }
    std::vector<std::string> holders;
    holders.reserve(block.holders.size());
    for (const Holder& holder : block.holders)
        holders.push_back(
            fmt::format("{} {} {}", holder.job->label, holder.job->user, holder.job->name));
    const bool first = socket == 0;
    const Tone use = block.holders.empty() ? idle : Tone::held;
    return {{first ? node.status.name : ""},
            {first ? node.status.state : "", node.takes_jobs() ? Tone::plain : Tone::fault},
            {std::to_string(socket)},
            {fmt::format("{}/{}", block.cores_held, block.cores), use},
            {devices.empty() ? "-" : joined(devices, ", "),
             states.contains("stranded") ? Tone::fault : (states.contains("free") ? idle : use)},
            {},
            {holders.empty() ? "-" : joined(holders, ", "), use}};
}

Cell kept_cell(const NodeUse& node) {
    if (!node.kept || node.kept->cores == 0)
        return {"-"};
    return {
        fmt::format("{}, {}", counted(node.kept->cores, "core"), format_size(node.kept->memory))};
}

/// Idle neighbours with the same hardware share their rows, so that the busy nodes stand out.
void print_nodes(const std::vector<NodeUse>& nodes, bool with_kept) {
    std::vector<Row> rows{
        heading({"NODE", "STATE", "BLOCK", "CORES", "DEVICES", "KEPT", "HELD BY"})};
    constexpr std::size_t kept_column = 5;
    for (auto node = nodes.begin(); node != nodes.end();) {
        const auto alike = [&](const NodeUse& other) {
            return node->status.state == "idle" && other.status.state == "idle" &&
                   *other.hardware == *node->hardware && other.kept == node->kept;
        };
        const auto end = std::find_if_not(node + 1, nodes.end(), alike);
        std::vector<std::string> names;
        for (auto member = node; member != end; ++member)
            names.push_back(member->status.name);
        const std::size_t first_row = rows.size();
        for (std::size_t socket = 0; socket < node->blocks.size(); ++socket)
            rows.push_back(block_row(*node, socket));
        rows[first_row].front().text = compress_hosts(names);
        rows[first_row][kept_column] = kept_cell(*node);
        if (!node->status.reason.empty())
            rows.push_back(
                {{}, {}, {}, {}, {}, {}, {"(" + node->status.reason + ")", Tone::fault}});
        node = end;
    }
    if (!with_kept)
        for (Row& row : rows)
            row.erase(row.begin() + kept_column);
    print_table(rows);
}

} // namespace

void nodes_command(bool json) {
    const auto cluster = look_at_cluster();
    if (cluster->snapshot().hides_nodes)
        throw Error("you may not see this cluster's nodes: Slurm's PrivateData hides them");
    const std::vector<NodeUse>& nodes = cluster->nodes();
    if (!json) {
        print_nodes(nodes, cluster->site().has_keep());
        return;
    }
    Json list = Json::array();
    for (const NodeUse& node : nodes)
        list.push_back(as_json(node));
    print_json(list);
}

} // namespace mortise::cli
