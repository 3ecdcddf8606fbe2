# libFuzzer targets. They build only the parsers and what those feed, which needs no SystemC, so the
# settings that they know are those of traces, workloads, flows, power cuts and the flash.
set(root ${PROJECT_SOURCE_DIR})
file(GLOB_RECURSE parsers CONFIGURE_DEPENDS ${root}/tb/stimulus/trace/*.cpp ${root}/tb/stimulus/workload/*.cpp
  ${root}/tb/stimulus/fio/*.cpp)
foreach(name geometry namespaces nand_limits settings/setting settings/setting_list settings/settings util/text util/units)
  list(APPEND parsers ${root}/hw/base/${name}.cpp)
endforeach()
foreach(name encoding saved_run settings_file settings_json settings_reader xml)
  list(APPEND parsers ${root}/tb/app/config/${name}.cpp)
endforeach()
add_library(ssdtlm_parsers OBJECT ${parsers}
  ${root}/hw/host/host_protocol.cpp ${root}/tb/files/command_files.cpp ${root}/tb/app/run/load.cpp
  ${root}/firmware/recovery/recovery_setting.cpp ${root}/tb/drive/power_plan.cpp
  ${root}/tb/files/utf16.cpp ${root}/tb/stimulus/host_log/log_layout.cpp)
target_link_libraries(ssdtlm_parsers PUBLIC ssdtlm_options
  Boost::iostreams nlohmann_json::nlohmann_json PkgConfig::ssdtlm_archive PkgConfig::ssdtlm_xxhash)
target_compile_options(ssdtlm_parsers PUBLIC -fsanitize=fuzzer-no-link)
ssdtlm_join_sources(ssdtlm_parsers)

foreach(name settings trace)
  add_executable(fuzz_${name} fuzz_${name}.cpp)
  target_link_libraries(fuzz_${name} PRIVATE ssdtlm_parsers)
  # SystemC would ask for an sc_main.
  target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer LINKER:--as-needed)
endforeach()

add_executable(fuzz_pdu fuzz_pdu.cpp ${root}/tb/serve/pdu.cpp ${root}/tb/serve/queue.cpp)
target_link_libraries(fuzz_pdu PRIVATE ssdtlm_options)
target_compile_options(fuzz_pdu PRIVATE -fsanitize=fuzzer-no-link)
target_link_options(fuzz_pdu PRIVATE -fsanitize=fuzzer LINKER:--as-needed)
