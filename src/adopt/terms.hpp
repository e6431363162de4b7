// Parts of a site in the words of Slurm's configuration.
#pragma once

#include "site/site.hpp"

namespace mortise::adopt {

/// For spank/mortise in plugstack.conf, where cgroups confine devices.
inline constexpr std::string_view confined_argument = "devices=confined";

/// A node with cards has this feature, which lets a job prefer that one node. Unlike a feature for
/// each loaded image, it cannot vanish under a waiting job.
inline std::string feature_of_node(const std::string& node) {
    return "mortise_" + node;
}

/// {"gpu:k40:2", "gpu:p100:1"}, for the name "gpu". slurmd numbers the devices in this order.
std::vector<std::string> gres_entries(const Hardware& hardware, std::string_view name);

/// Counted socket by socket, whatever numbers the kernel gave the CPUs.
std::string cores_of(const Hardware& hardware, unsigned socket);

/// Its line of gres.conf, after the node's name.
std::string card_settings(const Hardware& hardware, const Fpga& card);

/// The libraries that the client plugins load from their own folder.
inline constexpr const char* back_of_spank = "libmortise_tasks.so";
inline constexpr const char* back_of_spank_fpga = "libmortise_cards.so";
inline constexpr const char* back_of_cli_filter = "libmortise_srun.so";

} // namespace mortise::adopt
