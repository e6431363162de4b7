#include "fpga/emulation/emulation.hpp"

#include "hardware/cards.hpp"
#include "os/posix.hpp"
#include "os/text_file.hpp"
#include "site/limits.hpp"
#include "util/error.hpp"
#include "util/strings.hpp"

#include <algorithm>

namespace mortise::fpga {
namespace {

namespace fs = std::filesystem;

// For a card whose shell the site file leaves open.
constexpr const char* usual_interface_id = "69528db6eb31577a8c3668f9faa081f6";
constexpr const char* usual_platform = "xilinx_u280_gen3x16_xdma_base_1";

fs::path device_folder(const fs::path& root, const std::string& pci) {
    return root / "sys/devices/pci0000:00" / pci;
}

/// Beside the tree, a folder of links leads to the files that emulation changes, whatever the
/// driver.
fs::path controls_of(const fs::path& root, const std::string& pci) {
    return root / "controls" / pci;
}

class TreeWriter {
public:
    TreeWriter(fs::path root, const Fpga& card)
        : root_(std::move(root)), device_(device_folder(root_, card.pci)),
          controls_(controls_of(root_, card.pci)) {}

    [[nodiscard]] const fs::path& device() const { return device_; }

    void file(const fs::path& path, const std::string& value, const char* control = nullptr) const {
        fs::create_directories((device_ / path).parent_path());
        write_file(device_ / path, value + "\n");
        if (control != nullptr)
            link(device_ / path, controls_ / control);
    }

