// Grants from the CSV that a spreadsheet saves.
#pragma once

#include "budget/ledger/grant.hpp"

namespace mortise::ledger {

inline constexpr std::size_t largest_sheet = 4U << 20U;
inline constexpr std::size_t most_grants = 20'000;
inline constexpr std::size_t most_faults_shown = 20;

/// One line of UTF-8, without surrounding blanks.
std::string checked_note(std::string_view text);

/// Throws the first of the faults, one on each line, if there are any.
void refuse_rows(std::vector<std::string> faults);

/// Throws, with the line of each fault, unless every row is good.
std::vector<Grant> parse_grant_sheet(std::string_view text);

} // namespace mortise::ledger
