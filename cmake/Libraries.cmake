# The libraries that are not Slurm's. Defines ${fmt}, ${httplib}, ${json}, ${spdlog} and ${toml}, and for
# the programs ${bundled_rpath}.
#
# A portable build is for hosts that lack the compiler's environment. Its C++ libraries are compiled
# in, so that a plugin works beside whichever libstdc++ Slurm has loaded. It takes the C libraries
# from the host, but for two that Enterprise Linux has not, or in another version.
option(MORTISE_PORTABLE "Build from the conda-forge environment, for any Linux" OFF)

foreach(package CLI11 fmt nlohmann_json OpenSSL pugixml spdlog tomlplusplus ZLIB PkgConfig)
  find_package(${package} REQUIRED)
endforeach()
pkg_check_modules(elf REQUIRED IMPORTED_TARGET libelf)
pkg_check_modules(hwloc REQUIRED IMPORTED_TARGET hwloc)
pkg_check_modules(mariadb REQUIRED IMPORTED_TARGET libmariadb)
pkg_check_modules(microhttpd REQUIRED IMPORTED_TARGET libmicrohttpd)
pkg_check_modules(sqlite REQUIRED IMPORTED_TARGET sqlite3)
pkg_check_modules(utf8proc REQUIRED IMPORTED_TARGET libutf8proc)
set(json nlohmann_json::nlohmann_json)
set(toml tomlplusplus::tomlplusplus)
cmake_path(GET SLURM_LIBRARY PARENT_PATH slurm_library_folder)
if(slurm_library_folder MATCHES "^(/usr)?/lib(64|/[^/]*-linux-[^/]*)?$") # where the loader looks anyway
  list(APPEND CMAKE_PLATFORM_IMPLICIT_LINK_DIRECTORIES ${slurm_library_folder})
else()
  set(CMAKE_INSTALL_RPATH ${slurm_library_folder})
endif()

if(MORTISE_PORTABLE)
  set(fmt fmt::fmt-header-only)
  set(spdlog "") # these two are only headers, beside those of fmt
  set(httplib "")
  # libslurm may be of a newer C library than the one that this builds against.
  add_link_options(-static-libstdc++ LINKER:--allow-shlib-undefined,--enable-new-dtags)
  set(bundled_rpath "$ORIGIN/../lib/mortise-bundled")
  set(CMAKE_BUILD_RPATH ${utf8proc_LIBDIR})
  file(GLOB bundled ${utf8proc_LIBDIR}/libpugixml.so.* ${utf8proc_LIBDIR}/libutf8proc.so.*)
  install(PROGRAMS ${bundled} DESTINATION lib/mortise-bundled COMPONENT plugins)
else()
  pkg_check_modules(httplib REQUIRED IMPORTED_TARGET cpp-httplib)
  set(fmt fmt::fmt)
  set(spdlog spdlog::spdlog)
  set(httplib PkgConfig::httplib)
endif()
