#pragma once

#include <sys/types.h>

#include <string>

namespace mortise {

/// The number, if it has no name. It may wait for a directory service.
std::string user_name(uid_t uid);

} // namespace mortise
