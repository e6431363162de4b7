#include "site/device_reader.hpp"

#include "site/limits.hpp"
#include "util/strings.hpp"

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

/// `read_own` reads the `own_keys`, which only this kind of device has.
template <typename Device, typename ReadOwn>
std::vector<Device> read_devices(const Field& list, unsigned sockets,
                                 const std::vector<std::string>& own_keys, ReadOwn read_own) {
    std::vector<std::string> keys{"type", "vendor", "socket", "count", "pci"};
    keys.insert(keys.end(), own_keys.begin(), own_keys.end());
    std::vector<Device> devices;
    for (const Field& item : list.items()) {
        const Section entry(item, keys);
        Device device{.type = entry.require("type", "\"a100\"").parse(device_type)};
        if (const auto vendor = entry.find("vendor"))
            device.vendor = static_cast<Vendor>(vendor->choice(vendor_names));
        if (sockets > 1 || entry.find("socket"))
            device.socket = entry.require("socket", "0").number(0, sockets - 1);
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
        vendor->fail("an FPGA's vendor is intel or amd");
    if (const auto id = entry.find("interface_id"))
        card.shell.interface_id = id->parse(interface_id);
    if (const auto platform = entry.find("platform"))
        card.shell.platform = platform->word();
    for (const Field& file : entry.items("files"))
        card.files.push_back(file.parse(plain_path));
}

} // namespace

std::vector<Gpu> read_gpus(const Field& list, unsigned sockets) {
    auto gpus = read_devices<Gpu>(list, sockets, {"file", "index"}, read_gpu);
    if (std::ranges::any_of(gpus, [](const Gpu& gpu) { return gpu.index.has_value(); }))
        for (unsigned index = 0; index < gpus.size(); ++index)
            if (std::ranges::count(gpus, std::optional(index), &Gpu::index) == 0)
                list.fail(fmt::format("no GPU has index = {}: give each its own, from 0 to {}, or "
                                      "give none an index",
                                      index, gpus.size() - 1));
    return gpus;
}

std::vector<Fpga> read_fpgas(const Field& list, unsigned sockets) {
    auto cards =
        read_devices<Fpga>(list, sockets, {"interface_id", "platform", "files"}, read_card);
    sort_as_slurm_does(cards);
    return cards;
}

FpgaSettings read_fpga_settings(const Field& table, const std::filesystem::path& folder) {
    const Section entry(table, {"user_images", "store", "max_temperature", "load_timeout", "tools",
                                "spool", "root"});
    FpgaSettings settings;
    if (const auto allowed = entry.find("user_images"))
        settings.user_images = allowed->flag();
    if (const auto store = entry.find("store"))
        settings.store = store->path(folder);
    if (const auto limit = entry.find("max_temperature"))
        settings.max_temperature = limit->number(30, 150);
    if (const auto limit = entry.find("load_timeout"))
        settings.load_timeout = limit->parse(parse_duration);
    for (const auto& [key, value] :
         {std::pair("tools", &settings.tools), std::pair("spool", &settings.spool),
          std::pair("root", &settings.root)})
        if (const auto path = entry.find(key))
            *value = path->parse(plain_path);
    return settings;
}

} // namespace mortise
