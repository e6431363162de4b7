// What a job was given, as slurmctld and slurmdbd write it.
#pragma once

#include "budget/pricing/price.hpp"
#include "site/gpu_parts.hpp"
#include "util/strings.hpp"

#include <fmt/format.h>

#include <functional>

namespace mortise {

/// Such as "gres/gpu:k40" and "2". Memory is in MiB unless it has a unit.
inline void add_resource(Allocation& allocation, std::string_view name, std::string_view value) {
    const auto count = parse_count(value);
    const auto fields = split(name, "/:");
    if (name == "cpu") {
        allocation.cpus = count.value_or(0);
    } else if (name == "mem") {
        allocation.memory = count ? *count : parse_size(value);
    } else if (fields.size() >= 2 && fields[0] == "gres") {
        const Gres gres{std::string(fields[1]), std::string(fields.size() > 2 ? fields[2] : ""),
                        count.value_or(0)};
        if ((gres.is_device() || gres.name == shard_gres) && gres.count > 0)
            allocation.devices.push_back(gres);
    }
}

/// From "cpu=2,mem=1G". `name_of` is for slurmdbd, which numbers the resources.
template <typename NameOf = std::identity>
void add_resources(Allocation& allocation, std::string_view counts, NameOf name_of = {}) {
    for (const std::string_view entry : split(counts, ","))
        if (const auto fields = split(entry, "="); fields.size() == 2)
            add_resource(allocation, name_of(fields[0]), fields[1]);
}

} // namespace mortise
