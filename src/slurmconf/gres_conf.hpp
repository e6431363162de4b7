// A node's devices in the words of gres.conf.
#pragma once

#include "site/site.hpp"

namespace mortise::slurmconf {

/// {"gpu:k40:2", "gpu:p100:1"}, for the name "gpu". slurmd numbers the devices in this order.
std::vector<std::string> gres_entries(const Hardware& hardware, std::string_view name);

/// Counted socket by socket, whatever numbers the kernel gave the CPUs.
std::string cores_of(const Hardware& hardware, unsigned socket);

/// Its line of gres.conf, after the node's name.
std::string card_settings(const Hardware& hardware, const Fpga& card);

} // namespace mortise::slurmconf
