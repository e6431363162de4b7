// Generic resources, as requests spell them.
#pragma once

#include "site/block.hpp"

#include <cstdint>

namespace mortise {

struct Gres {
    std::string name; ///< "gpu"
    std::string type; ///< empty for any
    std::uint64_t count = 1;

    /// Whether it sits on a socket, and so belongs to a block.
    [[nodiscard]] bool is_device() const { return find_device_kind(name) != nullptr; }
    [[nodiscard]] bool is_like(const Gres& other) const {
        return name == other.name && type == other.type;
    }
    [[nodiscard]] bool accepts_type(std::string_view offered) const {
        return type.empty() || type == offered;
    }
    [[nodiscard]] bool accepts(const Device& device) const {
        return name == device.kind->name && accepts_type(device.type);
    }

    bool operator==(const Gres&) const = default;
};

/// One device.
inline Gres as_gres(const Device& device) {
    return {device.kind->name, std::string(device.type)};
}

/// Slurm lets a count end in a binary multiplier: "4K".
std::optional<std::uint64_t> parse_gres_count(std::string_view text);

/// Reads every release's spelling: "gres:gpu:k40:1", "gres/gpu:1", "cpu=2,gres/gpu=1".
std::vector<Gres> parse_gres(std::string_view text);

/// `prefix` is what the Slurm release puts before a name.
std::string format_gres(const std::vector<Gres>& list, std::string_view prefix);

/// How many go by the name. Those of a named type are among those of any type.
std::uint64_t devices_in(const std::vector<Gres>& list, std::string_view name);

/// "GPU", "FPGA", or the name of any other.
std::string noun_for(const Gres& gres);

/// "2 k40 GPUs".
std::string describe(const Gres& gres);

/// How many of a node's devices would satisfy `wanted`: in one block, in each, and in all.
unsigned devices_in_block(const Hardware& hardware, const Block& block, const Gres& wanted);
std::vector<unsigned> devices_by_block(const Hardware& hardware, const Gres& wanted);
unsigned devices_in_node(const Hardware& hardware, const Gres& wanted);

} // namespace mortise
