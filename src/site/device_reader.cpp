#include "site/device_reader.hpp"

#include "site/limits.hpp"
#include "util/strings.hpp"

#include <set>

namespace mortise {
namespace {

std::string pci_address(std::string_view text) {
    if (split(text, ":.").size() != 4 ||
        text.find_first_not_of("0123456789abcdefABCDEF:.") != std::string_view::npos)
        throw Error("{} is not a PCI address, such as \"0000:3b:00.0\"", quote(text));
    return lower_case(text);
}

std::string device_type(std::string_view text) {
    const std::string lower = lower_case(text);
    const auto digits = lower.find_first_not_of("0123456789");
    if (!text.empty() && digits != 0 &&
        (digits == std::string::npos ||
         lower.find_first_not_of("kmgtpib", digits) == std::string::npos))
        throw Error("Slurm would read {} as a count: start it with a letter", quote(text));
    return checked_word(text);
}

std::string interface_id(std::string_view text) {
    std::string id = normal_id(text);
    if (id.empty())
        throw Error("{} is not an id: write the 32 hex digits that `mortise discover` prints",
                    quote(text));
    return id;
}

/// Of "48-55,60".
std::set<unsigned> cores_in(std::string_view text, const Hardware& hardware) {
    std::set<unsigned> cores;
    for (const std::string_view range : split(text, ",; ")) {
        const auto ends = parse_range(range);
        if (!ends || ends->second >= hardware.all_cores())
            throw Error(
                "{} is not a range of cores from 0 to {}: write it like \"0-3\", and do not "
                "count threads",
                quote(range), hardware.all_cores() - 1);
        for (auto core = ends->first; core <= ends->second; ++core)
            cores.insert(static_cast<unsigned>(core));
    }
    return cores;
}

std::set<unsigned> read_cores(const Field& field, const Hardware& hardware) {
    std::set<unsigned> cores;
    for (const Field& item : field.items())
        cores.merge(item.parse([&](std::string_view text) { return cores_in(text, hardware); }));
    return cores;
}

unsigned socket_of_cores(const std::string& text, const Hardware& hardware) {
    std::set<unsigned> sockets;
    for (const unsigned core : numbers_in(text))
        sockets.insert(core / hardware.cores_per_socket);
    if (sockets.size() != 1)
        throw Error("{} are not cores of one socket: give those nearest to the device, or only "
                    "its socket",
                    quote(text));
    return *sockets.begin();
}

template <typename Device>
void read_place(const Section& entry, const Hardware& hardware, Device& device) {
    const auto cores = entry.find("cores");
    if (entry.find("socket") || (hardware.sockets > 1 && !cores))
        device.socket = entry.require("socket", "0").number(0, hardware.sockets - 1);
    if (!cores)
        return;
    device.cores = as_ranges(read_cores(*cores, hardware));
    const unsigned socket = cores->parse(
        [&](const std::string& text) { return socket_of_cores(text, hardware); }, device.cores);
    if (entry.find("socket") && socket != device.socket)
        cores->fail(fmt::format("{} are on socket {}, not {}: correct one of the two",
                                quote(device.cores), socket, device.socket));
    device.socket = socket;
}

/// `read_own` reads the `own_keys`, which only this kind of device has.
template <typename Device, typename ReadOwn>
std::vector<Device> read_devices(const Field& list, const Hardware& hardware,
                                 const std::vector<std::string>& own_keys, ReadOwn read_own) {
    std::vector<std::string> keys{"type", "vendor", "socket", "cores", "count", "pci"};
    keys.insert(keys.end(), own_keys.begin(), own_keys.end());
    std::vector<Device> devices;
    for (const Field& item : list.items()) {
        const Section entry(item, keys);
        Device device{.type = entry.require("type", "\"a100\"").parse(device_type)};
        if (const auto vendor = entry.find("vendor"))
            device.vendor = static_cast<Vendor>(vendor->choice(vendor_names));
        read_place(entry, hardware, device);
        if (const auto pci = entry.find("pci"))
            device.pci = pci->parse(pci_address);
        read_own(entry, device);
        const auto count = entry.find("count");
        const unsigned copies = count ? count->number(1, limits::devices) : 1;
        if (copies > 1 && (entry.find("pci") || entry.find("file") || entry.find("files")))
            count->fail("a pci or a file belongs to one device: give each its own entry");
        devices.insert(devices.end(), copies, device);
        if (devices.size() > limits::devices)
            item.fail(fmt::format("more than the limit of {} in a node", limits::devices));
    }
    return devices;
}

void read_gpu(const Section& entry, Gpu& gpu) {
    if (gpu.vendor == Vendor::other)
        entry.find("vendor")->fail("a GPU's vendor is nvidia, amd or intel");
    if (const auto file = entry.find("file"))
        gpu.file = file->parse(plain_path);
    if (const auto index = entry.find("index"))
        gpu.index = index->number(0, limits::devices - 1);
}

void read_card(const Section& entry, Fpga& card) {
    const auto vendor = entry.find("vendor");
    if (!vendor)
        card.vendor = usual_card_vendor(card.type);
    if (card.vendor == Vendor::nvidia)
        vendor->fail("an FPGA's vendor is intel or amd, or other for a kind in [fpga.kinds]");
    if (const auto id = entry.find("interface_id"))
        card.shell.interface_id = id->parse(interface_id);
    if (const auto platform = entry.find("platform"))
        card.shell.platform = platform->word();
    for (const Field& file : entry.items("files"))
        card.files.push_back(file.parse(plain_path));
}

} // namespace

std::vector<Gpu> read_gpus(const Field& list, const Hardware& hardware) {
    auto gpus = read_devices<Gpu>(list, hardware, {"file", "index"}, read_gpu);
    if (std::ranges::any_of(gpus, [](const Gpu& gpu) { return gpu.index.has_value(); }))
        for (unsigned index = 0; index < gpus.size(); ++index)
            if (std::ranges::count(gpus, std::optional(index), &Gpu::index) == 0)
                list.fail(fmt::format("no GPU has index = {}: give each its own, from 0 to {}, or "
                                      "give none an index",
                                      index, gpus.size() - 1));
    return gpus;
}

std::vector<Fpga> read_fpgas(const Field& list, const Hardware& hardware) {
    auto cards =
        read_devices<Fpga>(list, hardware, {"interface_id", "platform", "files"}, read_card);
    sort_as_slurm_does(cards);
    return cards;
}

std::set<unsigned> read_os_cores(const Field& field, const Hardware& hardware) {
    std::set<unsigned> cores = read_cores(field, hardware);
    if (cores.size() == hardware.all_cores())
        field.fail(fmt::format("{} leaves jobs no core: set fewer aside", quote(as_ranges(cores))));
    return cores;
}

} // namespace mortise
