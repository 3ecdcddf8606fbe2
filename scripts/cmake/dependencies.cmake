# Finds the libraries, and names all that are missing at once: pip shows nothing but this message.
find_package(PkgConfig QUIET)
find_package(Boost 1.74 CONFIG QUIET OPTIONAL_COMPONENTS iostreams program_options)
find_package(fmt QUIET)
find_package(nlohmann_json 3.10 QUIET)
if(PKG_CONFIG_FOUND)
  pkg_check_modules(ssdtlm_archive QUIET IMPORTED_TARGET libarchive>=3.6)
  pkg_check_modules(ssdtlm_xxhash QUIET IMPORTED_TARGET libxxhash)
  pkg_check_modules(ssdtlm_zstd QUIET IMPORTED_TARGET libzstd)
endif()
include(${CMAKE_CURRENT_LIST_DIR}/systemc.cmake)

# The arguments are pairs: a target, and its package in packages.txt.
function(ssdtlm_require)
  set(missing "")
  set(packages "")
  while(ARGN)
    list(POP_FRONT ARGN target package)
    if(NOT TARGET ${target})
      file(STRINGS ${PROJECT_SOURCE_DIR}/scripts/packages.txt line REGEX "^build +${package} ")
      string(REGEX REPLACE "^build +[^ ]+ +" "" what "${line}")
      string(APPEND missing "  ${what}\n")
      string(APPEND packages " ${package}")
    endif()
  endwhile()
  if(missing)
    if(NOT PKG_CONFIG_FOUND)
      string(PREPEND packages " pkg-config")
    endif()
    message(FATAL_ERROR "ssdtlm needs these libraries, with their headers:\n${missing}"
      "On Debian and Ubuntu:\n  sudo apt-get install${packages}\n"
      "For one in a folder of your own, set CMAKE_PREFIX_PATH.")
  endif()
endfunction()

ssdtlm_require(
  ssdtlm::systemc libsystemc-dev
  Boost::headers libboost-dev
  Boost::iostreams libboost-iostreams-dev
  Boost::program_options libboost-program-options-dev
  fmt::fmt libfmt-dev
  nlohmann_json::nlohmann_json nlohmann-json3-dev
  PkgConfig::ssdtlm_archive libarchive-dev
  PkgConfig::ssdtlm_xxhash libxxhash-dev
  PkgConfig::ssdtlm_zstd libzstd-dev)
