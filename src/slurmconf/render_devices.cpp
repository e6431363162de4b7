#include "slurmconf/render_devices.hpp"

#include "site/gpu_numbering.hpp"
#include "slurmconf/autodetect.hpp"
#include "slurmconf/gres_conf.hpp"
#include "slurmconf/grouping.hpp"
#include "slurmconf/slurm_devices.hpp"
#include "util/hostlist.hpp"
#include "util/strings.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

namespace mortise::slurmconf {
namespace {

using Groups = std::unordered_map<std::string, const NodeGroup*>;

Groups groups_by_node(const Site& site) {
    Groups groups;
    for (const NodeGroup& group : site.groups)
        for (const std::string& node : group.names)
            groups[node] = &group;
    return groups;
}

std::string file_of(const Gpu& gpu) {
    return gpu.file;
}

std::string file_of(const Fpga& card) {
    return card.files.empty() ? "" : card.files.front();
}

/// For each of the devices that Slurm has, its position among the site's: that of the one with its
/// file, or else of the next of its type. There are no more of the former than of the latter.
template <typename Device>
std::vector<std::size_t> counterparts(const std::vector<Device>& found,
                                      const std::vector<Device>& declared) {
    const std::size_t none = declared.size();
    std::vector<std::size_t> positions(found.size(), none);
    const auto pair_up = [&](auto are_alike) {
        for (std::size_t at = 0; at < found.size(); ++at)
            for (std::size_t position = 0; position < none && positions[at] == none; ++position)
                if (are_alike(found[at], declared[position]) &&
                    std::ranges::count(positions, position) == 0)
                    positions[at] = position;
    };
    pair_up([](const Device& one, const Device& other) {
        return !file_of(one).empty() && file_of(one) == file_of(other);
    });
    pair_up([](const Device& one, const Device& other) { return one.type == other.type; });
    pair_up([](const Device& /*one*/, const Device& /*other*/) { return true; });
    return positions;
}

/// Where the site has the device with this file.
template <typename Device>
std::optional<unsigned> socket_of(const std::string& file, const std::vector<Device>& declared,
                                  const std::vector<Device>& found) {
    const auto own_file = [](const Device& device) { return file_of(device); };
    if (const auto named = std::ranges::find(declared, file, own_file); named != declared.end())
        return named->socket;
    const auto slurms = std::ranges::find(found, file, own_file);
    if (slurms == found.end() || found.size() > declared.size())
        return std::nullopt;
    const auto at = static_cast<std::size_t>(slurms - found.begin());
    return declared[counterparts(found, declared)[at]].socket;
}

Hardware numbered(Hardware declared, const Hardware& found, bool is_detected) {
    std::vector<std::size_t> order(declared.gpus.size());
    if (is_detected) {
        std::iota(order.begin(), order.end(), 0);
    } else if (found.gpus.size() == order.size() &&
               std::ranges::count(found.gpus, "", &Gpu::file) == 0) {
        const std::vector<std::size_t> positions = counterparts(found.gpus, declared.gpus);
        std::ranges::transform(slurm_gpu_order(found), order.begin(),
                               [&](std::size_t at) { return positions[at]; });
    } else {
        return declared;
    }
    set_slurm_gpu_order(declared, order);
    return declared;
}

/// Gives the devices of each line in gres.conf the cores of their sockets.
class CoreWriter {
public:
    CoreWriter(const RequiredSettings& required, const Site& found)
        : required_(&required), all_nodes_(found.node_names()),
          declared_(groups_by_node(required.site())), found_(groups_by_node(found)) {}

    void write(const ConfLine& line, FileSet& file_set) const {
        const std::string name = lower_case(value_in(line, "name"));
        const Setting* files = find_either(line, "file", "multiplefiles");
        if (find_device_kind(name) == nullptr || files == nullptr)
            return;
        std::vector<std::string> devices = files_in(*files);
        if (files->key == "multiplefiles")
            devices.resize(1);
        if (devices.empty())
            return;
        const Setting* named = find_setting(line, "nodename");
        std::map<Cores, std::vector<std::string>> nodes;
        for (const std::string& node :
             named != nullptr ? hosts_in(*named, named->value) : all_nodes_)
            if (found_.contains(node) &&
                (named != nullptr || !devices_named(found_.at(node)->hardware, name).empty()))
                nodes[wanted_cores(node, line, devices)].push_back(node);
        if (nodes.size() == 1 && is_uniform(nodes.begin()->first))
            file_set.change(line, changes_for(line, nodes.begin()->first.front()));
        else if (!nodes.empty())
            file_set.replace(line.front().place, split_up(line, devices, nodes));
    }

private:
    /// For each device of a line. Empty where the line may stay as it is.
    using Cores = std::vector<std::string>;

    static bool is_uniform(const Cores& cores) {
        return std::ranges::count(cores, cores.front()) == std::ssize(cores);
    }

