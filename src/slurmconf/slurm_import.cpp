#include "fpga/placement/node_feature.hpp"
#include "site/limits.hpp"
#include "slurmconf/grouping.hpp"
#include "slurmconf/import.hpp"
#include "slurmconf/node_line.hpp"
#include "slurmconf/sharing.hpp"
#include "slurmconf/slurm_devices.hpp"
#include "util/error.hpp"
#include "util/strings.hpp"

#include <algorithm>

namespace mortise::slurmconf {
namespace {

std::vector<NodeGroup> read_nodes(const std::vector<ConfLine>& lines, const SlurmDevices& devices,
                                  ImportNotes& notes) {
    Grouping grouping;
    for (const ConfLine& line : lines) {
        notes.leave_out_others(
            line,
            "nodename boards socketsperboard sockets corespersocket threadspercore "
            "cpus procs realmemory memspeclimit corespeccount cpuspeclist feature features gres");
        const Hardware bare = hardware_in(line, notes);
        std::vector<std::string> properties;
        if (const Setting* features = find_either(line, "feature", "features"))
            properties = plain_properties(split(features->value, ","), features->place, notes);
        for (const std::string& node : hosts_in(line.front(), line.front().value)) {
            Hardware hardware = bare;
            if (const Setting* gres = find_setting(line, "gres"))
                devices.add_to(hardware, node, *gres);
            std::vector<std::string> own = properties;
            std::erase(own, feature_of_node(node));
            grouping.add(node, hardware, own, line.front().place);
        }
    }
    return grouping.groups();
}

/// Slurm's "minutes", "minutes:seconds" and "h:m:s", and its forms with days.
std::optional<std::chrono::seconds> time_in(const Setting* setting) {
    const std::string text = setting != nullptr ? lower_case(setting->value) : "none";
    if (text == "none" || text == "infinite" || text == "unlimited" || text == "-1" || text == "0")
        return std::nullopt;
    const auto fields = split(text, ":");
    const bool in_minutes =
        text.find('-') == std::string::npos && (fields.size() == 1 || fields.size() == 2);
    try {
        return std::chrono::ceil<std::chrono::minutes>(parse_duration(
            in_minutes
                ? fmt::format("{}m {}s", fields.front(), fields.size() == 2 ? fields[1] : "0")
                : text));
    } catch (const Error&) {
        setting->fail(fmt::format("{} is not a time of up to 365 days, such as 2-00:00:00",
                                  quote(setting->value)));
    }
}

class QueueReader {
public:
    QueueReader(const Site& site, const std::vector<ConfLine>& lines, ImportNotes& notes)
        : notes_(&notes), all_(site.node_names()), known_(all_.begin(), all_.end()) {
        for (const ConfLine& line : lines)
            if (line.front().key == "nodeset")
                count_nodes(line, sets_[line.front().value] = nodes_of_set(site, line));
    }

    std::vector<Queue> read(const std::vector<ConfLine>& lines) {
        std::vector<Queue> queues;
        std::optional<std::size_t> usual;
        for (const ConfLine& line : lines) {
            Queue queue = queue_of(line);
            count_nodes(line, queue.nodes);
            if (queue.nodes.empty()) {
                notes_->leave_out(line.front().place,
                                  fmt::format("the partition {}, which has no nodes", queue.name));
                continue;
            }
            if (const Setting* flag = find_setting(line, "default");
                flag != nullptr && is_yes(flag->value))
                usual = queues.size();
            if (queues.size() == limits::queues)
                line.front().fail(
                    fmt::format("more partitions than the limit of {}", limits::queues));
            queues.push_back(std::move(queue));
        }
        if (usual)
            std::rotate(queues.begin(), queues.begin() + static_cast<long>(*usual),
                        queues.begin() + static_cast<long>(*usual) + 1);
        return queues;
    }

private:
    void count_nodes(const ConfLine& line, const std::vector<std::string>& nodes) {
        if ((listed_nodes_ += nodes.size()) > limits::nodes_of_queues)
            line.front().fail(fmt::format(
                "the partitions and node sets together list more nodes than the limit of {}",
                limits::nodes_of_queues));
    }

    [[nodiscard]] std::vector<std::string> nodes_of_set(const Site& site,
                                                        const ConfLine& line) const {
        std::vector<std::string> nodes = nodes_in(find_setting(line, "nodes"));
        if (const Setting* feature = find_setting(line, "feature"))
            for (const NodeGroup& group : site.groups)
                if (std::ranges::count(group.properties, feature->value) > 0)
                    nodes.insert(nodes.end(), group.names.begin(), group.names.end());
        return nodes;
    }

