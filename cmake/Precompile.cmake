# Reading these headers takes longer than compiling most of our files, so it is done once.
file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/precompiled.cpp CONTENT "")
add_library(precompiled OBJECT ${PROJECT_BINARY_DIR}/precompiled.cpp)
target_link_libraries(precompiled PRIVATE fmt::fmt)
target_precompile_headers(precompiled PRIVATE
  <algorithm> <chrono> <filesystem> <fstream> <functional> <map> <memory> <mutex> <numeric>
  <optional> <set> <span> <string> <thread> <unordered_map> <variant> <vector> <fmt/format.h>)

function(use_precompiled_headers)
  foreach(target ${ARGN})
    target_precompile_headers(${target} REUSE_FROM precompiled)
    # GCC forgets the pragmas by which a precompiled header of its library silences false alarms.
    target_compile_options(${target} PRIVATE -Wno-error=invalid-pch -Wno-array-bounds
      "$<$<CXX_COMPILER_ID:GNU>:-Wno-stringop-overflow;-Wno-stringop-overread>")
  endforeach()
endfunction()
