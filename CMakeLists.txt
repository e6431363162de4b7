cmake_minimum_required(VERSION 3.25)
project(mortise VERSION 0.1.0 LANGUAGES C CXX)

option(MORTISE_TESTS "Build what the tests and benchmarks need" OFF)
option(MORTISE_SANITIZE "Build under the address and undefined-behaviour sanitizers" OFF)

set(CMAKE_C_STANDARD 11) # with the extensions that Slurm's headers need
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/mortise)

list(APPEND CMAKE_MODULE_PATH ${PROJECT_SOURCE_DIR}/cmake)

find_program(CCACHE ccache)
if(CCACHE)
  # It caches nothing that uses a precompiled header unless it is told to.
  set(CMAKE_CXX_COMPILER_LAUNCHER env CCACHE_SLOPPINESS=pch_defines,time_macros ${CCACHE})
  set(CMAKE_C_COMPILER_LAUNCHER ${CCACHE})
endif()

# Designated initializers that leave members at their defaults are this code's idiom.
add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -Wconversion -Werror
                    -Wno-missing-field-initializers -fstack-protector-strong)
add_compile_options(-fPIC -fno-semantic-interposition) # the core is linked into plugins, and programs share its headers
# So that a plugin brings only the code and the libraries that it uses.
add_compile_options(-ffunction-sections -fdata-sections)
add_link_options(LINKER:--as-needed,--gc-sections)
if(MORTISE_SANITIZE)
  add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all
                      -fno-omit-frame-pointer -D_GLIBCXX_ASSERTIONS)
  add_link_options(-fsanitize=address,undefined)
endif()

set(PBS_COMMANDS pbs_tmrsh pbsdsh pbsnodes qalter qdel qhold qmove qpeek qrerun qrls qselect qsig qstat
  qsub tracejob)

add_subdirectory(src)
add_subdirectory(packaging)
if(MORTISE_TESTS)
  enable_testing()
  add_subdirectory(tests/core)
  add_subdirectory(tests/fuzz)
  add_subdirectory(tests/cluster)
  add_subdirectory(benchmarks)
endif()
