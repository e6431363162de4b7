// Which PCI devices are GPUs, what they are called, and how their drivers number them.
#pragma once

#include "site/site.hpp"

#include <filesystem>

namespace mortise {

struct PciIdentity {
    unsigned vendor = 0;
    unsigned device = 0;
    unsigned device_class = 0; ///< class and subclass, such as 0x0302
};

/// Empty for anything that cannot compute, such as a server's console VGA chip.
std::optional<Vendor> gpu_vendor(const PciIdentity& identity);

/// A GRES type from a model name: "GV100GL [Tesla V100 SXM2 16GB]" is "tesla_v100_sxm2_16gb".
std::string gpu_type(std::string_view model, Vendor vendor, unsigned device);

/// Fills in each GPU's device file, as its driver under `root` reports it.
void find_device_files(std::vector<Gpu>& gpus, const std::filesystem::path& root);

/// Orders each vendor's GPUs as its runtime does. With an empty `root`, by PCI address alone.
void sort_as_runtimes_do(std::vector<Gpu>& gpus, const std::filesystem::path& root);

} // namespace mortise