    void link(const fs::path& target, const fs::path& name) const {
        fs::create_directories((root_ / name).parent_path());
        fs::create_symlink(target, root_ / name);
    }

private:
    fs::path root_;
    fs::path device_;
    fs::path controls_;
};

// Slurm wants character devices.
void write_intel(const TreeWriter& tree, const Fpga& card, std::size_t index) {
    const fs::path region = fmt::format("fpga_region/region{}", index);
    const fs::path fme = region / fmt::format("dfl-fme.{}", index);
    const fs::path port = region / fmt::format("dfl-port.{}", index);
    tree.file("vendor", "0x8086");
    tree.file("device", card.type == "stratix10" ? "0x0b2b" : "0x09c4");
    tree.file(fme / "dfl-fme-region.0/fpga_region/region99/compat_id",
              card.shell.interface_id.empty() ? usual_interface_id : card.shell.interface_id);
    tree.file(fme / "hwmon/hwmon0/temp1_label", "FPGA Core Temperature");
    tree.file(fme / "hwmon/hwmon0/temp1_input", "45000", "millidegrees");
    tree.file(fme / "errors/catfatal_errors", "0x0", "sickness");
    tree.file(port / "errors/errors", "0x0", "errors");
    tree.file(port / "afu_id", std::string(32, '0'), "loaded_id");
    tree.link(tree.device(), tree.device() / region / "device");
    tree.link(tree.device() / region, "sys/class" / region);
    tree.link("/dev/null", "dev" / port.filename());
    tree.link("/dev/zero", "dev" / fme.filename());
}

/// Two for each FPGA of a card. Slurm takes two files with one number for the same.
constexpr std::array stand_ins{"/dev/null", "/dev/zero", "/dev/full", "/dev/urandom"};

void write_alveo(const TreeWriter& tree, const Fpga& card, std::size_t index, std::size_t part) {
    const std::string render = fmt::format("renderD{}", 128 + index);
    tree.file("vendor", "0x10ee");
    tree.file("device", card.type == "u30" ? "0x503d" : "0x500d");
    tree.file("device_bad_state", "0", "bad_state");
    tree.file("ready", "0x1");
    tree.file("interface_uuids", card.shell.interface_id);
    tree.file("rom.u.0/VBNV", card.shell.platform.empty() ? usual_platform : card.shell.platform);
    tree.file("xmc.u.0/xmc_fpga_temp", "45", "degrees");
    tree.file("dev_offline", "0", "sickness");
    tree.file("firewall.u.0/detected_status", "0", "errors");
    tree.file("xclbinuuid", "00000000-0000-0000-0000-000000000000", "loaded_id");
    tree.file("drm/" + render + "/dev", fmt::format("226:{}", 128 + index));
    tree.file("../" + fs::path(card.pci).stem().string() + ".0/instance", std::to_string(index));
    tree.link(tree.device(), "sys/bus/pci/drivers/xocl/" + card.pci);
    tree.link(stand_ins.at(2 * part), "dev/dri/" + render);
    tree.link(stand_ins.at(2 * part + 1), fmt::format("dev/xclmgmt{}", index));
}

/// A U30's second FPGA is in the next PCI domain.
void write_alveos(const fs::path& root, Fpga card, std::size_t index) {
    for (std::size_t part = 0; part < (card.type == "u30" ? 2 : 1); ++part) {
        const TreeWriter tree(root, card);
        write_alveo(tree, card, index + part * limits::devices, part);
        tree.file("xmc.u.0/serial_num", fmt::format("XFL{}", index));
        ++card.pci.at(3);
    }
}

/// Only its ids and files: the rest is up to the kind's own commands.
void write_declared(const TreeWriter& tree, const Fpga& card, const CardKind& kind) {
    std::string id = kind.pci_ids.front();
    std::ranges::replace(id, '?', '0');
    const auto parts = split(id, ":");
    constexpr std::array names{"vendor", "device", "subsystem_device"};
    for (std::size_t part = 0; part < parts.size(); ++part)
        tree.file(names.at(part), fmt::format("0x{}", parts[part]), names.at(part));
    tree.link(tree.device(), "sys/bus/pci/devices/" + card.pci);
}

} // namespace

void assign_addresses(std::vector<Fpga>& cards) {
    unsigned bus = 0x10;
    for (Fpga& card : cards)
        while (card.pci.empty()) {
            const std::string slot = fmt::format("0000:{:02x}:00.", ++bus);
            if (std::ranges::none_of(
                    cards, [&](const Fpga& other) { return other.pci.starts_with(slot); }))
                card.pci = slot + (card.vendor == Vendor::amd ? "1" : "0");
        }
}

std::vector<Fpga> emulate_cards(const fs::path& root, std::vector<Fpga> cards, const fs::path& tool,
                                const std::vector<CardKind>& kinds) {
    for (std::size_t index = 0; index < cards.size(); ++index) {
        const Fpga& card = cards[index];
        const TreeWriter tree(root, card);
        tree.file("numa_node", std::to_string(card.socket));
        if (const CardKind* kind = find_card_kind(kinds, card.type))
            write_declared(tree, card, *kind);
        else if (card.vendor == Vendor::amd)
            write_alveos(root, card, index);
        else
            write_intel(tree, card, index);
    }
    fs::create_directories(root / "bin");
    for (const char* name : {"fpgaconf", "fpgainfo", "xbutil"})
        fs::create_symlink(tool, root / "bin" / name);

    // The files are those that discovery finds, as they would be on a real node.
    for (const Card& found : read_cards(root, kinds)) {
        Fpga& card = *std::ranges::find(cards, found.fpga.pci, &Fpga::pci);
        card.files.clear();
        for (const std::string& file : found.fpga.files) {
            const fs::path path = root.string() + file;
            if (!fs::exists(path)) {
                fs::create_directories(path.parent_path());
                fs::create_symlink(stand_ins.at(card.files.size() % stand_ins.size()), path);
            }
            card.files.push_back(path);
        }
    }
    return cards;
}

EmulatedCard::EmulatedCard(fs::path root, std::string pci)
    : root_(std::move(root)), pci_(std::move(pci)) {
    if (!fs::is_directory(controls_of(root_, pci_)))
        throw Error("there is no emulated card {}", quote(pci_));
}

fs::path EmulatedCard::device() const {
    return device_folder(root_, pci_);
}

void EmulatedCard::set(const char* property, const std::string& value) const {
    if (const fs::path link = controls_of(root_, pci_) / property; fs::is_symlink(link))
        write_file(fs::read_symlink(link), value + "\n");
}

void EmulatedCard::inject(std::string_view fault) const {
    if (std::ranges::count(faults, fault) == 0)
        throw Error("{} is not a fault: choose one of {}", quote(fault), fmt::join(faults, ", "));
    const fs::path unplugged = controls_of(root_, pci_) / "unplugged";
    if (fs::exists(unplugged))
        fs::rename(unplugged, device());
    const std::string degrees = fault == "hot" ? "151" : "45";
    set("degrees", degrees);
    set("millidegrees", degrees + "000");
    set("sickness", fault == "sick" ? "0x1" : "0x0");
    set("errors", fault == "errors" ? "0x1" : "0x0");
    set("bad_state", fault == "kernel-hangs" ? "1" : "0");
    write_file(controls_of(root_, pci_) / "fault", fault);
    if (fault == "gone")
        fs::rename(device(), unplugged);
}

std::string EmulatedCard::tool_fault() const {
    const fs::path file = controls_of(root_, pci_) / "fault";
    return fs::exists(file) ? read_file(file, 64) : "";
}

bool EmulatedCard::is_in_bad_state() const {
    return trim(read_file(controls_of(root_, pci_) / "bad_state", 64)) != "0";
}

void EmulatedCard::set_loaded_id(const std::string& id) const {
    set("loaded_id", id);
}

void EmulatedCard::clear_errors() const {
    set("errors", "0x0");
    set("bad_state", "0");
}

} // namespace mortise::fpga
