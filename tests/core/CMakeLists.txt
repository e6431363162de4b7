find_package(GTest REQUIRED)
find_package(pugixml REQUIRED)
find_package(rapidcheck REQUIRED)
find_package(ZLIB REQUIRED)
include(GoogleTest)

file(GLOB_RECURSE tests CONFIGURE_DEPENDS *_test.cpp)
add_executable(core_tests ${tests})
target_include_directories(core_tests PRIVATE .)
set_target_properties(core_tests PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
use_folders(core_tests PRIVATE fpga/emulation os/http pbs/core simulate/core slurmconf why)
target_link_libraries(core_tests PRIVATE
  GTest::gmock GTest::gtest_main pugixml::pugixml rapidcheck ZLIB::ZLIB)
target_compile_definitions(core_tests PRIVATE MORTISE_SOURCE_FOLDER="${PROJECT_SOURCE_DIR}")
# Optimising the tests themselves would take far longer than running them.
target_compile_options(core_tests PRIVATE -O0 -Wno-subobject-linkage)
set_target_properties(core_tests PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
foreach(test ${tests})
  cmake_path(GET test PARENT_PATH folder)
  cmake_path(GET folder FILENAME folder)
  set_source_files_properties(${test} PROPERTIES UNITY_GROUP ${folder})
endforeach()
target_precompile_headers(core_tests PRIVATE
  <chrono> <filesystem> <fstream> <thread> <fmt/format.h> <gmock/gmock.h> <rapidcheck/gtest.h>)
gtest_discover_tests(core_tests DISCOVERY_MODE PRE_TEST
  PROPERTIES TIMEOUT 180 ENVIRONMENT "RC_PARAMS=seed=1 max_success=1000")
