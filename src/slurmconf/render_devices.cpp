#include "slurmconf/render_devices.hpp"

#include "site/device_blocks.hpp"
#include "site/gpu_numbering.hpp"
#include "slurmconf/autodetect.hpp"
#include "slurmconf/gres_conf.hpp"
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

std::string gres_name_of(const ConfLine& line) {
    return lower_case(value_in(line, "name"));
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
    CoreWriter(const RequiredSettings& required, const Site& found,
               const std::vector<ConfLine>& lines)
        : required_(&required), lines_(&lines), autodetect_(lines), all_nodes_(found.node_names()),
          declared_(groups_by_node(required.site())), found_(groups_by_node(found)) {}

    void write(FileSet& file_set) const {
        // slurmd counts the lines for all nodes first, so those get a NodeName all or none.
        std::set<std::string> split_for_all;
        for (const ConfLine& line : *lines_)
            if (find_setting(line, "nodename") == nullptr && must_split(nodes_by_cores(line)))
                split_for_all.insert(gres_name_of(line));
        for (const ConfLine& line : *lines_) {
            const NodesByCores nodes = nodes_by_cores(line);
            if (nodes.empty())
                continue;
            if (must_split(nodes) || (find_setting(line, "nodename") == nullptr &&
                                      split_for_all.contains(gres_name_of(line))))
                file_set.replace(line.front().place, split_up(line, devices_in(line), nodes));
            else
                file_set.change(line, changes_for(line, nodes.begin()->first.front()));
        }
    }

private:
    /// For each device of a line. Empty where the line may stay as it is.
    using Cores = std::vector<std::string>;
    using NodesByCores = std::map<Cores, std::vector<std::string>>;

    /// A file for each.
    static std::vector<std::string> devices_in(const ConfLine& line) {
        const Setting* files = find_either(line, "file", "multiplefiles");
        if (find_device_kind(gres_name_of(line)) == nullptr || files == nullptr)
            return {};
        std::vector<std::string> devices = files_in(*files);
        if (files->key == "multiplefiles")
            devices.resize(1);
        return devices;
    }

    [[nodiscard]] NodesByCores nodes_by_cores(const ConfLine& line) const {
        const std::vector<std::string> devices = devices_in(line);
        if (devices.empty())
            return {};
        const Setting* named = find_setting(line, "nodename");
        NodesByCores nodes;
        for (const std::string& node :
             named != nullptr ? hosts_in(*named, named->value) : all_nodes_)
            if (found_.contains(node) &&
                (named != nullptr ||
                 !devices_named(found_.at(node)->hardware, gres_name_of(line)).empty()))
                nodes[wanted_cores(node, line, devices)].push_back(node);
        return nodes;
    }

    static bool must_split(const NodesByCores& nodes) {
        return nodes.size() > 1 || std::ranges::any_of(nodes, [](const auto& entry) {
                   return std::ranges::count(entry.first, entry.first.front()) !=
                          std::ssize(entry.first);
               });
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
        const bool is_gpu = gres_name_of(line) == "gpu";
        // slurmd drops a GPU whose Cores are not exactly those that its driver reports.
        if (!required_->places_jobs_on(node) || (is_gpu && !autodetect_.method_of(node).empty()))
            return wanted;
        const Hardware& declared = declared_.at(node)->hardware;
        const Hardware& found = found_.at(node)->hardware;
        const Setting* cores = find_either(line, "cores", "cpus");
        for (std::size_t position = 0; position < devices.size(); ++position) {
            const auto socket = is_gpu ? socket_of(devices[position], declared.gpus, found.gpus)
                                       : socket_of(devices[position], declared.fpgas, found.fpgas);
            if (socket && (cores == nullptr || sockets_in(*cores, declared) != std::set{*socket}))
                wanted[position] = cores_of(declared, *socket);
        }
        return wanted;
    }

    static std::vector<ConfLine> split_up(ConfLine line, const std::vector<std::string>& devices,
                                          const NodesByCores& nodes) {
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
    const std::vector<ConfLine>* lines_;
    AutoDetect autodetect_;
    std::vector<std::string> all_nodes_;
    Groups declared_;
    Groups found_;
};

/// The driver gives a GPU all its nearest cores, and slurmd drops one for which gres.conf differs.
void check_detection(const Site& site, const AutoDetect& autodetect, Findings& findings) {
    for (const NodeGroup& group : site.groups) {
        const Hardware& hardware = group.hardware;
        const bool is_as_detected = std::ranges::all_of(hardware.gpus, [&](const Gpu& gpu) {
            return gpu.cores == as_ranges(nearest_cores(hardware, gpu.socket, ""));
        });
        for (const std::string& node : group.names)
            if (hardware.parts > 1 && !is_as_detected && !autodetect.method_of(node).empty())
                findings.add(node, {Severity::fault,
                                    "AutoDetect gives several GPUs the same cores, so they cannot "
                                    "have a block each",
                                    "in gres.conf, give these nodes AutoDetect=off and list their "
                                    "GPUs with File; or use near = true"});
    }
}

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
                groups.push_back({{}, std::move(hardware), group.properties, group.keep});
            groups.back().names.push_back(node);
        }
    }
    site.groups = std::move(groups);
    return site;
}

void check_gres_conf(const RequiredSettings& required, const std::vector<ConfLine>& lines,
                     Findings& findings) {
    check_detection(required.site(), AutoDetect(lines), findings);
    for (const ConfLine& line : lines) {
        const Setting* cores = find_either(line, "cores", "cpus");
        if (cores == nullptr || find_device_kind(gres_name_of(line)) == nullptr)
            continue;
        const Setting* named = find_setting(line, "nodename");
        for (const std::string& node :
             named != nullptr ? hosts_in(*named, named->value) : required.site().node_names()) {
            if (!required.places_jobs_on(node))
                continue;
            const Hardware& hardware = required.index().shape_of(node)->hardware;
            if (const std::string threads = thread_ids_in(*cores, hardware);
                !threads.empty() && !devices_named(hardware, gres_name_of(line)).empty())
                findings.add(node,
                             {Severity::fault, fmt::format("{}: {}", cores->place.text(), threads),
                              name_cores_instead});
        }
    }
}

void render_devices(const RequiredSettings& required, const Site& found,
                    const std::filesystem::path& gres_conf, FileSet& file_set, Findings& findings) {
    const std::vector<ConfLine> lines = file_set.read(gres_conf);
    check_gres_conf(required, lines, findings);
    if (!required.site().dry_run)
        CoreWriter(required, found, lines).write(file_set);
    const Groups slurms = groups_by_node(found);
    for (const NodeGroup& group : required.site().groups)
        add_cards(group, slurms, gres_conf, file_set, findings);
}

} // namespace mortise::slurmconf
