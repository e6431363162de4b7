# One library for each folder. A folder uses only those defined before it.
find_package(fmt REQUIRED)
find_package(tomlplusplus REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(OpenSSL REQUIRED)
find_package(ZLIB REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(hwloc REQUIRED IMPORTED_TARGET hwloc)

add_library(mortise_site STATIC
  site/device_reader.cpp site/hostlist.cpp site/keep_reader.cpp site/section.cpp site/site.cpp
  site/site_reader.cpp site/site_writer.cpp site/text.cpp site/units.cpp)
target_include_directories(mortise_site PUBLIC .)
target_link_libraries(mortise_site PUBLIC fmt::fmt PRIVATE tomlplusplus::tomlplusplus)

add_library(mortise_system STATIC system/posix.cpp system/process.cpp)
target_link_libraries(mortise_system PUBLIC mortise_site)

add_library(mortise_hardware STATIC hardware/cards.cpp hardware/gpus.cpp hardware/machine.cpp)
target_link_libraries(mortise_hardware PUBLIC mortise_site PRIVATE PkgConfig::hwloc)

add_library(mortise_policy STATIC
  policy/appetite.cpp policy/block_refusal.cpp policy/block_search.cpp policy/blocks.cpp
  policy/constraint.cpp policy/demand.cpp policy/gpu_numbering.cpp policy/gres.cpp
  policy/image_request.cpp policy/images.cpp policy/keep.cpp policy/keep_refusal.cpp
  policy/priority.cpp policy/reach.cpp policy/shapes.cpp policy/task_layout.cpp policy/tether.cpp
  policy/token_bill.cpp policy/tokens.cpp policy/update.cpp policy/vacancies.cpp)
target_link_libraries(mortise_policy PUBLIC mortise_site)

add_library(mortise_fpga STATIC
  fpga/aocx.cpp fpga/bytes.cpp fpga/card_memory.cpp fpga/emulation.cpp fpga/gbs.cpp fpga/image.cpp
  fpga/keeper.cpp fpga/report.cpp fpga/staging.cpp fpga/store.cpp fpga/vendor_tools.cpp
  fpga/xclbin.cpp)
target_link_libraries(mortise_fpga
  PUBLIC mortise_hardware mortise_policy mortise_system
  PRIVATE fdt nlohmann_json::nlohmann_json OpenSSL::Crypto ZLIB::ZLIB)

# Slurm's daemons are not built with the sanitizers, and so could not load the rest.
if(MORTISE_SANITIZE)
  return()
endif()

find_package(Slurm REQUIRED)
find_package(CLI11 REQUIRED)
find_package(spdlog REQUIRED)

# Programs link libslurm, and a plugin must not: the program that loads it supplies the symbols.
add_library(mortise_slurm STATIC
  slurm/card_reports.cpp slurm/config.cpp slurm/controller.cpp slurm/gres_devices.cpp
  slurm/job_description.cpp slurm/queue_watch.cpp)
target_link_libraries(mortise_slurm PUBLIC mortise_fpga Slurm::headers)
target_compile_definitions(mortise_slurm PRIVATE
  MORTISE_SLURM_PLUGIN_FOLDER="${SLURM_PLUGIN_FOLDER}"
  MORTISE_SLURM_DAEMON_FOLDER="${SLURM_DAEMON_FOLDER}")

add_library(mortise_sandbox STATIC
  sandbox/cluster.cpp sandbox/configure.cpp sandbox/daemons.cpp sandbox/sockets.cpp
  sandbox/state_directory.cpp sandbox/supervisor.cpp)
target_link_libraries(mortise_sandbox PUBLIC mortise_slurm)

add_library(loopback_bind MODULE sandbox/loopback_bind.cpp)

function(add_plugin name)
  set(exports ${CMAKE_CURRENT_SOURCE_DIR}/plugins/exports.map)
  add_library(${name} MODULE ${ARGN})
  set_target_properties(${name} PROPERTIES PREFIX "" LINK_DEPENDS ${exports})
  target_link_libraries(${name} PRIVATE mortise_slurm)
  target_link_options(${name} PRIVATE LINKER:--version-script=${exports})
endfunction()

add_plugin(job_submit_mortise
  plugins/job_submit.cpp plugins/site_cache.cpp)
add_plugin(spank_mortise plugins/spank.cpp)
add_plugin(cli_filter_mortise plugins/cli_filter.cpp)
add_plugin(gres_fpga plugins/gres_fpga.cpp)
add_plugin(spank_fpga plugins/spank_fpga.cpp)
add_plugin(spank_loopback plugins/spank_loopback.cpp)

add_executable(fpga-health helpers/fpga_health.cpp)
target_link_libraries(fpga-health PRIVATE mortise_slurm Slurm::library)
add_executable(emulated-tool helpers/emulated_tool.cpp)
target_link_libraries(emulated-tool PRIVATE mortise_fpga)
set_target_properties(fpga-health emulated-tool
  PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY})

add_executable(mortise
  cli/cards.cpp cli/cluster.cpp cli/discover.cpp cli/images.cpp cli/locate.cpp cli/main.cpp
  cli/nodes.cpp cli/occupancy.cpp cli/table.cpp)
target_link_libraries(mortise
  PRIVATE mortise_sandbox CLI11::CLI11 nlohmann_json::nlohmann_json Slurm::library)
target_compile_definitions(mortise PRIVATE MORTISE_VERSION="${PROJECT_VERSION}")

add_executable(mortised daemon/main.cpp daemon/ranking.cpp)
target_link_libraries(mortised PRIVATE mortise_slurm CLI11::CLI11 spdlog::spdlog Slurm::library)
target_compile_definitions(mortised PRIVATE MORTISE_VERSION="${PROJECT_VERSION}")
