#include "cli/commands.hpp"
#include "cli/json.hpp"
#include "cli/occupancy.hpp"
#include "cli/table.hpp"
#include "policy/demand.hpp"
#include "sandbox/cluster.hpp"
#include "site/error.hpp"
#include "site/hostlist.hpp"
#include "site/site_file.hpp"
#include "slurm/config.hpp"

namespace mortise::cli {
namespace {

std::filesystem::path find_slurm_conf() {
    if (const char* file = std::getenv("SLURM_CONF"); file != nullptr && *file != '\0')
        return file;
    const auto directory = sandbox::StateDirectory::usual();
    if (!sandbox::is_up(directory))
        throw Error("no cluster: set SLURM_CONF, or start one with `mortise up` or `mortise run`");
    return directory.slurm_conf();
}

bool takes_jobs(const NodeUse& node) {
    const std::string& state = node.status.state;
    return state == "idle" || state == "mixed" || state == "allocated";
}

/// A GPU that its block's holder did not ask for is idle, but nobody else can have it.
std::string_view state_of(const NodeUse& node, const BlockUse& block, const GpuUse& gpu) {
    if (gpu.holder != nullptr)
        return "held";
    return node.share == Share::blocks && !block.holders.empty() ? "unused" : "free";
}

Json as_json(const NodeUse& node) {
    Json blocks = Json::array();
    for (const BlockUse& block : node.blocks) {
        Json gpus = Json::array();
        for (const GpuUse& use : block.gpus)
            gpus.push_back({{"index", use.index},
                            {"type", use.gpu->type},
                            {"vendor", name_of(use.gpu->vendor)},
                            {"state", state_of(node, block, use)},
                            {"job", use.holder != nullptr ? Json(use.holder->id) : Json()}});
        Json jobs = Json::array();
        for (const Holder& holder : block.holders)
            jobs.push_back({{"id", holder.job->id},
                            {"label", holder.job->label},
                            {"user", holder.job->user},
                            {"name", holder.job->name},
                            {"cores", holder.cores}});
        blocks.push_back({{"socket", blocks.size()},
                          {"cores", node.hardware->cores_per_socket},
                          {"cores_held", block.cores_held},
                          {"memory_mib", memory_of_blocks(*node.hardware, 1)},
                          {"gpus", gpus},
                          {"jobs", jobs}});
    }
    return {{"name", node.status.name},
            {"state", node.status.state},
            {"reason", text_or_null(node.status.reason)},
            {"share", name_of(node.share)},
            {"blocks", blocks}};
}

Row block_row(const NodeUse& node, std::size_t socket) {
    const BlockUse& block = node.blocks[socket];
    const Tone idle = takes_jobs(node) ? Tone::free : Tone::fault;
    std::vector<std::string> gpus;
    bool any_gpu_free = false;
    for (const GpuUse& use : block.gpus) {
        const std::string_view state = state_of(node, block, use);
        any_gpu_free = any_gpu_free || state == "free";
        gpus.push_back(fmt::format("{}:{} {}", use.index, use.gpu->type, state));
    }
    std::vector<std::string> holders;
    for (const Holder& holder : block.holders)
        holders.push_back(
            fmt::format("{} {} {}", holder.job->label, holder.job->user, holder.job->name));
    const bool first = socket == 0;
    const Tone use = block.holders.empty() ? idle : Tone::held;
    return {
        {first ? node.status.name : ""},
        {first ? node.status.state : "", takes_jobs(node) ? Tone::plain : Tone::fault},
        {std::to_string(socket)},
        {fmt::format("{}/{}", block.cores_held, node.hardware->cores_per_socket), use},
        {gpus.empty() ? "-" : fmt::format("{}", fmt::join(gpus, ", ")), any_gpu_free ? idle : use},
        {holders.empty() ? "-" : fmt::format("{}", fmt::join(holders, ", ")), use}};
}

/// Idle neighbours with the same hardware share their rows, so that the busy nodes stand out.
void print_nodes(const std::vector<NodeUse>& nodes) {
    std::vector<Row> rows(1);
    for (const char* title : {"NODE", "STATE", "BLOCK", "CORES", "GPUS", "HELD BY"})
        rows.front().push_back({title, Tone::heading});
    for (auto node = nodes.begin(); node != nodes.end();) {
        const auto alike = [&](const NodeUse& other) {
            return node->status.state == "idle" && other.status.state == "idle" &&
                   *other.hardware == *node->hardware;
        };
        const auto end = std::find_if_not(node + 1, nodes.end(), alike);
        std::vector<std::string> names;
        for (auto member = node; member != end; ++member)
            names.push_back(member->status.name);
        const std::size_t first_row = rows.size();
        for (std::size_t socket = 0; socket < node->blocks.size(); ++socket)
            rows.push_back(block_row(*node, socket));
        rows[first_row].front().text = compress_hosts(names);
        if (!node->status.reason.empty())
            rows.push_back({{}, {}, {}, {}, {}, {"(" + node->status.reason + ")", Tone::fault}});
        node = end;
    }
    print_table(rows);
}

} // namespace

void nodes_command(bool json) {
    std::filesystem::path file = find_slurm_conf();
    const slurm::Controller controller(file);
    const Site site = load_site(file.replace_filename(slurm::site_file_name));
    const std::vector<slurm::ActiveJob> jobs = controller.active_jobs();
    const std::vector<NodeUse> nodes = occupancy(site, controller.nodes(), jobs);
    if (!json) {
        print_nodes(nodes);
        return;
    }
    Json list = Json::array();
    for (const NodeUse& node : nodes)
        list.push_back(as_json(node));
    print_json(list);
}

} // namespace mortise::cli
