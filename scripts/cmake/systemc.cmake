# Defines ssdtlm::systemc, from SystemC's CMake package or else from pkg-config. The installed package
# uses this file too. The target's property SSDTLM_SYSTEMC_VERSION is as "2.3.4, C++17".
function(ssdtlm_find_systemc)
  if(TARGET ssdtlm::systemc)
    return()
  endif()
  find_package(SystemCLanguage CONFIG QUIET)
  if(SystemCLanguage_FOUND)
    set(found SystemC::systemc)
    get_target_property(library SystemC::systemc LOCATION)
  else()
    find_package(PkgConfig REQUIRED)
    pkg_check_modules(ssdtlm_systemc REQUIRED IMPORTED_TARGET systemc)
    set(found PkgConfig::ssdtlm_systemc)
    set(library ${pkgcfg_lib_ssdtlm_systemc_systemc})
  endif()
  if(library MATCHES "\\.a$")
    message(FATAL_ERROR "ssdtlm needs SystemC as a shared library, since a process must have only "
      "one kernel, and found ${library}")
  endif()
  add_library(ssdtlm::systemc INTERFACE IMPORTED)
  target_link_libraries(ssdtlm::systemc INTERFACE ${found})

  # SystemC links only against code that claims the C++ standard it was built with, which is
  # part of the name of one of its symbols.
  set(version unknown)
  set(version_symbol "sc_api_version_([0-9]+)_([0-9]+)_([0-9]+)_cxx(20([0-9][0-9])[0-9]+L)")
  file(STRINGS ${library} symbol REGEX ${version_symbol} LIMIT_COUNT 1)
  if(symbol MATCHES ${version_symbol})
    set(version "${CMAKE_MATCH_1}.${CMAKE_MATCH_2}.${CMAKE_MATCH_3}, C++${CMAKE_MATCH_5}")
    target_compile_definitions(ssdtlm::systemc INTERFACE SC_CPLUSPLUS=${CMAKE_MATCH_4})
  endif()
  set_property(TARGET ssdtlm::systemc PROPERTY SSDTLM_SYSTEMC_VERSION ${version})
endfunction()

ssdtlm_find_systemc()
