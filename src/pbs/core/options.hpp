// The options of qsub and qalter, and a script's directives, as attributes.
#pragma once

#include "pbs/core/arguments.hpp"
#include "pbs/core/attributes.hpp"

#include <ctime>

namespace mortise::pbs {

inline constexpr std::string_view qsub_letters =
    "a:A:b:c:C:d:D:e:EfF:hi:Ij:J:k:K:l:L:m:M:nN:o:p:P:q:r:R:S:t:T:u:v:Vw:W:Xxz";

inline constexpr std::int64_t longest_wait = 86400; ///< in seconds, for -b and -K
inline constexpr std::int64_t lowest_priority = -1024;
inline constexpr std::int64_t highest_priority = 1023;

/// Of what cannot be honoured, and cannot change the result either.
using Warnings = std::vector<std::string>;

/// A later option wins, except that -l and -W merge by name. Throws on one that is refused.
Attributes attributes_of(const std::vector<Option>& options, std::time_t now, Warnings& warnings);

/// PBS Pro's -P names the account, unless -A does. Throws if the site's dialect is TORQUE.
void apply_dialect(Attributes& attributes, bool is_pro);

/// Throws if the script is binary, or was saved with carriage returns.
void check_script(std::string_view script);

/// Of two directives that differ. TORQUE takes the last, and PBS Pro the first.
enum class Precedence { last, first };

/// The options on lines that start with `prefix`, up to the script's first command.
Attributes read_directives(std::string_view script, std::string_view prefix, std::time_t now,
                           Warnings& warnings, Precedence precedence = Precedence::last);

} // namespace mortise::pbs
