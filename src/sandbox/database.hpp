// The private cluster's MariaDB, which listens on no port.
#pragma once

#include "sandbox/state_directory.hpp"

namespace mortise::sandbox {

using Arguments = std::vector<std::string>;

/// Makes the database if there is none, with a command that `run` must run to its end.
void prepare_database(const StateDirectory& directory,
                      const std::function<void(const Arguments&)>& run);

Arguments database_server(const StateDirectory& directory);

} // namespace mortise::sandbox
