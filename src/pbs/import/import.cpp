#include "pbs/import/import.hpp"

#include "pbs/core/resources.hpp"
#include "pbs/core/values.hpp"
#include "site/limits.hpp"
#include "slurmconf/grouping.hpp"
#include "util/error.hpp"
#include "util/strings.hpp"

#include <algorithm>
#include <numeric>

namespace mortise::pbs {
namespace {

using slurmconf::find_setting;
using slurmconf::Setting;
using slurmconf::value_in;

constexpr std::string_view available = "resources_available.";
constexpr std::string_view default_chunk = "default_chunk.";

/// Gives a failure the attribute's place.
auto parsed(const Setting& setting, auto parse) try {
    return parse(setting.value);
} catch (const Error& failure) {
    setting.fail(failure.what());
}

bool is_true(const std::string& value) {
    const std::string word = lower_case(value);
    return word == "true" || word == "t" || word == "y" || word == "1";
}

/// A machine, which PBS may have cut into several vnodes.
struct Host {
    std::string name;
    std::vector<const Listed*> vnodes;

    [[nodiscard]] std::set<std::string> values_of(const std::string& key) const {
        std::set<std::string> values;
        for (const Listed* vnode : vnodes) {
            const std::string list = value_in(vnode->attributes, key);
            for (const std::string_view value : split(list, ", "))
                values.emplace(value);
        }
        return values;
    }

    [[nodiscard]] std::set<std::string> offers(const std::string& resource) const {
        return values_of(std::string(available) + resource);
    }
};

unsigned count_on(const Listed& vnode, const char* resource, unsigned most) {
    const Setting* count = find_setting(vnode.attributes, std::string(available) + resource);
    // "@vnode" shares what another has, which is counted there.
    return count == nullptr || count->value == "0" || count->value.starts_with('@')
               ? 0
               : static_cast<unsigned>(count->count(most));
}

class Importer {
public:
    explicit Importer(const Listing& listing) : listing_(listing) {
        std::map<std::string, std::size_t> positions;
        for (const Listed& vnode : listing.vnodes) {
            std::string name = value_in(vnode.attributes, "resources_available.host");
            name = name.empty() ? vnode.name : name;
            name.resize(std::min(name.find_first_of(".["), name.size()));
            const auto [known, is_new] = positions.try_emplace(name, hosts_.size());
            (is_new ? hosts_.emplace_back(Host{name}) : hosts_[known->second])
                .vnodes.push_back(&vnode);
        }
        if (hosts_.empty())
            throw Error("no node is listed: give the output of `pbsnodes -av` too");
    }

    slurmconf::Import take() {
        notes_.warn(listing_.vnodes.front().place,
                    "PBS lists no sockets or threads, so these are guesses: put in what `mortise "
                    "discover` prints on a node of each kind");
        for (const Listed& resource : listing_.resources)
            declare(resource);
        slurmconf::Grouping grouping;
        for (const Host& host : hosts_)
            grouping.add(host.name, hardware_of(host), properties_of(host), host.vnodes[0]->place);
        Site site = plain_site(grouping.groups());
        site.pbs = {.is_pro = true, .resources = kinds_};
        if (std::vector<Queue> found = queues(); !found.empty())
            site.queues = std::move(found);
        notes_.leave_out_others(listing_.server.attributes,
                                "default_queue resources_default.walltime resources_max.walltime");
        return {std::move(site), std::move(notes_)};
    }

private:
    void declare(const Listed& resource) {
        const std::string name = lower_case(resource.name);
        if (std::ranges::count(builtin_resources(), name) > 0)
            return;
        const std::string type = lower_case(value_in(resource.attributes, "type"));
        const bool is_amount = type == "long" || type == "size" || type == "float";
        const bool is_on_hosts = std::ranges::any_of(
            hosts_, [&](const Host& host) { return !host.offers(name).empty(); });
        const std::string total =
            value_in(listing_.server.attributes, std::string(available) + name);
        ResourceKind& kind = kinds_[name] = ResourceKind::ignore;
        if (is_amount && is_on_hosts) {
            kind = ResourceKind::gres;
            notes_.warn(resource.place, fmt::format("{} needs a GRES of that name in Slurm", name));
        } else if (is_amount && parse_count(total)) {
            kind = ResourceKind::license;
            notes_.warn(resource.place,
                        fmt::format("slurm.conf needs Licenses={}:{}", name, total));
        } else if (!is_on_hosts) {
            notes_.warn(resource.place, fmt::format("{} is taken to change nothing", name));
        } else if (type == "boolean") {
            kind = ResourceKind::feature;
            flags_.insert(name);
        } else {
            const bool names_gpus = name.find("gpu") != std::string::npos ||
                                    name.find("accelerator") != std::string::npos;
            kind = names_gpus ? ResourceKind::gpu_type : ResourceKind::feature;
        }
    }

