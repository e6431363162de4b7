// Names on which the plugins and the configuration that loads them must agree.
#pragma once

namespace mortise::slurmconf {

inline constexpr const char* job_submit_plugin = "job_submit_mortise.so";
inline constexpr const char* cli_filter_plugin = "cli_filter_mortise.so";
inline constexpr const char* prep_plugin = "prep_mortise.so";
inline constexpr const char* gres_plugin = "gres_fpga.so";
inline constexpr const char* spank_mortise_plugin = "spank_mortise.so";
inline constexpr const char* spank_fpga_plugin = "spank_fpga.so";

/// The libraries that the fronts load from their own folder.
inline constexpr const char* spank_mortise_impl = "libspank_mortise_impl.so";
inline constexpr const char* spank_fpga_impl = "libspank_fpga_impl.so";
inline constexpr const char* cli_filter_impl = "libcli_filter_mortise_impl.so";

} // namespace mortise::slurmconf
