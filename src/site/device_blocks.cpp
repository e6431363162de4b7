#include "site/device_blocks.hpp"

#include "site/block.hpp"
#include "util/error.hpp"
#include "util/hostlist.hpp"
#include "util/strings.hpp"

#include <utility>

namespace mortise {
namespace {

using Cores = std::set<unsigned>;

/// The devices that have the same nearest cores.
struct Domain {
    Cores cores;                    ///< that jobs can have
    bool is_named = false;          ///< or else it is their whole socket
    std::vector<unsigned*> sockets; ///< of each
};

void for_each_placed(Hardware& hardware, auto visit) {
    std::ranges::for_each(hardware.gpus, visit);
    std::ranges::for_each(hardware.fpgas, visit);
}

Cores usable(Cores cores, const Hardware& hardware) {
    std::erase_if(cores, [&](unsigned core) { return hardware.os_cores.contains(core); });
    return cores;
}

Cores run_of(unsigned first, unsigned count) {
    Cores cores;
    for (unsigned core = first; core < first + count; ++core)
        cores.insert(cores.end(), core);
    return cores;
}

/// The named ones first, as the others take what is left of their socket.
std::vector<Domain> domains_of(Hardware& hardware) {
    std::vector<Domain> domains;
    for_each_placed(hardware, [&](auto& device) {
        const Cores cores = usable(nearest_cores(hardware, device.socket, device.cores), hardware);
        auto domain = std::ranges::find(domains, cores, &Domain::cores);
        if (domain == domains.end())
            domain =
                domains.insert(domain, {cores, cores.size() < hardware.cores_on(device.socket)});
        domain->sockets.push_back(&device.socket);
    });
    std::ranges::stable_partition(domains, &Domain::is_named);
    for (const Domain& one : domains)
        for (const Domain& other : domains)
            if (&one < &other && other.is_named &&
                std::ranges::find_first_of(one.cores, other.cores) != one.cores.end())
                throw Error("the cores {} of one device overlap {} of another: give them the same "
                            "cores, or separate ones",
                            as_ranges(one.cores), as_ranges(other.cores));
    return domains;
}

/// Gives each device its own run of `size` cores. False unless that works, and uses up some domain.
bool assign(const std::vector<Domain>& domains, const Hardware& hardware, unsigned size) {
    Cores taken;
    for (const Domain& domain : domains) {
        auto socket = domain.sockets.begin();
        for (unsigned run = 0; run * size < hardware.all_cores() && socket != domain.sockets.end();
             ++run)
            if (const Cores cores = usable(run_of(run * size, size), hardware);
                !cores.empty() && !taken.contains(*cores.begin()) &&
                std::ranges::includes(domain.cores, cores)) {
                taken.insert(cores.begin(), cores.end());
                **socket++ = run;
            }
        if (socket != domain.sockets.end())
            return false;
    }
    return std::ranges::any_of(
        domains, [&](const Domain& domain) { return std::ranges::includes(taken, domain.cores); });
}

std::string left_over_on(const Hardware& hardware) {
    Cores bare;
    for (const Block& block : blocks_of(hardware)) {
        bool has_device = hardware.parts == 1;
        for_each_device(hardware, [&](const Device& device) { has_device |= block.has(device); });
        if (!has_device)
            bare.merge(usable(run_of(block.first_core, hardware.cores_per_socket), hardware));
    }
    std::vector<std::string> clauses;
    if (!bare.empty())
        clauses.push_back(
            fmt::format("cores {} are in blocks without a device, so a device's block has only {} "
                        "and {}: to share them out, widen the devices' cores",
                        as_ranges(bare), counted(cores_per_block(hardware), "core"),
                        format_size(memory_of_blocks(hardware, 1))));
    if (const unsigned idle = hardware.cores() - block_count(hardware) * cores_per_block(hardware);
        idle > 0)
        clauses.push_back(fmt::format(
            "os_cores leaves a block only {}, so {} of the others go only with a whole node",
            counted(cores_per_block(hardware), "core"), idle));
    return joined(clauses, "; ");
}

} // namespace

std::set<unsigned> nearest_cores(const Hardware& hardware, unsigned socket,
                                 const std::string& cores) {
    const std::vector<unsigned> named = numbers_in(cores);
    const unsigned size = hardware.cores_per_socket;
    return named.empty() ? run_of(socket * size, size) : Cores(named.begin(), named.end());
}

Hardware divided(Hardware real) {
    const std::vector<Domain> domains = domains_of(real);
    if (domains.empty())
        return real;
    for (unsigned size = real.cores_per_socket; size > 0; --size)
        if (real.cores_per_socket % size == 0 && assign(domains, real, size)) {
            real.parts = real.cores_per_socket / size;
            real.sockets *= real.parts;
            real.cores_per_socket = size;
            return real;
        }
    const Domain& tightest = *std::ranges::min_element(domains, {}, [](const Domain& domain) {
        return domain.cores.size() / domain.sockets.size();
    });
    throw Error("the {} {} do not divide among {}, in equal parts of a socket of {}: correct their "
                "cores, or use near = true in place of blocks",
                counted(tightest.cores.size(), "core"), as_ranges(tightest.cores),
                counted(tightest.sockets.size(), "device"), real.cores_per_socket);
}

Hardware undivided(Hardware hardware) {
    const unsigned parts = std::exchange(hardware.parts, 1);
    for_each_placed(hardware, [&](auto& device) { device.socket /= parts; });
    hardware.sockets /= parts;
    hardware.cores_per_socket *= parts;
    return hardware;
}

bool has_socket_with_several_devices(const Hardware& hardware) {
    std::set<unsigned> sockets;
    for_each_device(hardware, [&](const Device& device) { sockets.insert(device.socket); });
    return sockets.size() < hardware.devices();
}

std::vector<std::string> cores_left_over(const Site& site) {
    std::vector<std::string> notes;
    for (const NodeGroup& group : site.groups) {
        const std::string text = left_over_on(group.hardware);
        if (text.empty())
            continue;
        std::vector<std::string> nodes = group.names;
        std::erase_if(nodes,
                      [&](const auto& node) { return site.share_of(node) != Share::blocks; });
        if (!nodes.empty())
            notes.push_back(fmt::format("On {}, {}.", compress_hosts(nodes), text));
    }
    return notes;
}

} // namespace mortise
