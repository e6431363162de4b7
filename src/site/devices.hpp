// The kinds of device that Mortise schedules, and a node's devices of every kind.
#pragma once

#include "site/site.hpp"

namespace mortise {

struct DeviceKind {
    const char* name; ///< of its GRES, and of the pool on which it draws
    const char* noun;
    const char* unit; ///< of that pool, unless the site names another
    double Quantities::*quantity;
};

inline constexpr std::array device_kinds{
    DeviceKind{"gpu", "GPU", "GPU-hours", &Quantities::gpus},
    DeviceKind{"fpga", "FPGA", "card-hours", &Quantities::fpgas}};
inline constexpr const DeviceKind* gpu_kind = &device_kinds[0];
inline constexpr const DeviceKind* fpga_kind = &device_kinds[1];

/// Null for a GRES that is no device.
constexpr const DeviceKind* find_device_kind(std::string_view name) {
    for (const DeviceKind& kind : device_kinds)
        if (name == kind.name)
            return &kind;
    return nullptr;
}

/// A device of a node, as Slurm names it.
struct DeviceId {
    const DeviceKind* kind = nullptr;
    unsigned index = 0;

    bool operator==(const DeviceId&) const = default;
};

/// It points into its node's Hardware.
struct Device {
    const DeviceKind* kind = nullptr;
    std::string_view type;
    Vendor vendor = Vendor::nvidia;
    unsigned socket = 0;
};

/// Calls `visit` with each Device, kind by kind, in the order of the site file.
template <typename Visit>
void for_each_device(const Hardware& hardware, Visit visit) {
    const auto each = [&](const DeviceKind* kind, const auto& list) {
        for (const auto& device : list)
            visit(Device{kind, device.type, device.vendor, device.socket});
    };
    each(gpu_kind, hardware.gpus);
    each(fpga_kind, hardware.fpgas);
}

/// The node's devices that go by a GRES name.
std::vector<Device> devices_named(const Hardware& hardware, std::string_view name);

/// The same by Slurm's index.
std::vector<Device> devices_by_index(const Hardware& hardware, const DeviceKind& kind);

} // namespace mortise