    [[nodiscard]] std::vector<std::string> nodes_in(const Setting* setting) const {
        if (setting == nullptr)
            return {};
        if (lower_case(setting->value) == "all")
            return all_;
        std::vector<std::string> nodes;
        std::set<std::string> seen;
        for (const std::string& name : hosts_in(*setting, setting->value)) {
            const auto set = sets_.find(name);
            if (set == sets_.end() && !known_.contains(name))
                setting->fail(fmt::format("{} is no NodeName or NodeSet; did you mean {}?",
                                          quote(name), quote(nearest(name, all_))));
            if (seen.contains(name))
                continue;
            for (const std::string& node : set != sets_.end() ? set->second : std::vector{name})
                if (seen.insert(node).second)
                    nodes.push_back(node);
            seen.insert(name);
        }
        return nodes;
    }

    Queue queue_of(const ConfLine& line) {
        Queue queue{.name = line.front().value,
                    .nodes = nodes_in(find_setting(line, "nodes")),
                    .default_walltime = time_in(find_setting(line, "defaulttime")),
                    .max_walltime = time_in(find_setting(line, "maxtime"))};
        if (queue.max_walltime && queue.default_walltime > queue.max_walltime)
            queue.default_walltime = queue.max_walltime;
        const Setting* sharing = find_either(line, "oversubscribe", "shared");
        if (gives_whole_nodes(line))
            queue.share = Share::nodes;
        else if (sharing != nullptr && lower_case(sharing->value) != "no")
            notes_->leave_out(sharing->place, sharing->spelling);
        notes_->leave_out_others(
            line, "partitionname nodes default defaulttime maxtime oversubscribe shared");
        return queue;
    }

    ImportNotes* notes_;
    std::vector<std::string> all_;
    std::set<std::string> known_;
    std::map<std::string, std::vector<std::string>> sets_;
    std::size_t listed_nodes_ = 0;
};

/// Never the default one, nor the last that a site would have.
std::map<std::string, Place> maintenance_in(const Site& site,
                                            const std::vector<ConfLine>& partitions) {
    const std::size_t nodes = site.node_names().size();
    std::map<std::string, Place> found;
    for (const ConfLine& line : partitions)
        if (const Queue* queue = site.find_queue(line.front().value);
            queue != nullptr && queue->nodes.size() == nodes && is_for_maintenance(line) &&
            !is_yes(value_in(line, "default")))
            found.emplace(queue->name, line.front().place);
    if (std::ranges::all_of(site.queues,
                            [&](const Queue& queue) { return found.contains(queue.name); }))
        found.clear();
    return found;
}

} // namespace

Import import_slurm(const std::vector<ConfLine>& slurm_conf, const std::vector<ConfLine>& gres_conf,
                    bool shares_nodes_by_default) {
    ImportNotes notes;
    const std::vector<NodeGroup> groups =
        read_nodes(with_defaults(slurm_conf, "nodename"), SlurmDevices(gres_conf, notes), notes);
    if (groups.empty())
        throw Error("the configuration has no NodeName line: give the cluster's slurm.conf, or a "
                    "TORQUE nodes file with --torque");
    Site site = plain_site(groups);
    const std::vector<ConfLine> partitions = with_defaults(slurm_conf, "partitionname");
    std::vector<Queue> queues = QueueReader(site, slurm_conf, notes).read(partitions);
    if (!queues.empty())
        site.queues = std::move(queues);
    const ConfLine settings = cluster_settings(slurm_conf);
    if (selector_of(settings, shares_nodes_by_default) == Selector::linear)
        for (Queue& queue : site.queues)
            queue.share = Share::nodes;
    if (const Setting* name = find_setting(settings, "clustername"))
        site.name = lower_case(name->value);
    notes.leave_out_others(settings, "clustername");
    std::map<std::string, Place> maintenance = maintenance_in(site, partitions);
    return {std::move(site), std::move(notes), std::move(maintenance)};
}

Import without_maintenance(Import whole) {
    std::erase_if(whole.site.queues,
                  [&](const Queue& queue) { return whole.maintenance.contains(queue.name); });
    for (const auto& [name, place] : whole.maintenance)
        whole.notes.leave_out(place,
                              fmt::format("the partition {}, which is for maintenance", name));
    return whole;
}

SlurmsSite as_slurms_site(const Import& whole) {
    SlurmsSite slurms{whole.site};
    for (const auto& [name, place] : whole.maintenance)
        slurms.for_maintenance.insert(name);
    return slurms;
}

} // namespace mortise::slurmconf
