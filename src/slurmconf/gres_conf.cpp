#include "slurmconf/gres_conf.hpp"

#include "request/gres.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <set>

namespace mortise::slurmconf {

std::vector<std::string> gres_entries(const Hardware& hardware, std::string_view name) {
    const std::vector<Device> devices = devices_named(hardware, name);
    std::vector<std::string> entries;
    std::set<std::string_view> listed;
    for (const Device& device : devices)
        if (listed.insert(device.type).second)
            entries.push_back(fmt::format("{}:{}:{}", name, device.type,
                                          std::ranges::count(devices, device.type, &Device::type)));
    return entries;
}

std::string cores_of(const Hardware& hardware, unsigned socket) {
    return fmt::format("{}-{}", socket * hardware.cores_per_socket,
                       (socket + 1) * hardware.cores_per_socket - 1);
}

std::string card_settings(const Hardware& hardware, const Fpga& card) {
    return fmt::format("Name=fpga Type={} {}={} Cores={}", card.type,
                       card.files.size() > 1 ? "MultipleFiles" : "File", fmt::join(card.files, ","),
                       cores_of(hardware, card.socket));
}

} // namespace mortise::slurmconf
