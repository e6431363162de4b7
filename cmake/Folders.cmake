# A target for each folder of src/. It can include its own headers and those of the folders that it
# uses, and no others.

# Slurm's headers may be on the compiler's own path, so these stand in front of them.
set(without_slurm ${PROJECT_BINARY_DIR}/include/without_slurm)
foreach(header slurm.h slurm_errno.h slurm_version.h slurmdb.h spank.h)
  file(CONFIGURE OUTPUT ${without_slurm}/slurm/${header}
    CONTENT "#error Only slurm/, pbs/slurm/ and plugins/ may include the headers of Slurm\n")
endforeach()

# Reading these headers takes longer than compiling most of our files, so it is done once.
file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/precompiled.cpp CONTENT "")
foreach(target precompiled precompiled_cold)
  add_library(${target} OBJECT ${PROJECT_BINARY_DIR}/precompiled.cpp)
  target_link_libraries(${target} PRIVATE ${fmt})
  target_precompile_headers(${target} PRIVATE
    <algorithm> <chrono> <filesystem> <fstream> <functional> <map> <memory> <mutex> <numeric>
    <optional> <set> <span> <string> <thread> <unordered_map> <variant> <vector> <fmt/format.h>)
endforeach()
set(cold_options $<$<CONFIG:Release>:-O1>)
target_compile_options(precompiled_cold PRIVATE ${cold_options})

# use_precompiled_headers(TARGET [precompiled_cold])
function(use_precompiled_headers target)
  set(donors ${ARGN} precompiled)
  list(GET donors 0 donor)
  target_precompile_headers(${target} REUSE_FROM ${donor})
  # GCC forgets the pragmas by which a precompiled header of its library silences false alarms.
  target_compile_options(${target} PRIVATE -Wno-error=invalid-pch -Wno-array-bounds
    "$<$<CXX_COMPILER_ID:GNU>:-Wno-stringop-overflow;-Wno-stringop-overread;-Wno-maybe-uninitialized>")
endfunction()

# Lets TARGET include "FOLDER/...", through a directory that holds nothing but a link to it.
function(expose_folder target scope folder)
  string(REPLACE / _ name ${folder})
  set(link ${PROJECT_BINARY_DIR}/include/${name}/${folder})
  cmake_path(GET link PARENT_PATH parent)
  file(MAKE_DIRECTORY ${parent})
  file(CREATE_LINK ${PROJECT_SOURCE_DIR}/src/${folder} ${link} SYMBOLIC)
  target_include_directories(${target} ${scope} ${PROJECT_BINARY_DIR}/include/${name})
endfunction()

function(use_folders target scope)
  foreach(folder ${ARGN})
    string(REPLACE / _ used mortise_${folder})
    if(NOT TARGET ${used})
      message(FATAL_ERROR "${target} cannot use ${folder}/: a folder uses only those above it")
    endif()
    target_link_libraries(${target} ${scope} ${used})
  endforeach()
endfunction()

# add_folder(FOLDER [PROGRAM NAME] [COLD] [WITH_SLURM] [USES FOLDER...] [LINKS LIBRARY...]
#            [APART FILE...] [WITHOUT FILE...])
#
# Makes the library mortise_FOLDER, or the program NAME. Its files are compiled as one, which saves
# most of the time. Those that are APART bring a library that not every user of the folder should load.
# A COLD folder waits for Slurm, a disk or a user, and builds a third sooner with -O1.
function(add_folder folder)
  cmake_parse_arguments(PARSE_ARGV 1 arg "COLD;WITH_SLURM" PROGRAM "USES;LINKS;APART;WITHOUT")
  file(GLOB sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} ${folder}/*.cpp)
  list(TRANSFORM arg_APART PREPEND ${folder}/)
  list(TRANSFORM arg_WITHOUT PREPEND ${folder}/)
  list(REMOVE_ITEM sources "" ${arg_WITHOUT})
  if(arg_PROGRAM)
    set(target ${arg_PROGRAM})
    add_executable(${target} ${sources})
  else()
    string(REPLACE / _ target mortise_${folder})
    add_library(${target} STATIC ${sources})
  endif()
  expose_folder(${target} PUBLIC ${folder})
  use_folders(${target} PUBLIC ${arg_USES})
  target_link_libraries(${target} PUBLIC ${fmt} PRIVATE ${arg_LINKS})
  if(arg_WITH_SLURM)
    target_link_libraries(${target} PRIVATE Slurm::headers)
  else()
    target_include_directories(${target} PRIVATE ${without_slurm})
  endif()
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
  set_source_files_properties(${arg_APART} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
  # GCC takes each file of a unity build for a header.
  target_compile_options(${target} PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>)
  if(arg_COLD)
    target_compile_options(${target} PRIVATE ${cold_options})
    use_precompiled_headers(${target} precompiled_cold)
  else()
    use_precompiled_headers(${target})
  endif()
endfunction()
