#include "os/text_file.hpp"
#include "site/device_reader.hpp"
#include "site/fpga_reader.hpp"
#include "site/from_slurm.hpp"
#include "site/keep_reader.hpp"
#include "site/limits.hpp"
#include "site/mortise_conf.hpp"
#include "site/pbs_reader.hpp"
#include "site/placement_reader.hpp"
#include "site/pool_reader.hpp"
#include "site/section.hpp"
#include "site/site_file.hpp"
#include "util/hostlist.hpp"
#include "util/strings.hpp"

#include <algorithm>
#include <set>
#include <unordered_map>
#include <utility>

namespace mortise {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t largest_file = 16U << 20U;

toml::table parse_toml(std::string_view text, const fs::path& file) {
    refuse_binary(text, file);
    for (const std::string_view line : split(text, "\n"))
        if (std::ranges::count(line, '.') > limits::dots_in_line)
            throw Error("{}: the line {} has more dots than the limit of {}", file.string(),
                        quote(line), limits::dots_in_line);
    try {
        return toml::parse(text, file.string());
    } catch (const toml::parse_error& error) {
        const auto number = error.source().begin.line;
        for (auto skipped = 1U; skipped < number; ++skipped)
            text.remove_prefix(text.find('\n') + 1);
        throw Error("{}:{}: {} is not valid TOML ({}). Write key = value in UTF-8, with text, "
                    "sizes and times in straight quotes, and comments after #",
                    file.string(), number, quote(trim(text.substr(0, text.find('\n')))),
                    printable(error.description()));
    }
}

std::vector<std::string> read_hosts(const Field& field) {
    std::vector<std::string> patterns;
    for (const Field& item : field.items())
        patterns.push_back(item.text());
    auto hosts = field.parse(expand_hosts, joined(patterns, ","));
    if (hosts.empty())
        field.fail("names no node: write it like \"node[01-10]\"");
    return hosts;
}

std::optional<std::chrono::seconds> walltime(std::string_view text) {
    const std::string word = lower_case(text);
    return word == "unlimited" || word == "infinite" ? std::nullopt
                                                     : std::optional(parse_duration(text));
}

std::vector<std::string> checked_words(std::string_view text) {
    std::vector<std::string> words;
    std::ranges::transform(split(text, ",; \t"), std::back_inserter(words), checked_word);
    return words;
}

void refuse_reserved(const Field& field, const std::string& name) {
    if (lower_case(name) == "default" || name == "ALL")
        field.fail(fmt::format("Slurm reserves the name {}: choose another", quote(name)));
}

DaemonSettings read_daemon_settings(const Field& table, const fs::path& folder) {
    const Section entry(table, {"state", "host", "port", "database"});
    DaemonSettings settings;
    if (const auto state = entry.find("state"))
        settings.state = state->path(folder);
    if (const auto host = entry.find("host"))
        settings.host = host->word();
    if (const auto port = entry.find("port"))
        settings.port = port->number(1, UINT16_MAX);
    if (const auto database = entry.find("database"))
        settings.database = database->path(folder);
    return settings;
}

std::string destination(std::string_view text) {
    const auto at = text.find('@');
    const std::string queue = checked_word(text.substr(0, at));
    return at == std::string_view::npos ? queue : queue + "@" + checked_word(text.substr(at + 1));
}

void read_pbs_keys(const Section& entry, const Site& site, Queue& queue) {
    if (const auto slots = entry.find("slots")) {
        queue.slots = slots->number(1, limits::cpus);
        for (const NodeGroup* group : site.groups_of(queue))
            if (group->hardware.cpus() < queue.slots)
                slots->fail(fmt::format("{} has only {}: give fewer slots", group->names.front(),
                                        counted(group->hardware.cpus(), "CPU")));
    }
    if (const auto name = entry.find("pbs_name")) {
        queue.pbs_name = name->parse(destination);
        for (const Queue& other : site.queues)
            if (other.pbs_name == queue.pbs_name || other.name == queue.pbs_name)
                name->fail(fmt::format("{} is queue {} already: choose another",
                                       quote(queue.pbs_name), other.name));
    }
}

void read_times(const Section& entry, Queue& queue) {
    if (const auto most = entry.find("max_walltime"))
        queue.max_walltime = most->parse(walltime);
    if (const auto usual = entry.find("default_walltime")) {
        queue.default_walltime = usual->parse(walltime);
        if (queue.max_walltime && queue.default_walltime > queue.max_walltime)
            usual->fail(fmt::format("{} is more than max_walltime, {}: lower it",
                                    format_duration(*queue.default_walltime),
                                    format_duration(*queue.max_walltime)));
    }
    if (queue.max_walltime && queue.default_walltime > queue.max_walltime) // Slurm's default
        queue.default_walltime = queue.max_walltime;
}

Section top_section(const Field& root) {
    return {root,
            {"name", "dry_run", "from_slurm", "nodes", "queues", "pools", "fpga", "pbs", "daemon"}};
}

std::string site_text_of(const fs::path& file) {
    const std::string text = read_file(file, largest_file);
    return is_mortise_conf(text) ? site_text_in(text) : text;
}

class SiteReader {
public:
    SiteReader(fs::path folder, TopologyReader read_topology, SlurmReader read_slurm)
        : folder_(std::move(folder)), read_topology_(std::move(read_topology)),
          read_slurm_(std::move(read_slurm)) {}

