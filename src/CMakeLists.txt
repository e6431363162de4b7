find_package(Slurm REQUIRED)
include(Libraries)
include(Folders)

add_folder(util)
add_folder(os USES util)
add_folder(os/http USES os LINKS PkgConfig::microhttpd)
add_folder(site USES os LINKS ${toml})
add_folder(hardware COLD USES site LINKS PkgConfig::hwloc APART affinity.cpp machine.cpp)
add_folder(request USES site)

add_folder(blocks USES request)
add_folder(keep USES request)
add_folder(near USES request)
add_folder(priority USES keep)

add_folder(fpga/image COLD USES request LINKS fdt ${json} OpenSSL::Crypto ZLIB::ZLIB)
add_folder(fpga/placement USES request LINKS ${json})
add_folder(fpga/node COLD USES fpga/image fpga/placement hardware LINKS ${json})
add_folder(fpga/emulation COLD USES fpga/node)

add_folder(budget/pricing USES keep)
add_folder(budget/ledger COLD USES budget/pricing LINKS ${json} PkgConfig::mariadb PkgConfig::sqlite
  APART calendar.cpp database.cpp grant_sheet.cpp mariadb.cpp sqlite.cpp)
add_folder(budget/protocol USES budget/pricing priority LINKS ${json})
add_folder(budget/admission USES budget/ledger budget/protocol LINKS ${json} APART api.cpp)

add_folder(submit USES blocks budget/protocol fpga/placement keep near)
add_folder(status USES budget/admission submit)
add_folder(why COLD USES status LINKS ${json})
add_folder(slurmconf COLD USES priority fpga/placement)

# Programs link libslurm, and a plugin must not: the program that loads it supplies the symbols.
add_subdirectory(slurm/compat)
add_folder(slurm/common WITH_SLURM USES slurm/compat budget/protocol)
add_folder(slurm/client WITH_SLURM USES slurm/common fpga/node slurmconf status
  LINKS OpenSSL::Crypto PkgConfig::elf
  APART accounting.cpp card_jobs.cpp card_reports.cpp credential.cpp installation.cpp limits.cpp
  live_conf.cpp plugin_release.cpp)
target_compile_definitions(mortise_slurm_client PRIVATE
  MORTISE_SLURM_PLUGIN_FOLDER="${SLURM_PLUGIN_FOLDER}"
  MORTISE_SLURM_DAEMON_FOLDER="${SLURM_DAEMON_FOLDER}")
add_folder(slurm/hooks WITH_SLURM USES slurm/common submit APART gres_devices.cpp job_desc_writer.cpp)
add_folder(slurm/allocations COLD WITH_SLURM USES slurm/client slurm/hooks)

add_folder(pbs/core USES status LINKS ${json} pugixml::pugixml APART json_format.cpp)
target_compile_definitions(mortise_pbs_core PRIVATE MORTISE_VERSION="${PROJECT_VERSION}")
add_folder(pbs/import COLD USES pbs/core slurmconf)
add_folder(pbs/slurm WITH_SLURM USES pbs/core slurm/client)
add_folder(pbs/commands PROGRAM mortise-pbs COLD USES pbs/slurm LINKS Slurm::library)
foreach(command ${PBS_COMMANDS})
  add_custom_command(TARGET mortise-pbs POST_BUILD COMMAND ${CMAKE_COMMAND} -E create_symlink
    mortise-pbs ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/${command})
  install(FILES ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/${command} DESTINATION bin COMPONENT pbs)
endforeach()

add_folder(sandbox COLD USES fpga/emulation slurm/client WITHOUT loopback_bind.cpp)
add_library(loopback_bind MODULE sandbox/loopback_bind.cpp)
add_folder(simulate/core COLD USES status LINKS ${json})
add_folder(simulate/replay COLD USES sandbox simulate/core slurm/allocations LINKS ${json} WITHOUT jumping_clock.cpp)
add_library(jumping_clock MODULE simulate/replay/jumping_clock.cpp)
add_folder(web COLD USES why os/http LINKS ${json} OpenSSL::Crypto PkgConfig::utf8proc)
add_subdirectory(web/front)

add_folder(cli PROGRAM mortise COLD USES pbs/import simulate/replay web
  LINKS CLI11::CLI11 ${httplib} PkgConfig::utf8proc Slurm::full_library)
add_folder(daemon PROGRAM mortised COLD USES os/http slurm/client
  LINKS CLI11::CLI11 ${spdlog} Slurm::full_library)
add_subdirectory(plugins)
add_subdirectory(helpers)

# Each program finds the rest from its own place, so a prefix has the layout of the build folder.
foreach(program mortise mortised mortise-pbs)
  target_compile_definitions(${program} PRIVATE MORTISE_VERSION="${PROJECT_VERSION}")
  set_property(TARGET ${program} APPEND PROPERTY INSTALL_RPATH ${bundled_rpath})
endforeach()
set_property(TARGET mortise mortised APPEND PROPERTY INSTALL_RPATH ${SLURM_PLUGIN_FOLDER})
install(TARGETS mortise mortised DESTINATION bin COMPONENT commands)
install(TARGETS mortise-pbs DESTINATION bin COMPONENT pbs)
install(TARGETS jumping_clock loopback_bind DESTINATION lib/mortise COMPONENT plugins)
