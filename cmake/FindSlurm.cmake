# Finds the Slurm to build for. Defines Slurm::headers, Slurm::library, Slurm::full_library,
# SLURM_PLUGIN_FOLDER and SLURM_DAEMON_FOLDER. A Slurm under its own prefix is found through
# CMAKE_PREFIX_PATH.
find_path(SLURM_INCLUDE_FOLDER slurm/slurm.h)
find_library(SLURM_LIBRARY slurm PATH_SUFFIXES ${CMAKE_SYSTEM_PROCESSOR}-linux-gnu)
find_program(SLURM_CONTROLLER slurmctld)
cmake_path(GET SLURM_LIBRARY PARENT_PATH library_folder)
cmake_path(GET SLURM_CONTROLLER PARENT_PATH SLURM_DAEMON_FOLDER)
find_path(SLURM_PLUGIN_FOLDER select_cons_tres.so
          PATHS ${library_folder}/slurm-wlm ${library_folder}/slurm NO_DEFAULT_PATH)
find_library(SLURM_FULL_LIBRARY slurmfull PATHS ${SLURM_PLUGIN_FOLDER} NO_DEFAULT_PATH)

include(FindPackageHandleStandardArgs)
find_package_handle_standard_args(
  Slurm REQUIRED_VARS
  SLURM_LIBRARY SLURM_FULL_LIBRARY SLURM_INCLUDE_FOLDER SLURM_CONTROLLER SLURM_PLUGIN_FOLDER)

add_library(Slurm::headers INTERFACE IMPORTED)
# Through a link, so that a compiler with its own C library sees nothing else of /usr/include.
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/include/public_slurm)
file(CREATE_LINK ${SLURM_INCLUDE_FOLDER}/slurm ${PROJECT_BINARY_DIR}/include/public_slurm/slurm SYMBOLIC)
target_include_directories(Slurm::headers INTERFACE ${PROJECT_BINARY_DIR}/include/public_slurm)
add_library(Slurm::library INTERFACE IMPORTED)
target_link_libraries(Slurm::library INTERFACE Slurm::headers ${SLURM_LIBRARY})
# The one that Slurm's own commands use. With libslurm, the plugin that talks to slurmdbd ends the
# process for want of a symbol as soon as it has an error to report.
add_library(Slurm::full_library INTERFACE IMPORTED)
target_link_libraries(Slurm::full_library INTERFACE Slurm::headers ${SLURM_FULL_LIBRARY})