    Site read(const Field& root) {
        const Section top = top_section(root);
        const auto from_slurm = top.find("from_slurm");
        const bool asks_slurm = from_slurm ? from_slurm->flag() : top.items("nodes").empty();
        if (asks_slurm && read_slurm_)
            slurms_ = read_slurm_();
        else if (asks_slurm || top.items("nodes").empty())
            root.fail("there are no nodes: add a [[nodes]] table, as `mortise discover` prints, or "
                      "take them from Slurm, with `mortise render` or --conf");
        Site site = plain_site(read_groups(top.items("nodes")));
        if (slurms_)
            site.name = slurms_->site.name;
        if (const auto name = top.find("name"))
            site.name = lower_case(name->word()); // as Slurm does to a cluster's name
        if (const auto dry_run = top.find("dry_run"))
            site.dry_run = dry_run->flag();
        if (const auto fpga = top.find("fpga"))
            site.fpga = read_fpga_settings(*fpga, folder_);
        assign_card_kinds(root, site);
        if (const auto pbs = top.find("pbs"))
            site.pbs = read_pbs_settings(*pbs);
        if (const auto daemon = top.find("daemon"))
            site.daemon = read_daemon_settings(*daemon, folder_);
        std::vector<Section> queues;
        for (const Field& table : top.items("queues"))
            queues.push_back({table,
                              {"name", "nodes", "share", "block", "near", "keep", "borrow", "slots",
                               "pbs_name", "pool", "default_walltime", "max_walltime"}});
        std::optional<QueueTables> with_slurms;
        if (slurms_)
            queues = with_slurms.emplace(queues, *slurms_).all();
        if (!queues.empty())
            site.queues.clear();
        for (const Section& entry : queues)
            site.queues.push_back(read_queue(entry, site));
        read_placement(queues, site);
        read_keep(queues, site);
        read_pools(top.find("pools"), queues, site);
        return site;
    }

private:
    [[nodiscard]] Hardware read_processors(const Section& entry) const {
        const auto topology = entry.find("topology");
        if (!topology) {
            Hardware hardware;
            hardware.sockets = entry.require("sockets", "2").number(1, limits::sockets);
            const Field cores = entry.require("cores_per_socket", "10");
            hardware.cores_per_socket = cores.number(1, limits::cores_per_socket);
            if (const auto threads = entry.find("threads_per_core"))
                hardware.threads_per_core = threads->number(1, limits::threads_per_core);
            if (hardware.cpus() > limits::cpus)
                cores.fail(fmt::format("makes {} CPUs in a node, and the limit is {}",
                                       hardware.cpus(), limits::cpus));
            return hardware;
        }
        for (const char* key : {"sockets", "cores_per_socket", "threads_per_core"})
            if (const auto count = entry.find(key))
                count->fail("the topology file gives this already: remove one of the two");
        if (!read_topology_)
            topology->fail("plugins do not read topology files: use the counts and GPUs that "
                           "`mortise discover --topology` prints");
        Hardware hardware = topology->parse(
            [&](const std::string& file) { return read_topology_(folder_ / file); });
        if (hardware.sockets > limits::sockets ||
            hardware.cores_per_socket > limits::cores_per_socket ||
            hardware.cpus() > limits::cpus || hardware.gpus.size() > limits::devices)
            topology->fail(fmt::format(
                "is past the limit of {} sockets, {} cores in each, {} CPUs or {} GPUs",
                limits::sockets, limits::cores_per_socket, limits::cpus, limits::devices));
        return hardware;
    }

