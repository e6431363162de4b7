#pragma once

#include "adopt/conf_file.hpp"

namespace mortise::slurm {

/// The controller's nodes and partitions as they are now, as the lines that would declare them. It
/// needs a Controller to exist.
std::vector<adopt::ConfLine> live_conf();

} // namespace mortise::slurm
