#include "site/devices.hpp"

#include "site/gpu_numbering.hpp"

#include <algorithm>

namespace mortise {

std::vector<Device> devices_named(const Hardware& hardware, std::string_view name) {
    std::vector<Device> devices;
    for_each_device(hardware, [&](const Device& device) {
        if (device.kind->name == name)
            devices.push_back(device);
    });
    return devices;
}

std::vector<Device> devices_by_index(const Hardware& hardware, const DeviceKind& kind) {
    std::vector<Device> devices = devices_named(hardware, kind.name);
    if (&kind != gpu_kind) {
        sort_as_slurm_does(devices);
        return devices;
    }
    std::vector<Device> gpus;
    gpus.reserve(devices.size());
    for (const std::size_t position : slurm_gpu_order(hardware))
        gpus.push_back(devices[position]);
    return gpus;
}

} // namespace mortise