    static Changes changes_for(const ConfLine& line, const std::string& cores) {
        SettingEdits edits(line);
        if (!cores.empty())
            edits.set(edits.either("Cores", "CPUs"), cores, "");
        return edits.changes();
    }

    [[nodiscard]] Cores wanted_cores(const std::string& node, const ConfLine& line,
                                     const std::vector<std::string>& devices) const {
        Cores wanted(devices.size());
        if (!required_->places_jobs_on(node))
            return wanted;
        const Hardware& declared = declared_.at(node)->hardware;
        const Hardware& found = found_.at(node)->hardware;
        const Setting* cores = find_either(line, "cores", "cpus");
        for (std::size_t position = 0; position < devices.size(); ++position) {
            const auto socket = lower_case(value_in(line, "name")) == "gpu"
                                    ? socket_of(devices[position], declared.gpus, found.gpus)
                                    : socket_of(devices[position], declared.fpgas, found.fpgas);
            if (socket && (cores == nullptr || sockets_in(*cores, declared) != std::set{*socket}))
                wanted[position] = cores_of(declared, *socket);
        }
        return wanted;
    }

    static std::vector<ConfLine> split_up(ConfLine line, const std::vector<std::string>& devices,
                                          const std::map<Cores, std::vector<std::string>>& nodes) {
        std::erase_if(line, [](const Setting& setting) {
            return setting.key == "nodename" || setting.key == "count";
        });
        line.insert(line.begin(), {"nodename", "NodeName"});
        std::vector<ConfLine> lines;
        for (const auto& [cores, names] : nodes)
            for (std::size_t position = 0; position < devices.size(); ++position) {
                Changes changes = changes_for(line, cores[position]);
                changes.push_back({"NodeName", compress_hosts(names)});
                if (devices.size() > 1)
                    changes.push_back({"File", devices[position]});
                lines.push_back(changed(line, changes));
            }
        return lines;
    }

    const RequiredSettings* required_;
    std::vector<std::string> all_nodes_;
    Groups declared_;
    Groups found_;
};

/// Those that Slurm does not know of yet.
void add_cards(const NodeGroup& group, const Groups& found, const std::filesystem::path& gres_conf,
               FileSet& file_set, Findings& findings) {
    std::vector<std::string> nodes;
    for (const std::string& node : group.names) {
        const std::vector<Fpga>& known = found.at(node)->hardware.fpgas;
        if (std::ranges::any_of(known.empty() ? group.hardware.fpgas : known,
                                [](const Fpga& card) { return card.files.empty(); }))
            findings.add(
                node,
                {Severity::fault, "a card's device files are not known",
                 known.empty()
                     ? "copy its `files` from `mortise discover` on the node into the site file"
                     : "take fpga out of slurm.conf and gres.conf, and render will add it from the "
                       "site file"});
        else if (known.empty())
            nodes.push_back(node);
    }
    if (!nodes.empty())
        for (const Fpga& card : group.hardware.fpgas)
            file_set.append(gres_conf, fmt::format("NodeName={} {}", compress_hosts(nodes),
                                                   card_settings(group.hardware, card)));
}

} // namespace

Site with_gpu_indices(Site site, const Site& found, const std::vector<ConfLine>& gres_conf) {
    const AutoDetect autodetect(gres_conf);
    const Groups slurms = groups_by_node(found);
    std::vector<NodeGroup> groups;
    for (const NodeGroup& group : site.groups) {
        const std::size_t first = groups.size();
        for (const std::string& node : group.names) {
            Hardware hardware = slurms.contains(node)
                                    ? numbered(group.hardware, slurms.at(node)->hardware,
                                               !autodetect.method_of(node).empty())
                                    : group.hardware;
            if (groups.size() == first || groups.back().hardware != hardware)
                groups.push_back({{}, std::move(hardware), group.properties});
            groups.back().names.push_back(node);
        }
    }
    site.groups = std::move(groups);
    return site;
}

void render_devices(const RequiredSettings& required, const Site& found,
                    const std::filesystem::path& gres_conf, FileSet& file_set, Findings& findings) {
    const CoreWriter writer(required, found);
    const std::vector<ConfLine> lines = file_set.read(gres_conf);
    // slurmd drops a GPU whose Cores are not exactly those that its driver reports.
    const auto detects = [](const ConfLine& line) {
        return !value_in(line, "autodetect").empty() &&
               lower_case(value_in(line, "autodetect")) != "off";
    };
    const bool detects_by_default = std::ranges::any_of(lines, [&](const ConfLine& line) {
        return detects(line) && value_in(line, "name").empty();
    });
    for (const ConfLine& line : lines) {
        const bool is_detected =
            value_in(line, "autodetect").empty() ? detects_by_default : detects(line);
        if (!required.site().dry_run &&
            !(is_detected && lower_case(value_in(line, "name")) == "gpu"))
            writer.write(line, file_set);
    }
    const Groups slurms = groups_by_node(found);
    for (const NodeGroup& group : required.site().groups)
        add_cards(group, slurms, gres_conf, file_set, findings);
}

} // namespace mortise::slurmconf
