set(SSDTLM_RTL "" CACHE STRING
  "Build the SystemVerilog arbiter: ON, OFF, or empty for wherever Verilator is found")
set(SSDTLM_RTL_ARBITER "" CACHE FILEPATH "A channel_arbiter.sv of your own, in place of ours")

# Gives `target`, the hardware layer, the arbiter `rtl`.
function(ssdtlm_add_rtl_arbiter target)
  # With these set, Verilator's package does not probe the compiler twenty times.
  set(VERILATOR_CFLAGS "")
  set(VERILATOR_MT_CFLAGS -pthread)
  if(SSDTLM_RTL OR (SSDTLM_RTL STREQUAL "" AND SSDTLM_RTL_ARBITER))
    find_package(verilator 5 REQUIRED HINTS $ENV{VERILATOR_ROOT})
  elseif(SSDTLM_RTL STREQUAL "")
    find_package(verilator 5 QUIET HINTS $ENV{VERILATOR_ROOT})
  endif()
  if(NOT verilator_FOUND)
    message(STATUS "The arbiter 'rtl' is left out; it needs Verilator 5")
    return()
  endif()

  # A relative path, since the model's messages name it.
  set(folder channel/arbiters/rtl)
  set(source ${folder}/channel_arbiter.sv)
  set(lint -Wall)
  if(SSDTLM_RTL_ARBITER)
    set(source ${SSDTLM_RTL_ARBITER})
    set(lint "")
  endif()
  set(generated ${CMAKE_CURRENT_BINARY_DIR}/verilated)
  add_library(ssdtlm_rtl STATIC)
  verilate(ssdtlm_rtl SOURCES ${source} TOP_MODULE channel_arbiter PREFIX Vchannel_arbiter
    DIRECTORY ${generated} VERILATOR_ARGS ${lint})
  # Verilator's code is not ours to warn about, lint or export, and a platform may have its own copy.
  target_compile_options(ssdtlm_rtl PRIVATE -w -O1 -ffile-prefix-map=${generated}=.)
  target_compile_definitions(ssdtlm_rtl PRIVATE VL_TIME_CONTEXT)
  target_link_libraries(ssdtlm_rtl PRIVATE $<$<CXX_COMPILER_ID:Clang>:atomic>)
  set_target_properties(ssdtlm_rtl PROPERTIES POSITION_INDEPENDENT_CODE ON
    CXX_VISIBILITY_PRESET hidden EXPORT_COMPILE_COMMANDS OFF INTERPROCEDURAL_OPTIMIZATION OFF
    UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)

  set(includes ${generated} ${VERILATOR_ROOT}/include ${VERILATOR_ROOT}/include/vltstd)
  list(TRANSFORM includes PREPEND -isystem)
  set_source_files_properties(${folder}/rtl_arbiter.cpp PROPERTIES
    COMPILE_DEFINITIONS "SSDTLM_WITH_RTL;VL_TIME_CONTEXT" COMPILE_OPTIONS "${includes}"
    SKIP_UNITY_BUILD_INCLUSION ON)
  add_dependencies(${target} ssdtlm_rtl)
  target_link_libraries(${target} INTERFACE $<LINK_ONLY:ssdtlm_rtl>)
endfunction()
