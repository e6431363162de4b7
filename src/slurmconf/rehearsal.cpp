#include "slurmconf/rehearsal.hpp"

#include "request/shapes.hpp"
#include "slurmconf/node_line.hpp"
#include "slurmconf/setting_edits.hpp"
#include "slurmconf/setting_table.hpp"
#include "slurmconf/sharing.hpp"
#include "util/hostlist.hpp"
#include "util/strings.hpp"

#include <algorithm>

namespace mortise::slurmconf {
namespace {

constexpr std::size_t most_of_a_shape = 4;
/// Each node is a process, so many shapes get fewer each.
constexpr std::size_t comfortable_nodes = 64;

/// Those that reach the private cluster as part of the site.
constexpr std::string_view in_the_site =
    "clustername grestypes nodename boards corespeccount cpuspeclist "
    "corespersocket cpus feature features gres memspeclimit "
    "procs realmemory sockets socketsperboard threadspercore partitionname default nodes";

/// Even an allowed setting is not taken with a path, or a licence server's name, in its value.
bool is_plain_value(const Setting& setting) {
    std::string value = lower_case(setting.value);
    for (const std::string_view kind : {"select/", "sched/", "preempt/", "priority/"})
        if (value.starts_with(kind))
            value.erase(0, kind.size());
    return !value.empty() &&
           value.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_,=:.+-") ==
               std::string::npos;
}

class Rehearser {
public:
    Rehearser(Site site, const std::vector<ConfLine>& lines, unsigned release)
        : result_{std::move(site)}, lines_(&lines), release_(release) {}

    Rehearsal take(const Site& found, Extent extent) {
        for (const Setting& setting : allowed(Scope::cluster, cluster_settings(*lines_)))
            write({setting});
        std::map<std::string, ConfLine> nodes;
        for (const ConfLine& line : with_defaults(*lines_, "nodename")) {
            const ConfLine settings = allowed(Scope::node, line);
            for (const std::string& node : hosts_in(line.front(), line.front().value))
                nodes[node] = settings;
        }
        thin_out(nodes, extent);
        for (const std::string& node : result_.site.node_names())
            if (const auto own = nodes.find(node); own != nodes.end())
                write(named("NodeName", node, own->second));
        for (const ConfLine& line : with_defaults(*lines_, "partitionname"))
            add_partition(line, found);
        return std::move(result_);
    }

private:
    static ConfLine named(const char* key, const std::string& name, ConfLine line) {
        line.insert(line.begin(), {lower_case(key), key, name});
        return line;
    }

    void write(const ConfLine& line) { result_.settings += format_settings(line) + "\n"; }

    ConfLine allowed(Scope scope, const ConfLine& line) {
        ConfLine taken;
        for (const Setting& setting : line) {
            const KnownSetting* known = find_known(scope, setting.key);
            if (find_setting(line, setting.key) != &setting)
                continue; // a later one counts
            if (known != nullptr && known->is_rehearsed && known->since <= release_ &&
                is_plain_value(setting))
                taken.push_back(setting);
            else if (!is_among(in_the_site, setting.key))
                result_.left_out.emplace(known != nullptr ? known->name : setting.spelling);
        }
        return taken;
    }

    /// Nodes of one shape are apart if Slurm fills some before others.
    void thin_out(const std::map<std::string, ConfLine>& settings, Extent extent) {
        Site& site = result_.site;
        const ShapeIndex index(site);
        std::map<std::pair<const Shape*, std::string>, std::vector<std::string>> alike;
        for (const std::string& node : site.node_names()) {
            const auto own = settings.find(node);
            alike[{index.shape_of(node), own != settings.end() ? format_settings(own->second) : ""}]
                .push_back(node);
        }
        const std::size_t each =
            extent == Extent::all_nodes
                ? SIZE_MAX
                : std::clamp<std::size_t>(comfortable_nodes / alike.size(), 1, most_of_a_shape);
        for (const auto& [shape, nodes] : alike)
            std::copy_n(nodes.begin(), std::min(each, nodes.size()),
                        std::inserter(kept_, kept_.end()));

        for (NodeGroup& group : site.groups) {
            group.names = kept_of(group.names);
            for (Gpu& gpu : group.hardware.gpus) // every device is emulated
                gpu.file.clear();
            for (Fpga& card : group.hardware.fpgas)
                card.files.clear();
        }
        std::erase_if(site.groups, [](const NodeGroup& group) { return group.names.empty(); });
        for (Queue& queue : site.queues)
            queue.nodes = kept_of(queue.nodes);
    }

    [[nodiscard]] std::vector<std::string> kept_of(std::vector<std::string> nodes) const {
        std::erase_if(nodes, [&](const std::string& node) { return !kept_.contains(node); });
        return nodes;
    }

    void add_partition(const ConfLine& line, const Site& found) {
        const std::string& name = line.front().value;
        const Queue* own = result_.site.find_queue(name);
        const Queue* queue = own != nullptr ? own : found.find_queue(name);
        const std::vector<std::string> nodes =
            queue != nullptr ? kept_of(queue->nodes) : std::vector<std::string>{};
        if (nodes.empty())
            return;
        const ConfLine settings = allowed(Scope::partition, line);
        SettingEdits edits(settings);
        if (const Setting* least = find_setting(settings, "minnodes");
            least != nullptr && number_in(*least) > nodes.size())
            edits.set("MinNodes", std::to_string(nodes.size()), "");
        if (gives_whole_nodes(line) && !gives_whole_nodes(settings)) // by a later release's word
            edits.set(edits.either("OverSubscribe", "Shared"), "EXCLUSIVE", "");
        if (own == nullptr)
            edits.set("Nodes", compress_hosts(nodes), "");
        if (own == nullptr &&
            is_for_maintenance(line)) // neither its state nor its groups are taken
            edits.set("RootOnly", "YES", "");
        write(named("PartitionName", name, changed(settings, edits.changes())));
    }

    Rehearsal result_;
    const std::vector<ConfLine>* lines_;
    unsigned release_;
    std::set<std::string> kept_;
};

} // namespace

Rehearsal rehearsal_of(Site site, const Site& found, const std::vector<ConfLine>& lines,
                       unsigned release, Extent extent) {
    return Rehearser(std::move(site), lines, release).take(found, extent);
}

} // namespace mortise::slurmconf
