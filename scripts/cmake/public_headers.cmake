# The library's interface follows from the headers of tb/public/: what they include is installed
# with them, what all of those declare is exported, and a hash of them tells a plugin's version.

# Leaves an unchanged file alone, so that nothing is rebuilt for it.
function(ssdtlm_write_if_changed path content)
  if(EXISTS ${path})
    file(READ ${path} old)
    if(old STREQUAL content)
      return()
    endif()
  endif()
  file(WRITE ${path} "${content}")
endfunction()

# `headers`, and every header of this project that they include, directly or not.
function(ssdtlm_include_closure headers result)
  set(seen "")
  while(headers)
    list(POP_FRONT headers header)
    if(NOT header IN_LIST seen)
      list(APPEND seen ${header})
      file(STRINGS ${PROJECT_SOURCE_DIR}/${header} includes REGEX "^#include \"")
      list(TRANSFORM includes REPLACE "^#include \"([^\"]+)\".*" "\\1")
      list(APPEND headers ${includes})
    endif()
  endwhile()
  list(SORT seen)
  set(${result} ${seen} PARENT_SCOPE)
endfunction()

# Copies a header to where users find it, under `folder`/ssdtlm/, and returns that path.
function(ssdtlm_stage_header header code folder result)
  string(REPLACE "\n#include \"" "\n#include \"ssdtlm/detail/" code "${code}")
  if(header MATCHES "^tb/public/(.*)")
    set(path ${folder}/ssdtlm/${CMAKE_MATCH_1})
    # Under -fvisibility=hidden a plugin would otherwise register in registries of its own.
    string(REPLACE "#pragma once\n" "#pragma once\n\n#include \"ssdtlm/detail/built_for.hpp\"

#pragma GCC visibility push(default)\n" code "${code}\n#pragma GCC visibility pop\n")
  else()
    set(path ${folder}/ssdtlm/detail/${header})
  endif()
  ssdtlm_write_if_changed(${path} "${code}")
  set(${result} ${path} PARENT_SCOPE)
endfunction()

# Every word of the lines that clang-format begins in the first column. One too many does no harm.
function(ssdtlm_names_at_namespace_scope code result)
  string(REGEX REPLACE "[][;]" "(" code "${code}")
  string(REGEX MATCHALL "\n[A-Za-z(][^\n]*" lines "${code}")
  string(REGEX MATCHALL "[A-Za-z][A-Za-z0-9_]*" words "${lines}")
  set(${result} ${words} PARENT_SCOPE)
endfunction()

# A linker script that exports `names` of namespace ssdtlm, with their members, tables and statics.
# What it hides, link-time optimization can treat as it would in an executable.
function(ssdtlm_write_exports names path)
  list(REMOVE_DUPLICATES names)
  # The statics of SystemC's templates must exist once in a process.
  set(patterns "    _ZN3tlm*;\n    _ZN7sc_core*;\n    _Z[TZG]*3tlm*;\n    _Z[TZG]*7sc_core*;\n")
  string(APPEND patterns "    ssdtlm_is_here;\n")  # For tb/app/plugins/identity.cpp.
  foreach(name IN LISTS names)
    string(LENGTH ${name} length)
    set(mangled 6ssdtlm${length}${name})
    string(APPEND patterns "    _ZN${mangled}*; _ZNK${mangled}*; _Z[TZG]*${mangled}*;\n")
  endforeach()
  ssdtlm_write_if_changed(${path} "{\n  global:\n${patterns}  local: *;\n};\n")
endfunction()

# Makes `folder`/ssdtlm/ and the linker script `exports`, and sets ssdtlm_interface_id.
function(ssdtlm_stage_interface folder exports)
  file(GLOB public RELATIVE ${PROJECT_SOURCE_DIR} CONFIGURE_DEPENDS
    ${PROJECT_SOURCE_DIR}/tb/public/*.hpp)
  ssdtlm_include_closure("${public}" headers)

  set(stamp ${folder}/ssdtlm/detail/built_for.hpp)
  set(staged ${stamp})
  set(names run_command_line)  # For ssdtlm::main.
  set(hash "")
  foreach(header IN LISTS headers)
    set(source ${PROJECT_SOURCE_DIR}/${header})
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${source})
    file(READ ${source} code)
    string(SHA256 hash "${hash}${code}")
    ssdtlm_names_at_namespace_scope("${code}" declared)
    list(APPEND names ${declared})
    ssdtlm_stage_header(${header} "${code}" ${folder} path)
    list(APPEND staged ${path})
  endforeach()
  ssdtlm_write_exports("${names}" ${exports})

  string(SUBSTRING ${hash} 0 8 hash)
  get_target_property(systemc ssdtlm::systemc SSDTLM_SYSTEMC_VERSION)
  set(ssdtlm_interface_id "${PROJECT_VERSION} (headers ${hash}, SystemC ${systemc})")
  set(ssdtlm_interface_id ${ssdtlm_interface_id} PARENT_SCOPE)
  configure_file(${PROJECT_SOURCE_DIR}/tb/app/plugins/built_for.hpp.in ${stamp} @ONLY)

  file(GLOB_RECURSE present ${folder}/ssdtlm/*.hpp)
  foreach(path IN LISTS present)
    if(NOT path IN_LIST staged)
      file(REMOVE ${path})
    endif()
  endforeach()
endfunction()
