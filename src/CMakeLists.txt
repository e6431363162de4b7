# One library for each folder. A folder uses only those defined before it.
list(APPEND CMAKE_MODULE_PATH ${PROJECT_SOURCE_DIR}/cmake)
find_package(fmt REQUIRED)
find_package(tomlplusplus REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(hwloc REQUIRED IMPORTED_TARGET hwloc)

add_library(mortise_site STATIC
  site/hostlist.cpp site/section.cpp site/site.cpp site/site_reader.cpp site/site_writer.cpp
  site/text.cpp site/units.cpp)
target_include_directories(mortise_site PUBLIC .)
target_link_libraries(mortise_site PUBLIC fmt::fmt PRIVATE tomlplusplus::tomlplusplus)

add_library(mortise_hardware STATIC hardware/gpus.cpp hardware/machine.cpp)
target_link_libraries(mortise_hardware PUBLIC mortise_site PRIVATE PkgConfig::hwloc)

add_library(mortise_policy STATIC
  policy/block_refusal.cpp policy/block_search.cpp policy/blocks.cpp policy/constraint.cpp
  policy/demand.cpp policy/gpu_numbering.cpp policy/gres.cpp policy/shapes.cpp
  policy/task_layout.cpp policy/tether.cpp)
target_link_libraries(mortise_policy PUBLIC mortise_site)

# Slurm's daemons are not built with the sanitizers, and so could not load the rest.
if(MORTISE_SANITIZE)
  return()
endif()

find_package(Slurm REQUIRED)
find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)

add_library(mortise_slurm STATIC slurm/config.cpp slurm/controller.cpp)
target_link_libraries(mortise_slurm PUBLIC mortise_policy PRIVATE Slurm::library)
target_compile_definitions(mortise_slurm PRIVATE
  MORTISE_SLURM_PLUGIN_FOLDER="${SLURM_PLUGIN_FOLDER}"
  MORTISE_SLURM_DAEMON_FOLDER="${SLURM_DAEMON_FOLDER}")

add_library(mortise_sandbox STATIC
  sandbox/cluster.cpp sandbox/configure.cpp sandbox/daemons.cpp sandbox/posix.cpp
  sandbox/process.cpp sandbox/sockets.cpp sandbox/state_directory.cpp sandbox/supervisor.cpp)
target_link_libraries(mortise_sandbox PUBLIC mortise_hardware mortise_slurm)

add_library(loopback_bind MODULE sandbox/loopback_bind.cpp)

# A plugin links no libslurm: the program that loads it supplies Slurm's symbols.
function(add_plugin name)
  set(exports ${CMAKE_CURRENT_SOURCE_DIR}/plugins/exports.map)
  add_library(${name} MODULE ${ARGN})
  set_target_properties(${name} PROPERTIES PREFIX "" LINK_DEPENDS ${exports})
  target_link_libraries(${name} PRIVATE mortise_policy Slurm::headers)
  target_link_options(${name} PRIVATE LINKER:--version-script=${exports} LINKER:--as-needed)
endfunction()

add_plugin(job_submit_mortise
  plugins/job_submit.cpp plugins/site_cache.cpp slurm/job_description.cpp)
add_plugin(spank_mortise plugins/spank.cpp)
add_plugin(cli_filter_mortise plugins/cli_filter.cpp)
add_plugin(spank_loopback plugins/spank_loopback.cpp)

add_executable(mortise
  cli/cluster.cpp cli/discover.cpp cli/main.cpp cli/nodes.cpp cli/occupancy.cpp cli/table.cpp)
target_link_libraries(mortise PRIVATE mortise_sandbox CLI11::CLI11 nlohmann_json::nlohmann_json)
target_compile_definitions(mortise PRIVATE MORTISE_VERSION="${PROJECT_VERSION}")
