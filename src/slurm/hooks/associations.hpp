// slurmctld's copy of the accounts and users. These take its locks, and wait for nothing else.
#pragma once

#include <sys/types.h>

#include <optional>
#include <string>
#include <vector>

namespace mortise::slurm {

struct Association {
    std::string project;
    std::string default_qos;
    std::string user;               ///< in lower case
    std::vector<std::string> above; ///< the accounts above, the nearest first
};

/// The user's association for that queue, or else for all queues. An empty account is the default.
std::optional<Association> find_association(uid_t user, const std::string& account,
                                            const std::string& queue);

/// Root, SlurmUser, and Slurm's operators and administrators.
bool is_operator(uid_t user);

} // namespace mortise::slurm
