// A site as comments in a file that slurm.conf includes. Slurm then takes it to every host that
// has its configuration, also where that is fetched from the controller.
#pragma once

#include <string>
#include <string_view>

namespace mortise {

inline constexpr const char* mortise_conf_name = "mortise.conf";
/// In every file that render writes, and may therefore replace.
inline constexpr std::string_view render_signature = "# Written by `mortise render`";

/// `settings` are lines of slurm.conf.
std::string make_mortise_conf(std::string_view settings, std::string_view site_text);

bool is_mortise_conf(std::string_view text);

/// Each line keeps its number, for messages.
std::string site_text_in(std::string_view mortise_conf);

} // namespace mortise
