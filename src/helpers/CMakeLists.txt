# add_helper(NAME FILE FOLDER...) makes a program that lies among the plugins.
function(add_helper name file)
  add_executable(${name} ${file})
  use_folders(${name} PRIVATE ${ARGN})
  target_include_directories(${name} PRIVATE ${without_slurm})
  target_link_libraries(${name} PRIVATE Slurm::library)
  use_precompiled_headers(${name})
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY})
  install(TARGETS ${name} DESTINATION lib/mortise COMPONENT plugins)
endfunction()

add_helper(describe-image describe_image.cpp slurm/client)
add_helper(emulated-tool emulated_tool.cpp fpga/emulation)
add_helper(fpga-health fpga_health.cpp slurm/client)
