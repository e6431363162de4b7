# Only these C files see Slurm's private headers. Each is an object of its own, so that a plugin or
# program brings no symbol that only another host has.
set(SLURM_SOURCE "" CACHE PATH "The source of the installed Slurm, for its private headers")
option(MORTISE_UNKNOWN_SLURM "Try a release of Slurm that Mortise does not know" OFF)
include(CheckSlurm)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS
  ${SLURM_SOURCE}/META ${SLURM_INCLUDE_FOLDER}/slurm/slurm_version.h)

file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(slurm_private STATIC ${sources})
expose_folder(slurm_private PRIVATE slurm/compat)
target_include_directories(slurm_private PRIVATE .) # Slurm's headers include "config.h"
target_include_directories(slurm_private SYSTEM PRIVATE ${SLURM_SOURCE})
target_link_libraries(slurm_private PRIVATE Slurm::headers)

add_library(mortise_slurm_compat INTERFACE)
expose_folder(mortise_slurm_compat INTERFACE slurm/compat)
use_folders(mortise_slurm_compat INTERFACE request)
target_link_libraries(mortise_slurm_compat INTERFACE slurm_private)
