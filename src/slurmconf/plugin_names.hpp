// Names on which the plugins and the configuration that loads them must agree.
#pragma once

#include <string_view>

namespace mortise::slurmconf {

/// For spank/mortise in plugstack.conf, where cgroups confine devices.
inline constexpr std::string_view confined_argument = "devices=confined";

/// The libraries that the client plugins load from their own folder.
inline constexpr const char* spank_mortise_impl = "libspank_mortise_impl.so";
inline constexpr const char* spank_fpga_impl = "libspank_fpga_impl.so";
inline constexpr const char* cli_filter_impl = "libcli_filter_mortise_impl.so";

} // namespace mortise::slurmconf
