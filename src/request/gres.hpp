// Generic resources, as requests spell them.
#pragma once

#include "site/site.hpp"

#include <cstdint>

namespace mortise {

struct Gres {
    std::string name; ///< "gpu"
    std::string type; ///< empty for any
    std::uint64_t count = 1;

    /// Whether it sits on a socket, and so belongs to a block.
    [[nodiscard]] bool is_device() const { return name == "gpu" || name == "fpga"; }
    [[nodiscard]] bool is_like(const Gres& other) const {
        return name == other.name && type == other.type;
    }
    [[nodiscard]] bool accepts_type(std::string_view offered) const {
        return type.empty() || type == offered;
    }
    bool operator==(const Gres&) const = default;
};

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

struct Device {
    std::string_view type;
    unsigned socket = 0;
};

/// The node's devices that go by a GRES name.
std::vector<Device> devices_named(const Hardware& hardware, std::string_view name);

/// How many devices on each socket would satisfy `wanted`.
std::vector<unsigned> devices_by_socket(const Hardware& hardware, const Gres& wanted);

} // namespace mortise
