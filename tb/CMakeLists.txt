ssdtlm_layer(ssdtlm_tb)
target_link_libraries(ssdtlm_tb PUBLIC
  Boost::iostreams Boost::program_options nlohmann_json::nlohmann_json
  PkgConfig::ssdtlm_archive PkgConfig::ssdtlm_xxhash PkgConfig::ssdtlm_zstd ${CMAKE_DL_LIBS})
target_compile_definitions(ssdtlm_tb PRIVATE SSDTLM_VERSION="${PROJECT_VERSION}")
include(app/config/presets.cmake)
ssdtlm_embed_presets(ssdtlm_tb)
include(app/cli/completion/scripts.cmake)
ssdtlm_embed_completion_scripts(ssdtlm_tb)

set(exports ${CMAKE_CURRENT_BINARY_DIR}/exports.map)
ssdtlm_stage_interface(${PROJECT_BINARY_DIR}/include ${exports})
configure_file(app/plugins/interface_id.cpp.in interface_id.cpp @ONLY)
target_sources(ssdtlm_tb PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/interface_id.cpp)
set(layers ssdtlm_tb ssdtlm_firmware ssdtlm_hw)

# The whole simulator. No two versions are compatible in binary form, so its name has all of one.
add_library(ssdtlm_library SHARED)
set_target_properties(ssdtlm_library PROPERTIES OUTPUT_NAME ssdtlm EXPORT_NAME ssdtlm
  SOVERSION ${PROJECT_VERSION} LINK_DEPENDS ${exports})
target_link_libraries(ssdtlm_library PRIVATE ${layers}
  INTERFACE ssdtlm::systemc Boost::headers)
target_link_options(ssdtlm_library PRIVATE
  LINKER:--version-script=${exports} LINKER:-Bsymbolic-functions)
target_compile_features(ssdtlm_library INTERFACE cxx_std_20)
target_include_directories(ssdtlm_library SYSTEM INTERFACE
  $<BUILD_INTERFACE:${PROJECT_BINARY_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)

# Gives an executable the command line. It must link with any compiler, so it holds machine code.
add_library(ssdtlm_main STATIC main.cpp)
set_target_properties(ssdtlm_main PROPERTIES EXPORT_NAME main
  POSITION_INDEPENDENT_CODE ON INTERPROCEDURAL_OPTIMIZATION OFF)
target_link_libraries(ssdtlm_main PUBLIC ssdtlm_library PRIVATE $<BUILD_INTERFACE:ssdtlm_options>)

add_executable(ssdtlm $<TARGET_OBJECTS:ssdtlm_main>)
set_target_properties(ssdtlm PROPERTIES EXPORT_NAME command)
target_link_libraries(ssdtlm PRIVATE ssdtlm_library ssdtlm_options)

# For scripts/benchmark-scaling.
add_executable(ssdtlm_kernel_alone EXCLUDE_FROM_ALL tests/benchmark/kernel_alone.cpp)
target_link_libraries(ssdtlm_kernel_alone PRIVATE ssdtlm_options)

add_library(ssdtlm::ssdtlm ALIAS ssdtlm_library)
add_library(ssdtlm::main ALIAS ssdtlm_main)
add_executable(ssdtlm::command ALIAS ssdtlm)

if(SSDTLM_TESTS)
  add_subdirectory(tests)
endif()
