# Uses ccache and mold where they are installed, unless the user has chosen otherwise.
include(CheckLinkerFlag)

find_program(SSDTLM_CCACHE ccache)
# A profile knows functions by their paths, which ccache may rewrite.
if(SSDTLM_CCACHE AND NOT SSDTLM_PROFILE AND NOT DEFINED CMAKE_CXX_COMPILER_LAUNCHER)
  set(CMAKE_CXX_COMPILER_LAUNCHER ${SSDTLM_CCACHE})
endif()

# Link-time optimization stays with the linker that the compiler's plugin is made for.
if(NOT CMAKE_INTERPROCEDURAL_OPTIMIZATION AND NOT CMAKE_EXE_LINKER_FLAGS MATCHES "-fuse-ld")
  check_linker_flag(CXX -fuse-ld=mold SSDTLM_HAS_MOLD)
  if(SSDTLM_HAS_MOLD)
    add_link_options(-fuse-ld=mold)
  endif()
endif()
