// Each budget from the opening of a period to its close.
#pragma once

#include "budget/ledger/ledger.hpp"
#include "budget/ledger/report.hpp"

namespace mortise::ledger {

/// In each line, closing = opening + granted + shared + written_off - used - lapsed.
Report invoice(const Ledger& ledger, const Selection& selection, const ProjectList& projects,
               const std::vector<Pool>& pools, Day today);

} // namespace mortise::ledger
