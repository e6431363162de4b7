# One library for each folder. A folder uses only those defined before it.
find_package(fmt REQUIRED)
find_package(tomlplusplus REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(OpenSSL REQUIRED)
find_package(ZLIB REQUIRED)
find_package(pugixml REQUIRED)
find_package(SQLiteCpp REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(hwloc REQUIRED IMPORTED_TARGET hwloc)
pkg_check_modules(munge REQUIRED IMPORTED_TARGET munge)

add_library(mortise_site STATIC
  site/carrier.cpp site/device_reader.cpp site/formula.cpp site/hostlist.cpp site/keep_reader.cpp
  site/pool_reader.cpp site/section.cpp site/site.cpp site/site_reader.cpp site/site_writer.cpp
  site/text.cpp site/units.cpp)
target_include_directories(mortise_site PUBLIC .)
target_link_libraries(mortise_site PUBLIC fmt::fmt PRIVATE tomlplusplus::tomlplusplus)

add_library(mortise_system STATIC
  system/credential.cpp system/local_socket.cpp system/posix.cpp system/process.cpp)
target_link_libraries(mortise_system PUBLIC mortise_site PRIVATE OpenSSL::Crypto PkgConfig::munge)

add_library(mortise_hardware STATIC hardware/cards.cpp hardware/gpus.cpp hardware/machine.cpp)
target_link_libraries(mortise_hardware PUBLIC mortise_site PRIVATE PkgConfig::hwloc)

add_library(mortise_policy STATIC
  policy/amount.cpp policy/appetite.cpp policy/array_indices.cpp policy/block_refusal.cpp
  policy/block_search.cpp policy/blocks.cpp policy/ceiling.cpp policy/constraint.cpp
  policy/demand.cpp policy/gpu_numbering.cpp policy/gres.cpp policy/image_request.cpp
  policy/images.cpp policy/keep.cpp policy/keep_layout.cpp policy/keep_refusal.cpp
  policy/most_usage.cpp
  policy/plan_text.cpp policy/price.cpp policy/priority.cpp policy/reach.cpp policy/shapes.cpp
  policy/task_layout.cpp policy/tether.cpp policy/token_bill.cpp policy/tokens.cpp policy/update.cpp
  policy/vacancies.cpp)
target_link_libraries(mortise_policy PUBLIC mortise_site)

add_library(mortise_fpga STATIC
  fpga/aocx.cpp fpga/bytes.cpp fpga/card_memory.cpp fpga/emulation.cpp fpga/gbs.cpp fpga/image.cpp
  fpga/keeper.cpp fpga/report.cpp fpga/staging.cpp fpga/store.cpp fpga/vendor_tools.cpp
  fpga/xclbin.cpp)
target_link_libraries(mortise_fpga
  PUBLIC mortise_hardware mortise_policy mortise_system
  PRIVATE fdt nlohmann_json::nlohmann_json OpenSSL::Crypto ZLIB::ZLIB)

add_library(mortise_pbs STATIC
  pbs/arguments.cpp pbs/attributes.cpp pbs/dependencies.cpp pbs/envelope.cpp pbs/failure.cpp
  pbs/job.cpp pbs/job_layouts.cpp pbs/node_layouts.cpp pbs/options.cpp pbs/output.cpp
  pbs/placement.cpp pbs/queue_layouts.cpp pbs/report.cpp pbs/resources.cpp pbs/selection.cpp
  pbs/server.cpp pbs/settings.cpp pbs/shell.cpp pbs/values.cpp pbs/variables.cpp pbs/words.cpp)
target_link_libraries(mortise_pbs PUBLIC mortise_policy mortise_system PRIVATE pugixml::static)

add_library(mortise_ledger STATIC
  ledger/calendar.cpp ledger/csv.cpp ledger/entries.cpp ledger/funds.cpp ledger/grant_sheet.cpp
  ledger/ledger.cpp ledger/settlement.cpp ledger/statement.cpp ledger/tariffs.cpp)
target_link_libraries(mortise_ledger
  PUBLIC mortise_policy SQLiteCpp PRIVATE csv nlohmann_json::nlohmann_json)

add_library(mortise_budget STATIC
  budget/admission.cpp budget/amendment.cpp budget/books.cpp budget/fair_share.cpp
  budget/hold_client.cpp budget/listing.cpp budget/live_job.cpp budget/messages.cpp
  budget/review.cpp budget/treasury.cpp)
target_link_libraries(mortise_budget
  PUBLIC mortise_ledger mortise_system nlohmann_json::nlohmann_json)

add_library(mortise_adopt STATIC
  adopt/change.cpp adopt/compare.cpp adopt/conf_file.cpp adopt/draft.cpp adopt/findings.cpp
  adopt/grouping.cpp adopt/live_check.cpp adopt/marks.cpp adopt/needs.cpp adopt/plugstack.cpp
  adopt/remarks.cpp adopt/render.cpp adopt/render_devices.cpp adopt/slurm_devices.cpp
  adopt/slurm_import.cpp adopt/terms.cpp adopt/torque_import.cpp)
target_link_libraries(mortise_adopt PUBLIC mortise_policy)

add_library(mortise_view STATIC
  view/failure_mark.cpp view/metrics.cpp view/obstacles.cpp view/occupancy.cpp view/prospect.cpp
  view/remedy.cpp view/scene.cpp view/why.cpp view/wording.cpp)
target_link_libraries(mortise_view PUBLIC mortise_budget mortise_fpga mortise_pbs)

find_package(Slurm REQUIRED)
find_package(CLI11 REQUIRED)
find_package(spdlog REQUIRED)
pkg_check_modules(httplib REQUIRED IMPORTED_TARGET cpp-httplib)

# Programs link libslurm, and a plugin must not: the program that loads it supplies the symbols.
add_library(mortise_slurm STATIC
  slurm/accounting.cpp slurm/card_reports.cpp slurm/config.cpp slurm/controller.cpp
  slurm/gres_devices.cpp slurm/holdings.cpp slurm/job_description.cpp slurm/job_listing.cpp
  slurm/job_order.cpp slurm/job_record.cpp slurm/job_rewrite.cpp slurm/live_conf.cpp
  slurm/live_jobs.cpp
  slurm/pbs_errors.cpp slurm/pbs_jobs.cpp slurm/pbs_nodes.cpp slurm/pbs_requests.cpp
  slurm/plugin_release.cpp slurm/queue_watch.cpp slurm/site_search.cpp)
target_link_libraries(mortise_slurm
  PUBLIC mortise_adopt mortise_pbs mortise_view Slurm::headers)
target_compile_definitions(mortise_slurm PRIVATE
  MORTISE_SLURM_PLUGIN_FOLDER="${SLURM_PLUGIN_FOLDER}"
  MORTISE_SLURM_DAEMON_FOLDER="${SLURM_DAEMON_FOLDER}")

add_library(mortise_sandbox STATIC
  sandbox/cluster.cpp sandbox/configure.cpp sandbox/daemons.cpp sandbox/database.cpp
  sandbox/sockets.cpp sandbox/state_directory.cpp sandbox/supervisor.cpp)
target_link_libraries(mortise_sandbox PUBLIC mortise_slurm)

add_library(mortise_http STATIC system/http_server.cpp)
target_link_libraries(mortise_http PUBLIC mortise_system PkgConfig::httplib)

add_library(mortise_web STATIC web/page_data.cpp web/server.cpp web/watch.cpp)
target_link_libraries(mortise_web PUBLIC mortise_view PRIVATE mortise_http OpenSSL::Crypto)
add_subdirectory(web/front)

add_library(loopback_bind MODULE sandbox/loopback_bind.cpp)

function(add_plugin name)
  set(exports ${CMAKE_CURRENT_SOURCE_DIR}/plugins/exports.map)
  add_library(${name} MODULE ${ARGN})
  set_target_properties(${name} PROPERTIES PREFIX "" LINK_DEPENDS ${exports})
  target_link_libraries(${name} PRIVATE mortise_slurm)
  target_link_options(${name} PRIVATE LINKER:--version-script=${exports})
endfunction()

add_plugin(job_submit_mortise plugins/job_submit.cpp plugins/site_cache.cpp)
add_plugin(gres_fpga plugins/gres_fpga.cpp)
add_plugin(libmortise_cards plugins/card_setup.cpp)
add_plugin(libmortise_srun plugins/srun_filter.cpp)
add_plugin(libmortise_tasks plugins/task_setup.cpp)

# See plugins/front.hpp.
set(fronts cli_filter_mortise spank_fpga spank_loopback spank_mortise)
add_plugin(cli_filter_mortise plugins/cli_filter.cpp)
add_plugin(spank_fpga plugins/spank_fpga.cpp)
add_plugin(spank_loopback plugins/spank_loopback.cpp)
add_plugin(spank_mortise plugins/spank.cpp)
foreach(front ${fronts})
  target_compile_options(${front} PRIVATE -fno-exceptions)
endforeach()

add_executable(fpga-health helpers/fpga_health.cpp)
target_link_libraries(fpga-health PRIVATE mortise_slurm Slurm::library)
add_executable(describe-image helpers/describe_image.cpp)
target_link_libraries(describe-image PRIVATE mortise_slurm Slurm::library)
add_executable(emulated-tool helpers/emulated_tool.cpp)
target_link_libraries(emulated-tool PRIVATE mortise_fpga)
set_target_properties(fpga-health describe-image emulated-tool
  PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY})

add_executable(mortise
  cli/balance.cpp cli/cards.cpp cli/check.cpp cli/cluster.cpp cli/daemon_client.cpp cli/discover.cpp
  cli/entries.cpp cli/estimate.cpp cli/images.cpp cli/import.cpp cli/locate.cpp cli/main.cpp
  cli/nodes.cpp cli/render.cpp cli/statement.cpp cli/table.cpp cli/upkeep.cpp cli/web.cpp
  cli/why.cpp)
target_link_libraries(mortise
  PRIVATE mortise_sandbox mortise_web CLI11::CLI11 PkgConfig::httplib Slurm::library)
target_compile_definitions(mortise PRIVATE MORTISE_VERSION="${PROJECT_VERSION}")

add_executable(mortised
  daemon/access.cpp daemon/budgets.cpp daemon/call_server.cpp daemon/daemon.cpp
  daemon/hold_server.cpp daemon/main.cpp daemon/metrics_server.cpp daemon/ranking.cpp
  daemon/settler.cpp daemon/teller.cpp)
target_link_libraries(mortised
  PRIVATE mortise_http mortise_slurm CLI11::CLI11 spdlog::spdlog Slurm::full_library)
target_compile_definitions(mortised PRIVATE MORTISE_VERSION="${PROJECT_VERSION}")

add_executable(mortise-pbs
  torque/context.cpp torque/control.cpp torque/identity.cpp torque/interactive.cpp
  torque/launch.cpp torque/main.cpp torque/pbsnodes.cpp torque/qalter.cpp torque/qpeek.cpp
  torque/qstat.cpp torque/qsub.cpp torque/shepherd.cpp torque/spool.cpp torque/target.cpp)
target_link_libraries(mortise-pbs PRIVATE mortise_slurm Slurm::library)
target_compile_definitions(mortise-pbs PRIVATE MORTISE_VERSION="${PROJECT_VERSION}")
if(NOT MORTISE_SANITIZE) # whose own library needs the shared one
  target_sources(mortise-pbs PRIVATE torque/own_libraries.cpp)
  set_source_files_properties(torque/own_libraries.cpp PROPERTIES SKIP_PRECOMPILE_HEADERS ON)
  target_link_options(mortise-pbs PRIVATE -static-libstdc++ -static-libgcc)
endif()
foreach(command ${PBS_COMMANDS})
  add_custom_command(TARGET mortise-pbs POST_BUILD COMMAND ${CMAKE_COMMAND} -E create_symlink
    mortise-pbs ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/${command})
  install(FILES ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/${command} DESTINATION bin COMPONENT pbs)
endforeach()

include(Precompile)
get_directory_property(targets BUILDSYSTEM_TARGETS)
list(REMOVE_ITEM targets precompiled loopback_bind ${fronts})
use_precompiled_headers(${targets})

# Each program finds the rest from its own place, so a prefix has the layout of the build folder.
set_target_properties(mortise mortised mortise-pbs fpga-health describe-image
  PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS mortise mortised DESTINATION bin COMPONENT commands)
install(TARGETS mortise-pbs DESTINATION bin COMPONENT pbs)
install(TARGETS
  ${fronts} gres_fpga job_submit_mortise libmortise_cards libmortise_srun libmortise_tasks
  loopback_bind describe-image emulated-tool fpga-health
  DESTINATION lib/mortise COMPONENT plugins)
