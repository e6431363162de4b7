#include "hardware/machine.hpp"

#include "hardware/gpus.hpp"
#include "os/text_file.hpp"
#include "util/error.hpp"
#include "util/strings.hpp"

#include <hwloc.h>

#include <algorithm>
#include <cstdlib>
#include <memory>

namespace mortise {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t largest_xml = 64U << 20U;

using Topology = std::unique_ptr<hwloc_topology, decltype(&hwloc_topology_destroy)>;

/// hwloc takes a replacement root only from the environment.
class ScopedRoot {
public:
    explicit ScopedRoot(const fs::path& root) : active_(!root.empty()) {
        if (!active_)
            return;
        setenv("HWLOC_FSROOT", root.c_str(), 1);
        setenv("HWLOC_COMPONENTS", "-x86", 1); // which would ask this machine's processor
    }
    ~ScopedRoot() {
        if (!active_)
            return;
        unsetenv("HWLOC_FSROOT");
        unsetenv("HWLOC_COMPONENTS");
    }
    ScopedRoot(const ScopedRoot&) = delete;
    ScopedRoot& operator=(const ScopedRoot&) = delete;

private:
    bool active_;
};

hwloc_topology_t new_topology() {
    hwloc_topology_t raw = nullptr;
    if (hwloc_topology_init(&raw) != 0)
        throw Error("hwloc could not start");
    return raw;
}

Topology load_topology(const Source& source) {
    // hwloc unloads its plugins with the last topology, and with them libpciaccess, which never
    // frees the names that it has read. So one stays. It is volatile so that its address does too.
    [[maybe_unused]] static hwloc_topology* volatile const keeps_plugins = new_topology();
    hwloc_topology_t raw = new_topology();
    Topology topology(raw, hwloc_topology_destroy);
    // slurmd counts the whole machine, whatever cpuset this process is in.
    hwloc_topology_set_flags(raw, HWLOC_TOPOLOGY_FLAG_INCLUDE_DISALLOWED);
    hwloc_topology_set_io_types_filter(raw, HWLOC_TYPE_FILTER_KEEP_ALL);
    if (source.topology.empty()) {
        const ScopedRoot root(source.root);
        if (hwloc_topology_load(raw) != 0)
            throw Error("hwloc could not read the machine under {}", (source.root / "").string());
        return topology;
    }
    const std::string xml = read_file(source.topology, largest_xml);
    if (hwloc_topology_set_xmlbuffer(raw, xml.c_str(), static_cast<int>(xml.size() + 1)) != 0 ||
        hwloc_topology_load(raw) != 0)
        throw Error("{}: is not a topology that hwloc {} can read: write one with `lstopo "
                    "FILE.xml`, adding `--export-xml-flags v2` on hwloc 3",
                    source.topology.string(), HWLOC_VERSION);
    return topology;
}

/// The objects of `type`, or of `otherwise` on machines that report none.
std::vector<hwloc_obj_t> objects(hwloc_topology_t topology, hwloc_obj_type_t type,
                                 hwloc_obj_type_t otherwise) {
    if (hwloc_get_nbobjs_by_type(topology, type) <= 0)
        type = otherwise;
    std::vector<hwloc_obj_t> found;
    for (hwloc_obj_t next = nullptr;
         (next = hwloc_get_next_obj_by_type(topology, type, next)) != nullptr;)
        found.push_back(next);
    return found;
}

void count_processors(hwloc_topology_t topology, const std::vector<hwloc_obj_t>& sockets,
                      Machine& machine) {
    const auto cores = objects(topology, HWLOC_OBJ_CORE, HWLOC_OBJ_PU);
    const auto threads_of = [](hwloc_obj_t object) {
        return static_cast<unsigned>(hwloc_bitmap_weight(object->cpuset));
    };
    const auto cores_of = [&](hwloc_obj_t socket) {
        return static_cast<unsigned>(std::ranges::count_if(cores, [&](hwloc_obj_t core) {
            return hwloc_bitmap_isincluded(core->cpuset, socket->cpuset) != 0;
        }));
    };
    Hardware& hardware = machine.hardware;
    machine.cores = static_cast<unsigned>(cores.size());
    machine.threads = threads_of(hwloc_get_root_obj(topology));
    hardware.sockets = static_cast<unsigned>(sockets.size());
    hardware.cores_per_socket = cores_of(std::ranges::min(sockets, {}, cores_of));
    hardware.threads_per_core = threads_of(std::ranges::min(cores, {}, threads_of));
    if (hardware.cpus() != machine.threads)
        machine.warnings.push_back(fmt::format(
            "the sockets or cores differ in size, which Slurm cannot express: this entry has {} "
            "of the {} threads",
            hardware.cpus(), machine.threads));
}

/// The model as a vendor's library reported it, or else as the PCI database has it.
std::string_view model_of(hwloc_obj_t device) {
    for (hwloc_obj_t child = device->io_first_child; child != nullptr; child = child->next_sibling)
        if (const char* model = hwloc_obj_get_info_by_name(child, "GPUModel"))
            return model;
    const char* model = hwloc_obj_get_info_by_name(device, "PCIDevice");
    return model != nullptr ? model : "";
}

unsigned socket_near(hwloc_const_cpuset_t local, const std::vector<hwloc_obj_t>& sockets,
                     const std::string& pci, Machine& machine) {
    std::vector<unsigned> near;
    for (unsigned socket = 0; socket < sockets.size(); ++socket)
        if (hwloc_bitmap_intersects(local, sockets[socket]->cpuset) != 0)
            near.push_back(socket);
    const unsigned socket = near.empty() ? 0 : near.front();
    if (near.size() != 1 && sockets.size() > 1)
        machine.warnings.push_back(fmt::format(
            "the firmware ties device {} to no single socket: check its socket = {}", pci, socket));
    return socket;
}

/// Empty unless they are only some of the socket's.
std::string cores_near(hwloc_topology_t topology, hwloc_const_cpuset_t local, unsigned socket,
                       const Machine& machine) {
    const Hardware& hardware = machine.hardware;
    std::set<unsigned> near;
    for (hwloc_obj_t core : objects(topology, HWLOC_OBJ_CORE, HWLOC_OBJ_PU))
        if (hwloc_bitmap_intersects(local, core->cpuset) != 0 &&
            core->logical_index / hardware.cores_per_socket == socket)
            near.insert(core->logical_index);
    return near.size() < hardware.cores_per_socket && machine.cores == hardware.all_cores()
               ? as_ranges(near)
               : "";
}

void place_cards(hwloc_topology_t topology, const std::vector<hwloc_obj_t>& sockets,
                 Machine& machine) {
    const std::unique_ptr<hwloc_bitmap_s, decltype(&hwloc_bitmap_free)> local(hwloc_bitmap_alloc(),
                                                                              hwloc_bitmap_free);
    for (Card& card : machine.cards) {
        hwloc_bitmap_list_sscanf(local.get(), card.local_cpus.c_str());
        card.fpga.socket = socket_near(local.get(), sockets, card.fpga.pci, machine);
        card.fpga.cores = cores_near(topology, local.get(), card.fpga.socket, machine);
    }
}

void find_gpus(hwloc_topology_t topology, const std::vector<hwloc_obj_t>& sockets,
               Machine& machine) {
    for (hwloc_obj_t device = nullptr;
         (device = hwloc_get_next_pcidev(topology, device)) != nullptr;) {
        const auto& pci = device->attr->pcidev;
        const auto vendor = gpu_vendor({pci.vendor_id, pci.device_id, pci.class_id});
        if (!vendor)
            continue;
        Gpu gpu{.type = gpu_type(model_of(device), *vendor, pci.device_id),
                .vendor = *vendor,
                .pci = fmt::format("{:04x}:{:02x}:{:02x}.{:x}", pci.domain, pci.bus, pci.dev,
                                   pci.func)};
        const hwloc_const_cpuset_t local = hwloc_get_non_io_ancestor_obj(topology, device)->cpuset;
        gpu.socket = socket_near(local, sockets, gpu.pci, machine);
        gpu.cores = cores_near(topology, local, gpu.socket, machine);
        machine.hardware.gpus.push_back(gpu);
    }
}

void read_topology(const Source& source, Machine& machine) {
    const Topology owner = load_topology(source);
    hwloc_topology_t topology = owner.get();
    hwloc_obj_t top = hwloc_get_root_obj(topology);

    const char* host = hwloc_obj_get_info_by_name(top, "HostName");
    if (const auto labels = split(host != nullptr ? host : "", ". \"\\"); !labels.empty())
        machine.host = printable(labels.front());
    machine.hardware.memory = top->total_memory >> 20U;
    if (machine.hardware.memory == 0)
        machine.warnings.emplace_back(R"(the memory size is unknown: add it, as memory = "64GiB")");

    auto sockets = objects(topology, HWLOC_OBJ_PACKAGE, HWLOC_OBJ_MACHINE);
    std::erase_if(sockets, [](hwloc_obj_t socket) { return hwloc_bitmap_iszero(socket->cpuset); });
    count_processors(topology, sockets, machine);
    find_gpus(topology, sockets, machine);
    place_cards(topology, sockets, machine);
}

/// For a capture of cards alone, in which hwloc would find this machine's processors instead.
void do_without_processors(Machine& machine) {
    machine.warnings.emplace_back("the tree shows no processors or memory, so each card's socket "
                                  "is its NUMA node: fill in sockets, cores_per_socket and memory");
    for (Card& card : machine.cards) {
        card.fpga.socket = card.numa_node.value_or(0);
        machine.hardware.sockets = std::max(machine.hardware.sockets, card.fpga.socket + 1);
    }
}

} // namespace

Machine discover(const Source& source) {
    if (!source.root.empty() && !fs::is_directory(source.root / "sys"))
        throw Error("{}: has no sys folder: name the folder that stands for /",
                    source.root.string());
    // An XML file describes another machine, whose drivers this one's /sys knows nothing of.
    const fs::path root = source.root.empty() && source.topology.empty() ? "/" : source.root;
    Machine machine{.host = "node1"};
    if (!root.empty())
        machine.cards = read_cards(root, source.kinds);
    if (source.root.empty() || !source.topology.empty() ||
        fs::exists(root / "sys/devices/system/cpu/cpu0/topology"))
        read_topology(source, machine);
    else
        do_without_processors(machine);

    std::vector<Gpu>& gpus = machine.hardware.gpus;
    if (!root.empty()) {
        find_device_files(gpus, root);
        for (const Gpu& gpu : gpus)
            if (gpu.file.empty())
                machine.warnings.push_back(
                    fmt::format("GPU {} has no device file: load its driver", gpu.pci));
    }
    sort_as_runtimes_do(gpus, root);
    for (const Card& card : machine.cards)
        machine.hardware.fpgas.push_back(card.fpga);
    sort_as_slurm_does(machine.hardware.fpgas);
    return machine;
}

} // namespace mortise
