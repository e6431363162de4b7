find_package(Slurm REQUIRED)

add_library(job_submit_stopwatch MODULE stopwatch.cpp)
target_link_libraries(job_submit_stopwatch PRIVATE Slurm::headers)
set_target_properties(job_submit_stopwatch
  PROPERTIES PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