    std::vector<NodeGroup> read_groups(const std::vector<Field>& tables) {
        std::vector<NodeGroup> untouched =
            slurms_ ? slurms_->site.groups : std::vector<NodeGroup>{};
        std::vector<NodeGroup> groups;
        for (const Field& table : tables) {
            const Section entry(table, {"names", "sockets", "cores_per_socket", "threads_per_core",
                                        "memory", "topology", "os_cores", "properties", "gpus",
                                        "shards", "fpgas", "keep"});
            const std::vector<std::string> names = declare_nodes(entry);
            std::vector<NodeGroup> named = take_nodes(untouched, names);
            if (slurms_ && !entry.find("sockets") && !entry.find("topology"))
                check_known_to_slurm(entry, names, named);
            else
                named = {{.names = names, .hardware = read_processors(entry)}};
            for (NodeGroup& group : named)
                groups.push_back(completed(entry, std::move(group)));
        }
        for (const NodeGroup& group : untouched)
            for (const std::string& name : group.names)
                first_queue_.emplace(name, std::nullopt);
        groups.insert(groups.begin(), untouched.begin(), untouched.end());
        return groups;
    }

    void check_known_to_slurm(const Section& entry, const std::vector<std::string>& names,
                              const std::vector<NodeGroup>& found) const {
        for (const char* key : {"cores_per_socket", "threads_per_core"})
            if (const auto count = entry.find(key))
                count->fail("Slurm gives this: remove it, or give `sockets` too");
        const std::vector<std::string> known = plain_site(found).node_names();
        const std::set<std::string> present(known.begin(), known.end());
        for (const std::string& name : names)
            if (!present.contains(name))
                entry.find("names")->fail(fmt::format(
                    "{} is no node of Slurm's; did you mean {}? A dynamic node needs its sockets, "
                    "cores and memory here",
                    quote(name), quote(nearest(name, slurms_->site.node_names()))));
    }

    std::vector<std::string> declare_nodes(const Section& entry) {
        const Field names = entry.require("names", "\"node[01-10]\"");
        std::vector<std::string> hosts = read_hosts(names);
        for (const std::string& name : hosts) {
            refuse_reserved(names, name);
            if (!first_queue_.emplace(name, std::nullopt).second)
                names.fail(fmt::format("{} is declared twice: keep it in one [[nodes]]", name));
        }
        if (first_queue_.size() > most_hosts)
            names.fail(fmt::format("the site has more nodes than the limit of {}", most_hosts));
        return hosts;
    }

    /// With all that a table says beyond the processors.
    static NodeGroup completed(const Section& entry, NodeGroup group) {
        Hardware& hardware = group.hardware;
        if (hardware.memory == 0 || entry.find("memory")) {
            const Field memory = entry.require("memory", "\"64GiB\"");
            hardware.memory = memory.parse(parse_size);
            if (hardware.memory < hardware.cpus())
                memory.fail(fmt::format("{} is less than 1MiB for each of {} CPUs: check its unit",
                                        format_size(hardware.memory), hardware.cpus()));
        }
        if (const auto cores = entry.find("os_cores"))
            hardware.os_cores = read_os_cores(*cores, hardware);
        if (const auto gpus = entry.find("gpus"))
            hardware.gpus = read_gpus(*gpus, hardware);
        if (const auto shards = entry.find("shards")) {
            hardware.shards = shards->number(0, limits::shards);
            if (hardware.gpus.empty())
                shards->fail("shards are parts of GPUs: give these nodes gpus, or remove it");
        }
        if (const auto fpgas = entry.find("fpgas"))
            hardware.fpgas = read_fpgas(*fpgas, hardware);
        for (const Field& item : entry.items("properties"))
            std::ranges::move(item.parse(checked_words), std::back_inserter(group.properties));
        if (const auto keep = entry.find("keep"))
            group.keep = read_keep_of_nodes(*keep, group);
        return group;
    }