    /// Vnodes of one size count as sockets.
    Hardware hardware_of(const Host& host) {
        std::vector<unsigned> cpus;
        Hardware hardware;
        std::string type = "gpu";
        for (const auto& [name, kind] : kinds_)
            if (const auto types = host.offers(name);
                kind == ResourceKind::gpu_type && !types.empty())
                type = lower_case(*types.begin());
        for (const Listed* vnode : host.vnodes) {
            hardware.gpus.insert(hardware.gpus.end(), count_on(*vnode, "ngpus", limits::devices),
                                 {.type = type, .socket = static_cast<unsigned>(cpus.size())});
            if (const unsigned count = count_on(*vnode, "ncpus", limits::cores_per_socket))
                cpus.push_back(count);
            if (const Setting* memory = find_setting(vnode->attributes, "resources_available.mem");
                memory != nullptr && !memory->value.starts_with('@'))
                hardware.memory += parsed(*memory, parse_bytes) >> 20U;
        }
        if (cpus.empty())
            throw Error("{}: {} has no resources_available.ncpus: give PBS Pro's `pbsnodes -av`, "
                        "or TORQUE's nodes file with --torque",
                        host.vnodes[0]->place.text(), quote(host.name));
        const bool is_even = std::ranges::min(cpus) == std::ranges::max(cpus);
        hardware.sockets = is_even ? static_cast<unsigned>(cpus.size()) : 1;
        hardware.cores_per_socket = is_even ? cpus[0] : std::reduce(cpus.begin(), cpus.end());
        for (Gpu& gpu : hardware.gpus)
            gpu.socket = std::min(gpu.socket, hardware.sockets - 1);
        if (hardware.memory == 0) {
            hardware.memory = Mebibytes{hardware.cpus()} * 1024;
            notes_.warn(host.vnodes[0]->place, host.name + " lists no memory");
        }
        return hardware;
    }

    std::vector<std::string> properties_of(const Host& host) {
        std::set<std::string> words;
        for (const auto& [name, kind] : kinds_)
            if (flags_.contains(name) && std::ranges::any_of(host.offers(name), is_true))
                words.insert(name);
            else if (kind == ResourceKind::feature && !flags_.contains(name))
                words.merge(host.offers(name));
        return plain_properties({words.begin(), words.end()}, host.vnodes[0]->place, notes_);
    }

    /// A queue that has hosts of its own uses no others. A default_chunk narrows them.
    [[nodiscard]] std::vector<std::string> nodes_of(const Listed& queue) const {
        const auto is_own = [&](const Host& host) {
            return host.values_of("queue").contains(queue.name);
        };
        const auto suits = [&](const Host& host, const Setting& wish) {
            const std::string name = wish.key.substr(default_chunk.size());
            if (flags_.contains(name))
                return is_true(wish.value) == std::ranges::any_of(host.offers(name), is_true);
            return !narrows(wish) || host.offers(name).contains(wish.value);
        };
        const bool has_own = std::ranges::any_of(hosts_, is_own);
        std::vector<std::string> nodes;
        for (const Host& host : hosts_)
            if ((has_own ? is_own(host) : host.values_of("queue").empty()) &&
                std::ranges::all_of(queue.attributes, [&](const Setting& one) {
                    return !one.key.starts_with(default_chunk) || suits(host, one);
                }))
                nodes.push_back(host.name);
        return nodes;
    }

    [[nodiscard]] bool narrows(const Setting& attribute) const {
        const auto kind = attribute.key.starts_with(default_chunk)
                              ? kinds_.find(attribute.key.substr(default_chunk.size()))
                              : kinds_.end();
        return kind != kinds_.end() &&
               (kind->second == ResourceKind::feature || kind->second == ResourceKind::gpu_type);
    }

    [[nodiscard]] std::optional<std::chrono::seconds> time_of(const Listed& queue,
                                                              std::string_view key) const {
        for (const Listed* owner : {&queue, &listing_.server})
            if (const Setting* time = find_setting(owner->attributes, key))
                return parsed(*time, parse_time);
        return std::nullopt;
    }

    std::vector<Queue> queues() {
        std::vector<Queue> found;
        std::string first = value_in(listing_.server.attributes, "default_queue");
        for (Listed listed : listing_.queues) {
            if (lower_case(value_in(listed.attributes, "queue_type")).starts_with('r')) {
                notes_.leave_out(listed.place, "the routing queue " + printable(listed.name));
                const std::string routes = value_in(listed.attributes, "route_destinations");
                first = listed.name == first ? routes.substr(0, routes.find_first_of(",@")) : first;
                continue;
            }
            Queue queue{.name = listed.name,
                        .nodes = nodes_of(listed),
                        .default_walltime = time_of(listed, "resources_default.walltime"),
                        .max_walltime = time_of(listed, "resources_max.walltime")};
            if (queue.default_walltime && queue.max_walltime) // the server's may be longer
                queue.default_walltime = std::min(queue.default_walltime, queue.max_walltime);
            std::erase_if(listed.attributes, [&](const Setting& one) { return narrows(one); });
            notes_.leave_out_others(listed.attributes,
                                    "queue_type enabled started resources_default.walltime "
                                    "resources_max.walltime");
            if (queue.nodes.empty())
                notes_.leave_out(listed.place, printable(listed.name) + ", which has no node");
            else
                found.push_back(std::move(queue));
        }
        std::ranges::stable_partition(found, [&](const Queue& one) { return one.name == first; });
        return found;
    }

    const Listing& listing_;
    std::vector<Host> hosts_;
    std::map<std::string, ResourceKind> kinds_;
    std::set<std::string> flags_; ///< the features that are true or false
    slurmconf::ImportNotes notes_;
};

} // namespace

slurmconf::Import import_listing(const Listing& listing) {
    return Importer(listing).take();
}

} // namespace mortise::pbs
