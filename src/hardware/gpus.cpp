#include "hardware/gpus.hpp"

#include "util/strings.hpp"

#include <algorithm>
#include <cctype>
#include <fstream>
#include <map>

namespace mortise {
namespace {

namespace fs = std::filesystem;

constexpr unsigned nvidia_id = 0x10de;
constexpr unsigned amd_id = 0x1002;
constexpr unsigned intel_id = 0x8086;
constexpr unsigned display_class = 0x03;
constexpr unsigned accelerator_class = 0x1200; // Instinct MI300; Intel's are FPGAs and NPUs

/// Rage and early Radeon chips, the ES1000 among them, which servers carry as consoles.
bool is_amd_console(unsigned device) {
    return device >= 0x3000 && device < 0x6000;
}

/// The number after `label` in a file of labelled lines.
std::optional<std::uint64_t> labelled_number(const fs::path& file, std::string_view label) {
    std::ifstream stream(file);
    for (std::string line; std::getline(stream, line);)
        if (line.starts_with(label))
            return parse_count(trim(std::string_view(line).substr(label.size())));
    return std::nullopt;
}

std::string device_file(const Gpu& gpu, const fs::path& root) {
    if (gpu.vendor == Vendor::nvidia) {
        // Minor numbers need not follow PCI order, so the file's name cannot be guessed.
        const auto minor = labelled_number(
            root / "proc/driver/nvidia/gpus" / gpu.pci / "information", "Device Minor:");
        return minor ? fmt::format("/dev/nvidia{}", *minor) : "";
    }
    std::error_code no_driver;
    for (const auto& entry :
         fs::directory_iterator(root / "sys/bus/pci/devices" / gpu.pci / "drm", no_driver))
        if (const std::string name = entry.path().filename(); name.starts_with("renderD"))
            return "/dev/dri/" + name;
    return "";
}

/// ROCm numbers GPUs in the order of the kernel's KFD nodes. Maps a device file to its node.
std::map<std::string, std::uint64_t> kfd_nodes(const fs::path& root) {
    std::map<std::string, std::uint64_t> nodes;
    std::error_code no_driver;
    for (const auto& entry :
         fs::directory_iterator(root / "sys/class/kfd/kfd/topology/nodes", no_driver)) {
        const auto node = parse_count(entry.path().filename().string());
        const auto minor = labelled_number(entry.path() / "properties", "drm_render_minor");
        if (node && minor)
            nodes[fmt::format("/dev/dri/renderD{}", *minor)] = *node;
    }
    return nodes;
}

} // namespace

std::optional<Vendor> gpu_vendor(const PciIdentity& identity) {
    const bool display = identity.device_class >> 8U == display_class;
    if (identity.vendor == nvidia_id && display)
        return Vendor::nvidia;
    if (identity.vendor == intel_id && display)
        return Vendor::intel;
    if (identity.vendor == amd_id && !is_amd_console(identity.device) &&
        (display || identity.device_class == accelerator_class))
        return Vendor::amd;
    return std::nullopt;
}

std::string gpu_type(std::string_view model, Vendor vendor, unsigned device) {
    constexpr std::size_t longest = 40;
    if (const auto open = model.rfind('['); open != std::string_view::npos)
        model.remove_prefix(open);
    std::string spaced = lower_case(model.substr(0, longest));
    std::ranges::replace_if(
        spaced, [](unsigned char letter) { return std::isalnum(letter) == 0; }, ' ');
    const std::string type = joined(split(spaced, " "), "_");
    if (type.empty())
        return fmt::format("{}_{:04x}", name_of(vendor), device);
    // Slurm takes a leading number for a count.
    return std::isdigit(type.front()) != 0 ? fmt::format("{}_{}", name_of(vendor), type) : type;
}

void find_device_files(std::vector<Gpu>& gpus, const fs::path& root) {
    for (Gpu& gpu : gpus)
        gpu.file = device_file(gpu, root);
}

void sort_as_runtimes_do(std::vector<Gpu>& gpus, const fs::path& root) {
    // CUDA and Level Zero follow PCI order because jobs get the variables that ask for it.
    auto nodes = root.empty() ? std::map<std::string, std::uint64_t>{} : kfd_nodes(root);
    std::ranges::sort(gpus, {}, [&](const Gpu& gpu) {
        // A GPU without a driver is invisible to its runtime, so it must not shift the others.
        return std::tuple(gpu.vendor, gpu.file.empty(), nodes[gpu.file], gpu.pci);
    });
}

} // namespace mortise
