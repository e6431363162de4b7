// Which jobs the options of qselect choose.
#pragma once

#include "pbs/core/arguments.hpp"
#include "pbs/core/job.hpp"

#include <functional>

namespace mortise::pbs {

using JobTest = std::function<bool(const Job&)>;

/// For every option but -q, -x, -H, -J and -T, which are the command's own. Throws if the value
/// makes no sense.
JobTest test_for(const Option& option, std::time_t now);

/// "ann,bob@login1".
bool is_among_users(const Job& job, std::string_view users);

} // namespace mortise::pbs
