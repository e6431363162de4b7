// What an administrator should know before a site is put in force, though nothing forbids it.
#pragma once

#include "slurmconf/required_settings.hpp"

namespace mortise::slurmconf {

/// `settings` are the cluster's own.
std::vector<std::string> notes_on(const RequiredSettings& required, const ConfLine& settings);

} // namespace mortise::slurmconf
