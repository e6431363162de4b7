find_package(GTest REQUIRED)
find_package(pugixml REQUIRED)
find_package(rapidcheck REQUIRED)
find_package(ZLIB REQUIRED)
include(GoogleTest)

add_executable(core_tests
  blocks_test.cpp cards_test.cpp discover_test.cpp extremes_test.cpp gpu_numbering_test.cpp
  grant_sheet_test.cpp
  hostlist_test.cpp image_test.cpp keep_test.cpp ledger_test.cpp marks_test.cpp pbs_jobs_test.cpp
  pbs_options_test.cpp pbs_resources_test.cpp pbs_text_test.cpp price_test.cpp priority_test.cpp
  shapes_test.cpp shared_test.cpp site_file_test.cpp steering_test.cpp task_layout_test.cpp text_test.cpp
  treasury_test.cpp units_test.cpp)
set_target_properties(core_tests PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(core_tests PRIVATE
  mortise_adopt mortise_budget mortise_fpga mortise_pbs
  GTest::gmock GTest::gtest_main pugixml::pugixml rapidcheck ZLIB::ZLIB)
target_compile_definitions(core_tests PRIVATE MORTISE_SOURCE_FOLDER="${PROJECT_SOURCE_DIR}")
use_precompiled_headers(core_tests)
gtest_discover_tests(core_tests DISCOVERY_MODE PRE_TEST
  PROPERTIES TIMEOUT 180 ENVIRONMENT "RC_PARAMS=seed=1 max_success=1000")
