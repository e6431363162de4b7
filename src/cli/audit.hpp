// The part of `mortise check` that looks at results.
#pragma once

#include "slurmconf/findings.hpp"

namespace mortise::cli {

/// By the site in force, if there is one. slurmctld must answer.
void audit_jobs(slurmconf::Findings& findings);

} // namespace mortise::cli
