find_package(GTest REQUIRED)
find_package(pugixml REQUIRED)
find_package(rapidcheck REQUIRED)
find_package(ZLIB REQUIRED)
include(GoogleTest)

file(GLOB_RECURSE tests CONFIGURE_DEPENDS *_test.cpp)
add_executable(core_tests ${tests})
target_include_directories(core_tests PRIVATE .)
set_target_properties(core_tests PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
use_folders(core_tests PRIVATE fpga/node pbs/core slurmconf why)
target_link_libraries(core_tests PRIVATE
  GTest::gmock GTest::gtest_main pugixml::pugixml rapidcheck ZLIB::ZLIB)
target_compile_definitions(core_tests PRIVATE MORTISE_SOURCE_FOLDER="${PROJECT_SOURCE_DIR}")
use_precompiled_headers(core_tests)
gtest_discover_tests(core_tests DISCOVERY_MODE PRE_TEST
  PROPERTIES TIMEOUT 180 ENVIRONMENT "RC_PARAMS=seed=1 max_success=1000")
