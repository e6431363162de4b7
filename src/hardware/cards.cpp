#include "hardware/cards.hpp"

#include "util/strings.hpp"

#include <fmt/format.h>
#include <fnmatch.h>

#include <algorithm>
#include <fstream>
#include <map>

namespace mortise {
namespace {

namespace fs = std::filesystem;

/// Empty if the file is missing or the driver refuses. Some values are padded with NULs.
std::string value_of(const fs::path& file) {
    std::ifstream stream(file);
    std::string line;
    std::getline(stream, line);
    return std::string(trim(std::string_view(line).substr(0, line.find('\0'))));
}

bool is_nonzero(const fs::path& file) {
    return value_of(file).find_first_not_of("0x") != std::string::npos;
}

std::vector<fs::path> entries(const fs::path& folder, std::string_view prefix) {
    std::vector<fs::path> found;
    std::error_code absent;
    for (const auto& entry : fs::directory_iterator(folder, absent))
        if (entry.path().filename().string().starts_with(prefix))
            found.push_back(entry);
    std::ranges::sort(found);
    return found;
}

/// Follows one prefix at each level. Where there is none, the result is a file that cannot be read.
fs::path descend(fs::path folder, std::initializer_list<std::string_view> prefixes) {
    for (const std::string_view prefix : prefixes) {
        const auto found = entries(folder, prefix);
        if (found.empty())
            return "/nonexistent";
        folder = found.front();
    }
    return folder;
}

/// "8086:bcce", and the same with the subsystem's device: the more telling first.
std::array<std::string, 2> ids_of(const fs::path& device) {
    const auto id = [&](const char* name) {
        const std::string value = lower_case(value_of(device / name));
        return value.substr(value.find('x') + 1);
    };
    const std::string model = id("vendor") + ":" + id("device");
    return {model + ":" + id("subsystem_device"), model};
}

std::string type_of(const fs::path& device) {
    static const std::map<std::string, std::string> types{
        {"8086:09c4", "arria10"},        {"8086:0b2b", "stratix10"},  {"8086:0b30", "n3000"},
        {"8086:bcbd", "xeon_fpga"},      {"8086:bcc0", "xeon_fpga"},  {"8086:af00", "agilex"},
        {"8086:bcce:138d", "stratix10"}, {"8086:bcce:1770", "n6000"}, {"8086:bcce:1771", "n6001"},
        {"8086:bcce:17d4", "c6100"},     {"8086:bcce", "agilex"},     {"10ee:5001", "u200"},
        {"10ee:5005", "u250"},           {"10ee:500d", "u280"},       {"10ee:5021", "u50"},
        {"10ee:505d", "u55c"},           {"10ee:503d", "u30"},        {"10ee:5095", "v70"}};
    const auto ids = ids_of(device);
    for (const std::string& key : ids)
        if (types.contains(key))
            return types.at(key);
    return "fpga_" + ids.back().substr(ids.back().find(':') + 1);
}

Card card_at(const fs::path& link, Driver driver) {
    const fs::path device = fs::weakly_canonical(link);
    Card card{.fpga = {.type = type_of(device),
                       .vendor = driver == Driver::xrt ? Vendor::amd : Vendor::intel,
                       .pci = device.filename()},
              .driver = driver,
              .local_cpus = value_of(device / "local_cpulist")};
    if (const auto node = parse_count(value_of(device / "numa_node")))
        card.numa_node = static_cast<unsigned>(*node);
    return card;
}

/// The other functions of a card: "0000:b1:00.1" beside "0000:b1:00.0".
std::vector<fs::path> sibling_functions(const fs::path& link) {
    const fs::path device = fs::weakly_canonical(link);
    auto siblings = entries(device.parent_path(), device.stem().string() + ".");
    std::erase(siblings, device);
    return siblings;
}

/// The hottest sensor on the FPGA itself, and not on its regulators or the board.
std::optional<unsigned> die_temperature(const fs::path& fme) {
    if (const auto degrees = parse_count(value_of(fme / "thermal_mgmt/temperature")))
        return static_cast<unsigned>(*degrees);
    std::optional<unsigned> hottest;
    std::error_code gone;
    for (const auto& entry : fs::recursive_directory_iterator(fme, gone)) {
        const std::string path = entry.path();
        if (!entry.path().filename().string().starts_with("temp") || !path.ends_with("_input"))
            continue;
        const std::string label = value_of(path.substr(0, path.rfind('_')) + "_label");
        const bool on_die =
            label.empty() || (label.starts_with("FPGA") && label.find(" VR") == std::string::npos);
        const auto millidegrees = parse_count(value_of(path));
        constexpr std::uint64_t implausible = 200000; // a sensor that is not fitted reads all ones
        if (on_die && millidegrees && *millidegrees < implausible)
            hottest = std::max(hottest.value_or(0), static_cast<unsigned>(*millidegrees / 1000));
    }
    return hottest;
}

void check_ids(Card& card) {
    for (std::string* id : {&card.fpga.shell.interface_id, &card.loaded_id}) {
        if (*id == std::string(32, 'f'))
            card.fault = "does not answer: its ids read as all ones";
        if (id->find_first_not_of('0') == std::string::npos || *id == std::string(32, 'f'))
            id->clear();
    }
}

/// `folder` holds the card's management engine (FME) and its ports.
Card read_intel(const fs::path& root, const fs::path& folder, const fs::path& fme, Driver driver) {
    const bool dfl = driver == Driver::dfl;
    Card card = card_at(folder / "device", driver);
    const auto ports = entries(folder, dfl ? "dfl-port." : "intel-fpga-port.");
    for (const fs::path& port : ports) {
        card.fpga.files.push_back("/dev" / port.filename());
        card.has_errors = card.has_errors || is_nonzero(port / "errors/errors");
    }
    // OpenCL and oneAPI reprogram by themselves, through the FME. On Agilex, they reach the
    // accelerators as further PCI functions.
    card.programming_file = card.fpga.files.emplace_back("/dev" / fme.filename());
    for (const fs::path& function : sibling_functions(folder / "device")) {
        std::error_code no_iommu;
        const fs::path group = fs::read_symlink(function / "iommu_group", no_iommu).filename();
        const std::string file = "/dev/vfio" / group;
        if (!no_iommu && fs::exists(root / "dev/vfio" / group) &&
            std::ranges::count(card.passing_files, file) == 0)
            card.passing_files.push_back(file);
    }

    card.fpga.shell.interface_id = normal_id(
        value_of(dfl ? descend(fme, {"dfl-fme-region.", "fpga_region", "region", "compat_id"})
                     : fme / "pr/interface_id"));
    if (!ports.empty())
        card.loaded_id = normal_id(value_of(ports.front() / "afu_id"));
    card.shows_loaded_id = !ports.empty() && fs::exists(ports.front() / "afu_id");
    card.temperature = die_temperature(fme);
    for (const char* name :
         {"fme_errors", "fme-errors/errors", "pcie0_errors", "pcie1_errors", "nonfatal_errors"})
        card.has_errors = card.has_errors || is_nonzero(fme / "errors" / name);
    if (is_nonzero(fme / "errors/catfatal_errors"))
        card.fault = "reports the fatal errors " + value_of(fme / "errors/catfatal_errors");
    check_ids(card);
    return card;
}

Card read_alveo(const fs::path& root, const fs::path& device) {
    Card card = card_at(device, Driver::xrt);
    for (const fs::path& node : entries(device / "drm", "renderD"))
        card.programming_file = card.fpga.files.emplace_back("/dev/dri" / node.filename());
    // XRT names a function's other nodes after its address, as one number.
    unsigned long instance = 0;
    const auto parts = split(card.fpga.pci, ":.");
    for (const auto& [part, shift] : {std::pair(0U, 16U), {1, 8}, {2, 3}, {3, 0}})
        instance += std::stoul(std::string(parts.at(part)), nullptr, 16) << shift;
    // The others are an image's monitors and debug bridges.
    const std::set<std::string_view> of_shell{"dma", "flash", "icap", "mailbox", "xmc"};
    for (const fs::path& node : entries(root / "dev/xfpga", "")) {
        const std::string name = node.filename();
        if (const auto words = split(name, ".");
            std::ranges::count(words, fmt::format("u{}", instance)) > 0)
            (of_shell.contains(words.front()) ? card.fpga.files : card.passing_files)
                .push_back("/dev/xfpga/" + name);
    }
    for (const fs::path& function : sibling_functions(device))
        if (const std::string number = value_of(function / "instance"); parse_count(number))
            if (fs::exists(root / "dev" / ("xclmgmt" + number)))
                card.fpga.files.push_back("/dev/xclmgmt" + number);

    // A shell in two stages lists the interface of each, and images meet the last.
    std::ifstream interfaces(device / "interface_uuids");
    for (std::string id; interfaces >> id;)
        card.fpga.shell.interface_id = normal_id(id);
    card.fpga.shell.platform = value_of(descend(device, {"rom.", "VBNV"}));
    card.loaded_id = normal_id(value_of(device / "xclbinuuid"));
    if (const auto degrees = parse_count(value_of(descend(device, {"xmc.", "xmc_fpga_temp"}))))
        card.temperature = static_cast<unsigned>(*degrees);
    card.has_errors = is_nonzero(descend(device, {"firewall.", "detected_status"})) ||
                      is_nonzero(device / "device_bad_state"); // after a kernel has hung
    if (!is_nonzero(device / "ready") || is_nonzero(device / "dev_offline"))
        card.fault = "is not ready";
    check_ids(card);
    return card;
}

void add_twin(Card& card, const Card& twin) {
    card.twins.push_back(twin.fpga.pci);
    std::ranges::copy(twin.fpga.files, std::back_inserter(card.fpga.files));
    std::ranges::copy(twin.passing_files, std::back_inserter(card.passing_files));
    if (twin.loaded_id != card.loaded_id)
        card.loaded_id += "+" + twin.loaded_id;
    card.temperature = std::max(card.temperature, twin.temperature);
    card.has_errors = card.has_errors || twin.has_errors;
    card.fault = card.fault.empty() ? twin.fault : card.fault;
}

/// A reset of either FPGA of a U30 takes both. XRT pairs them by their card's serial number.
void add_alveos(const fs::path& root, std::vector<Card>& cards) {
    std::map<std::string, std::size_t> by_serial;
    for (const fs::path& device : entries(root / "sys/bus/pci/drivers/xocl", "")) {
        if (split(device.filename().string(), ":.").size() != 4 || !fs::exists(device))
            continue;
        const Card card = read_alveo(root, device);
        const std::string serial = value_of(descend(device, {"xmc.", "serial_num"}));
        if (card.fpga.type == "u30" && !serial.empty() &&
            !by_serial.emplace(serial, cards.size()).second)
            add_twin(cards[by_serial[serial]], card);
        else
            cards.push_back(card);
    }
}

bool is_of_kind(const fs::path& device, const CardKind& kind) {
    return std::ranges::any_of(ids_of(device), [&](const std::string& id) {
        return std::ranges::any_of(kind.pci_ids, [&](const std::string& pattern) {
            return fnmatch(pattern.c_str(), id.c_str(), 0) == 0;
        });
    });
}

/// A declaration goes before a driver that Mortise knows.
void add_declared(const fs::path& root, const CardKind& kind, std::vector<Card>& cards) {
    unsigned index = 0;
    for (const fs::path& device : entries(root / "sys/bus/pci/devices", "")) {
        if (!is_of_kind(device, kind))
            continue;
        Card card = card_at(device, Driver::declared);
        card.fpga.type = card.fpga.shell.platform = kind.name;
        card.fpga.vendor = Vendor::other;
        for (const std::string& file : kind.files)
            card.fpga.files.push_back(
                filled_in(file, placeholders_of(root, kind.name, card.fpga.pci, index)));
        ++index;
        std::erase_if(cards, [&](const Card& other) { return other.fpga.pci == card.fpga.pci; });
        cards.push_back(card);
    }
}

} // namespace

std::vector<std::string> Card::addresses() const {
    std::vector<std::string> all = twins;
    all.insert(all.begin(), fpga.pci);
    return all;
}

std::vector<Card> read_cards(const fs::path& root, const std::vector<CardKind>& kinds) {
    std::vector<Card> cards;
    // A region without a management engine is a part of a card, or another of its functions.
    for (const fs::path& region : entries(root / "sys/class/fpga_region", "region"))
        for (const fs::path& fme : entries(region, "dfl-fme."))
            cards.push_back(read_intel(root, region, fme, Driver::dfl));
    for (const fs::path& device : entries(root / "sys/class/fpga", "intel-fpga-dev."))
        for (const fs::path& fme : entries(device, "intel-fpga-fme."))
            cards.push_back(read_intel(root, device, fme, Driver::intel_fpga));
    add_alveos(root, cards);
    for (const CardKind& kind : kinds)
        add_declared(root, kind, cards);
    std::ranges::sort(cards, {}, [](const Card& card) { return card.fpga.pci; });
    std::map<std::string, unsigned> counts;
    for (Card& card : cards)
        card.index = counts[card.fpga.type]++;
    return cards;
}

} // namespace mortise
