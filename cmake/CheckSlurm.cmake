# Refuses a Slurm that Mortise is not known to work with, and a SLURM_SOURCE that is not the source
# of the headers in SLURM_INCLUDE_FOLDER. It also runs alone, under cmake -P.
cmake_policy(VERSION 3.25)

# scripts/check-releases tells whether another can be added.
set(known_releases 22.05 23.02 23.11 24.05 24.11 25.05 25.11 26.05)

function(read_installed_version result)
  file(STRINGS ${SLURM_INCLUDE_FOLDER}/slurm/slurm_version.h line
       REGEX "^#define SLURM_VERSION_NUMBER")
  string(REGEX MATCH "0x[0-9a-fA-F]+" number "${line}")
  math(EXPR year "${number} >> 16")
  math(EXPR month "(${number} >> 8) & 255")
  math(EXPR patch "${number} & 255")
  if(month LESS 10)
    set(month 0${month})
  endif()
  set(${result} ${year}.${month}.${patch} PARENT_SCOPE)
endfunction()

function(read_source_version result)
  file(STRINGS ${SLURM_SOURCE}/META parts REGEX "^[ \t]*(Major|Minor|Micro):")
  list(TRANSFORM parts REPLACE "^[^0-9]+([0-9]+).*$" "\\1")
  list(JOIN parts . version)
  set(${result} "${version}" PARENT_SCOPE)
endfunction()

function(check_slurm)
  read_installed_version(installed)
  string(REGEX MATCH "^[0-9]+\\.[0-9]+" release ${installed})
  if(NOT release IN_LIST known_releases AND NOT MORTISE_UNKNOWN_SLURM)
    list(JOIN known_releases ", " known)
    message(FATAL_ERROR
      "This is Slurm ${installed}, and Mortise knows only ${known}. Its plugins run inside "
      "slurmctld, so try another release on a test cluster first:\n"
      "  MORTISE_UNKNOWN_SLURM=ON scripts/build\n"
      "  cmake -DMORTISE_UNKNOWN_SLURM=ON ...")
  endif()

  string(CONCAT remedy "Name the source that Slurm ${installed} was built from:\n"
    "  SLURM_SOURCE=FOLDER-OR-TARBALL scripts/build\n"
    "  cmake -DSLURM_SOURCE=FOLDER ...\n"
    "For Debian's Slurm, scripts/build gets it by itself.")
  if(NOT SLURM_SOURCE)
    message(FATAL_ERROR "Mortise is compiled against Slurm's private headers. ${remedy}")
  elseif(NOT EXISTS ${SLURM_SOURCE}/META OR NOT EXISTS ${SLURM_SOURCE}/src/slurmctld/slurmctld.h)
    message(FATAL_ERROR "${SLURM_SOURCE} is not Slurm's source. ${remedy}")
  endif()
  read_source_version(source)
  if(NOT source VERSION_EQUAL installed)
    message(FATAL_ERROR "${SLURM_SOURCE} is the source of Slurm ${source}. ${remedy}")
  endif()
endfunction()

check_slurm()
