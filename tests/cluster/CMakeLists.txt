find_package(Slurm REQUIRED)

add_library(cgroup_stub MODULE cgroup_stub.cpp)
set_target_properties(cgroup_stub
  PROPERTIES PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(cgroup_stub PRIVATE Slurm::headers)
