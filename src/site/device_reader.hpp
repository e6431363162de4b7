// The parts of the site file that describe devices, and the cores around them.
#pragma once

#include "site/section.hpp"
#include "site/site.hpp"

#include <filesystem>

namespace mortise {

/// `hardware` has the node's processors.
std::vector<Gpu> read_gpus(const Field& list, const Hardware& hardware);
std::vector<Fpga> read_fpgas(const Field& list, const Hardware& hardware);
std::set<unsigned> read_os_cores(const Field& field, const Hardware& hardware);

} // namespace mortise
