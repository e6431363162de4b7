add_library(fuzz_targets STATIC targets.cpp)
use_folders(fuzz_targets PUBLIC budget/admission fpga/node pbs/import simulate/core slurmconf submit)
target_compile_definitions(fuzz_targets PUBLIC MORTISE_SOURCE_FOLDER="${PROJECT_SOURCE_DIR}")

target_sources(core_tests PRIVATE inputs_test.cpp)
target_link_libraries(core_tests PRIVATE fuzz_targets)

# It links only with Clang: see the preset.
add_executable(fuzzer EXCLUDE_FROM_ALL main.cpp)
target_link_libraries(fuzzer PRIVATE fuzz_targets -fsanitize=fuzzer)
