// Names on which the plugins and the configuration that loads them must agree.
#pragma once

namespace mortise::slurmconf {

/// The libraries that the fronts load from their own folder.
inline constexpr const char* spank_mortise_impl = "libspank_mortise_impl.so";
inline constexpr const char* spank_fpga_impl = "libspank_fpga_impl.so";
inline constexpr const char* cli_filter_impl = "libcli_filter_mortise_impl.so";
inline constexpr const char* job_submit_plugin = "job_submit_mortise.so";

} // namespace mortise::slurmconf