    Queue read_queue(const Section& entry, const Site& site) {
        const Field name = entry.require("name", "\"batch\"");
        const Queue* partition = slurms_ ? slurms_->site.find_queue(name.word()) : nullptr;
        Queue queue = partition != nullptr ? *partition : Queue{.name = name.word()};
        refuse_reserved(name, queue.name);
        if (site.find_queue(queue.name) != nullptr)
            name.fail(fmt::format("{} is declared twice: rename one", quote(queue.name)));

        if (site.queues.size() == limits::queues)
            name.fail(fmt::format("the site has more queues than the limit of {}", limits::queues));

        const auto share = entry.find("share");
        if (share)
            queue.share = static_cast<Share>(share->choice(share_names));
        else if (entry.find("block"))
            queue.share = Share::blocks;
        else if (entry.find("keep") || entry.find("near"))
            queue.share = Share::cores;
        const auto nodes = entry.find("nodes");
        std::vector<std::string> listed = std::exchange(queue.nodes, {});
        if (nodes || listed.empty())
            std::ranges::move(nodes ? read_hosts(*nodes) : site.node_names(),
                              std::back_inserter(listed));
        std::set<std::string> seen;
        for (const std::string& node : listed) {
            const auto known = first_queue_.find(node);
            if (known == first_queue_.end())
                nodes->fail(fmt::format("{} is in no [[nodes]]; did you mean {}?", quote(node),
                                        quote(nearest(node, site.node_names()))));
            if (!known->second) {
                known->second = site.queues.size();
            } else if (*known->second < site.queues.size()) {
                const Queue& other = site.queues[*known->second];
                // Whole nodes can be handed out beside cores, as Slurm's exclusive partitions do.
                if ((other.share == Share::blocks) != (queue.share == Share::blocks))
                    share.value_or(name).fail(fmt::format(
                        "queue {} shares {} by {}, but queue {} shares it by {}: give both the "
                        "same share, or separate nodes",
                        queue.name, node, name_of(queue.share), other.name, name_of(other.share)));
            }
            if (seen.insert(node).second)
                queue.nodes.push_back(node);
        }

        if ((nodes_of_queues_ += queue.nodes.size()) > limits::nodes_of_queues)
            name.fail(fmt::format("the queues together list more nodes than the limit of {}",
                                  limits::nodes_of_queues));

        read_pbs_keys(entry, site, queue);
        read_times(entry, queue);
        return queue;
    }

    fs::path folder_;
    TopologyReader read_topology_;
    SlurmReader read_slurm_;
    std::optional<SlurmsSite> slurms_; ///< if the file takes its nodes and queues from Slurm
    /// Every node declared so far, with the position of the first queue that holds it.
    std::unordered_map<std::string, std::optional<std::size_t>> first_queue_;
    std::size_t nodes_of_queues_ = 0;
};

} // namespace

Site parse_site(std::string_view text, const fs::path& file, const TopologyReader& read_topology,
                const SlurmReader& read_slurm) {
    const toml::table root = parse_toml(text, file);
    return SiteReader(file.parent_path(), read_topology, read_slurm).read(Field(root, ""));
}

Site load_site(const fs::path& file, const TopologyReader& read_topology,
               const SlurmReader& read_slurm) {
    return parse_site(site_text_of(file), file, read_topology, read_slurm);
}

std::vector<CardKind> load_card_kinds(const fs::path& file) {
    const toml::table root = parse_toml(site_text_of(file), file);
    const auto fpga = top_section(Field(root, "")).find("fpga");
    return fpga ? read_fpga_settings(*fpga, file.parent_path()).kinds : std::vector<CardKind>{};
}

} // namespace mortise
