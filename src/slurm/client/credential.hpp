// Credentials that name their maker, and are good for one message only. They are those of the
// cluster's AuthType, and need a Controller to exist.
#pragma once

#include <sys/types.h>

#include <string>

namespace mortise::slurm {

std::string make_credential(std::string_view message);

/// Throws if it is forged, has expired, or was made for another message.
uid_t check_credential(const std::string& credential, std::string_view message);

} // namespace mortise::slurm
