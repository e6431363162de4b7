# add_plugin(NAME FOLDER...) makes NAME.so of NAME.cpp.
function(add_plugin name)
  set(exports ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
  add_library(${name} MODULE ${name}.cpp)
  set_target_properties(${name} PROPERTIES PREFIX "" LINK_DEPENDS ${exports})
  expose_folder(${name} PRIVATE plugins)
  use_folders(${name} PRIVATE ${ARGN})
  target_link_libraries(${name} PRIVATE Slurm::headers)
  target_link_options(${name} PRIVATE LINKER:--version-script=${exports})
  install(TARGETS ${name} DESTINATION lib/mortise COMPONENT plugins)
endfunction()

add_plugin(job_submit_mortise slurm/hooks)
file(GLOB hooks CONFIGURE_DEPENDS job_submit/*.cpp)
target_sources(job_submit_mortise PRIVATE ${hooks})
set_target_properties(job_submit_mortise PROPERTIES UNITY_BUILD ON)
# Its threads cannot be ended while a file system hangs, so their code must stay.
target_link_options(job_submit_mortise PRIVATE LINKER:-z,nodelete)
add_plugin(gres_fpga hardware slurm/hooks)
use_precompiled_headers(job_submit_mortise)
use_precompiled_headers(gres_fpga)

# See front.hpp.
foreach(front cli_filter_mortise prep_mortise spank_fpga spank_loopback spank_mortise)
  add_plugin(${front} slurm/compat slurmconf)
  target_compile_options(${front} PRIVATE -fno-exceptions)
endforeach()
add_plugin(cli_filter_mortise_impl slurm/client slurm/hooks)
add_plugin(spank_fpga_impl pbs/core slurm/client slurm/hooks)
add_plugin(spank_mortise_impl hardware slurm/hooks slurmconf)
foreach(back cli_filter_mortise_impl spank_fpga_impl spank_mortise_impl)
  set_target_properties(${back} PROPERTIES PREFIX lib) # or Slurm would take it for a plugin
  use_precompiled_headers(${back})
endforeach()

add_plugin(prep_replay slurm/compat)
target_include_directories(prep_replay PRIVATE ${PROJECT_BINARY_DIR}/include/simulate_replay)
