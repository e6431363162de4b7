// Statements: the ledger's entries, chosen and summed.
#pragma once

#include "budget/ledger/ledger.hpp"
#include "budget/ledger/report.hpp"

namespace mortise::ledger {

/// `projects` take the place of the selection's one.
Report statement(const Ledger& ledger, const Selection& selection, const ProjectList& projects);

/// An SQL condition on the charges. Throws unless `job` is like "12", "12_3" or "12+1".
std::string charges_of_job(const std::string& job);

} // namespace mortise::ledger
