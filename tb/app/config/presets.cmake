# Gives `target` a source file that registers every configs/*.json as a Preset.
function(ssdtlm_embed_presets target)
  file(GLOB presets CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/configs/*.json)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${presets})

  set(registrations "")
  set(index 0)
  foreach(preset IN LISTS presets)
    cmake_path(GET preset STEM LAST_ONLY name)
    file(READ ${preset} text)
    if(NOT text MATCHES "^// *([^\r\n]+)")
      message(FATAL_ERROR "${preset} must begin with a line '// what it describes'")
    endif()
    string(APPEND registrations "const Registration<Preset> embedded_preset_${index}{{\n"
      "\"${name}\", R\"preset(${CMAKE_MATCH_1})preset\", R\"preset(${text})preset\"}};\n")
    math(EXPR index "${index} + 1")
  endforeach()

  configure_file(${CMAKE_CURRENT_FUNCTION_LIST_DIR}/presets.cpp.in presets.cpp @ONLY)
  target_sources(${target} PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/presets.cpp)
endfunction()
