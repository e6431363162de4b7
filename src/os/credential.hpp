// munge credentials that name their maker, and are good for one message only.
#pragma once

#include <sys/types.h>

#include <string>

namespace mortise {

/// An empty `socket` is munge's usual one.
std::string make_credential(const std::string& socket, std::string_view message);

/// Throws if it is forged, has expired, has been used, or was made for another message.
uid_t check_credential(const std::string& socket, const std::string& credential,
                       std::string_view message);

} // namespace mortise
