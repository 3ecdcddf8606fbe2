cmake_minimum_required(VERSION 3.22)

file(STRINGS pyproject.toml version REGEX "^version = ")
string(REGEX MATCH "[0-9.]+" version "${version}")
project(ssdtlm VERSION ${version} LANGUAGES CXX
  DESCRIPTION "A SystemC/TLM-2.0 model of an SSD controller")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS pyproject.toml)

option(SSDTLM_TESTS "Build the tests" OFF)
option(SSDTLM_SANITIZE "Build with AddressSanitizer and UBSan" OFF)
option(SSDTLM_FUZZ "Build only the libFuzzer targets, with Clang" OFF)
option(SSDTLM_WERROR "Treat warnings as errors" OFF)
option(SSDTLM_UNITY "Compile sources in joined units, which is faster from scratch" ON)
set(SSDTLM_PROFILE "" CACHE STRING "With GCC: generate a profile, or use the one beside the objects")
option(SSDTLM_INSTALL "Take part in installing" ${PROJECT_IS_TOP_LEVEL})

if(PROJECT_IS_TOP_LEVEL)
  if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
    set(CMAKE_BUILD_TYPE Release)
  endif()
  set(CMAKE_INSTALL_LIBDIR lib CACHE STRING "The libraries' folder under the prefix")
elseif(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  add_compile_options(-O2)  # Unoptimized, the simulator is many times slower.
endif()
include(GNUInstallDirs)
if(CMAKE_BUILD_TYPE STREQUAL Release AND NOT DEFINED CMAKE_INTERPROCEDURAL_OPTIMIZATION)
  include(CheckIPOSupported)
  check_ipo_supported(RESULT CMAKE_INTERPROCEDURAL_OPTIMIZATION)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set(CMAKE_BUILD_RPATH_USE_ORIGIN ON)

include(scripts/cmake/dependencies.cmake)

add_library(ssdtlm_options INTERFACE)
target_include_directories(ssdtlm_options INTERFACE ${PROJECT_SOURCE_DIR})
target_link_libraries(ssdtlm_options INTERFACE Boost::headers fmt::fmt ssdtlm::systemc)
target_compile_options(ssdtlm_options INTERFACE
  -Wall -Wextra -Wshadow -Wno-missing-field-initializers $<$<BOOL:${SSDTLM_WERROR}>:-Werror>)
# GCC sees overflows that are not there in Boost's small_vector.
target_compile_options(ssdtlm_options INTERFACE
  $<$<CXX_COMPILER_ID:GNU>:-Wno-stringop-overflow -Wno-stringop-overread -Wno-array-bounds>)
target_link_options(ssdtlm_options INTERFACE
  $<$<CXX_COMPILER_ID:GNU>:-Wno-stringop-overflow -Wno-stringop-overread>)

include(scripts/cmake/build_speed.cmake)
include(scripts/cmake/unity.cmake)
include(scripts/cmake/public_headers.cmake)

if(SSDTLM_SANITIZE)
  set(sanitizers -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer)
  if(NOT SSDTLM_FUZZ)
    # They check every pointer, nearly double the compilation, and add little to AddressSanitizer.
    list(APPEND sanitizers -fno-sanitize=alignment,null,object-size,pointer-overflow,vptr)
  endif()
  target_compile_options(ssdtlm_options INTERFACE ${sanitizers} -D_GLIBCXX_ASSERTIONS)
  target_link_options(ssdtlm_options INTERFACE ${sanitizers})
endif()

if(SSDTLM_PROFILE AND CMAKE_CXX_COMPILER_ID STREQUAL GNU)
  if(SSDTLM_PROFILE STREQUAL generate)
    target_compile_options(ssdtlm_options INTERFACE -fprofile-generate)
    target_link_options(ssdtlm_options INTERFACE -fprofile-generate)
  else()
    # What the training has not run is optimized as without a profile, and so is what is edited.
    target_compile_options(ssdtlm_options INTERFACE
      -fprofile-use -fprofile-partial-training -Wno-missing-profile -Wno-coverage-mismatch)
  endif()
endif()

# One layer of the model. Sources are globbed, so that a new scheme or policy edits no file, and
# kept as objects, because a static library would drop the files that only register themselves.
function(ssdtlm_layer name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
  list(FILTER sources EXCLUDE REGEX "^${CMAKE_CURRENT_SOURCE_DIR}/(tests/|main\\.cpp$)")
  add_library(${name} OBJECT ${sources})
  target_link_libraries(${name} PUBLIC ssdtlm_options)
  # Fit for a shared library, in which calls are still inlined and made directly.
  set_target_properties(${name} PROPERTIES
    POSITION_INDEPENDENT_CODE ON VISIBILITY_INLINES_HIDDEN ON)
  target_compile_options(${name} PRIVATE -fno-semantic-interposition)
  ssdtlm_join_sources(${name})
endfunction()

if(SSDTLM_FUZZ)
  add_subdirectory(tb/tests/fuzz)
  return()
endif()
if(SSDTLM_TESTS)
  enable_testing()
endif()
add_subdirectory(hw)
add_subdirectory(firmware)
add_subdirectory(tb)

include(scripts/cmake/python.cmake)
if(SSDTLM_INSTALL)
  include(scripts/cmake/install.cmake)
endif()
