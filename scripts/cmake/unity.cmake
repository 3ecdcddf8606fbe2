# Joined ("unity") compilation. Most of a file's compile time, and of clang-tidy's, goes to the
# library headers, which a joined unit reads once.
#
# Joining merges the files' unnamed namespaces. So that nobody need care, and a copy of a scheme
# builds beside its original, files whose private names clash go into different units.

set(ssdtlm_files_per_unit 48)

# The names that `code` declares at namespace scope, which clang-format begins in the first column.
function(ssdtlm_declared_names code result)
  string(REPLACE "[[nodiscard]] " "" code "${code}")
  string(REGEX REPLACE "[][;{=]| final| : " "(" code "${code}")
  string(REGEX MATCHALL "\n[A-Za-z][^\n(]*" heads "${code}")
  set(last_word "[ *&]([A-Za-z_][A-Za-z0-9_]*) *$")
  list(FILTER heads INCLUDE REGEX "${last_word}")
  list(TRANSFORM heads REPLACE "^.*${last_word}" "\\1")
  set(${result} ${heads} PARENT_SCOPE)
endfunction()

function(ssdtlm_private_names source result)
  file(READ ${source} code)
  string(REGEX MATCH "\nnamespace {\n.*\n}  // namespace\n" code "${code}")
  ssdtlm_declared_names("${code}" names)
  set(${result} ${names} PARENT_SCOPE)
endfunction()

function(ssdtlm_public_names result)
  file(GLOB_RECURSE headers ${PROJECT_SOURCE_DIR}/hw/*.hpp ${PROJECT_SOURCE_DIR}/firmware/*.hpp
    ${PROJECT_SOURCE_DIR}/tb/*.hpp)
  set(all "")
  foreach(header IN LISTS headers)
    file(READ ${header} code)
    ssdtlm_declared_names("${code}" names)
    list(APPEND all ${names})
  endforeach()
  set(${result} ${all} PARENT_SCOPE)
endfunction()

function(ssdtlm_overlap these those result)
  set(${result} FALSE PARENT_SCOPE)
  foreach(name IN LISTS these)
    if(name IN_LIST those)
      set(${result} TRUE PARENT_SCOPE)
    endif()
  endforeach()
endfunction()

# Puts each source of `target`, in the order of their paths, into the first unit that can take it.
function(ssdtlm_join_sources target)
  if(NOT SSDTLM_UNITY)
    return()
  endif()
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
  # This warning takes a joined file for a header.
  target_compile_options(${target} PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>)

  ssdtlm_public_names(public_names)
  get_target_property(sources ${target} SOURCES)
  list(LENGTH sources most_units)
  foreach(source IN LISTS sources)
    ssdtlm_private_names(${source} names)
    ssdtlm_overlap("${names}" "${public_names}" clash)
    if(clash)
      continue()  # Any neighbour might include that header, so this file is compiled alone.
    endif()
    foreach(unit RANGE ${most_units})
      list(LENGTH files_${unit} size)
      ssdtlm_overlap("${names}" "${names_${unit}}" clash)
      if(NOT clash AND size LESS ssdtlm_files_per_unit)
        list(APPEND files_${unit} ${source})
        list(APPEND names_${unit} ${names})
        set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${unit})
        break()
      endif()
    endforeach()
  endforeach()
endfunction()
