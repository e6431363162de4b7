// The subcommands of mortise, apart from the parsing of their options.
#pragma once

#include "hardware/machine.hpp"

namespace mortise::cli {

struct ClusterOptions {
    std::filesystem::path site;  ///< empty for this machine
    std::filesystem::path state; ///< empty for the usual place
};

void discover_command(const Source& source, bool json);

int run_command(const ClusterOptions& options, std::vector<std::string> command);
void up_command(const ClusterOptions& options);
void env_command(const ClusterOptions& options);
void down_command(const ClusterOptions& options);

void nodes_command(bool json);

} // namespace mortise::cli
