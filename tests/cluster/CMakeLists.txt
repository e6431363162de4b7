find_package(Slurm REQUIRED)

add_library(cgroup_stub MODULE cgroup_stub.cpp)
target_link_libraries(cgroup_stub PRIVATE Slurm::headers)
add_library(slow_daemons MODULE slow_daemons.cpp)
target_compile_options(slow_daemons PRIVATE -fno-sanitize=all) # its hosts have no sanitizer
add_library(stepped_clock MODULE stepped_clock.cpp)
target_compile_options(stepped_clock PRIVATE -fno-sanitize=all) # the sanitizers call it as they start
add_library(xocl_stub MODULE xocl_stub.cpp)
target_compile_options(xocl_stub PRIVATE -fno-sanitize=all) # its host has no sanitizer
add_library(job_submit_crowd MODULE crowd.c)
target_include_directories(job_submit_crowd SYSTEM PRIVATE
  ${SLURM_SOURCE} ${PROJECT_SOURCE_DIR}/src/slurm/compat)
target_link_libraries(job_submit_crowd PRIVATE Slurm::headers)
set_target_properties(cgroup_stub job_submit_crowd slow_daemons stepped_clock xocl_stub
  PROPERTIES PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
