# Tells the library where its Python is. tb/app/cli/find_python.cpp reads the file ssdtlm/origin
# beside the library: the kind of tree, and the way to its root, which is relative so that it can move.
function(ssdtlm_write_origin file kind library_folder root)
  file(RELATIVE_PATH way ${library_folder} ${root})
  ssdtlm_write_if_changed(${file} "${kind} ${way}\n")
endfunction()

# For a Python that pip has not given the package: what it needs.
file(READ pyproject.toml manifest)
string(REGEX MATCH "\ndependencies = \\[\n(  [^\n]*\n)*" requirements "${manifest}")
string(REGEX REPLACE "\ndependencies = \\[\n|  \"|\"," "" requirements "${requirements}")
ssdtlm_write_if_changed(${PROJECT_BINARY_DIR}/share/ssdtlm/requirements.txt "${requirements}")

file(REAL_PATH ${PROJECT_BINARY_DIR} build_tree)
if(PROJECT_IS_TOP_LEVEL)
  set(kind checkout)
  file(REAL_PATH ${PROJECT_SOURCE_DIR} root)
else()
  # Inside another project's build, the library finds the Python package as it does when installed.
  file(CREATE_LINK ${PROJECT_SOURCE_DIR}/scripts ${PROJECT_BINARY_DIR}/share/ssdtlm/python SYMBOLIC)
  set(kind prefix)
  set(root ${build_tree})
endif()
foreach(configuration . ${CMAKE_CONFIGURATION_TYPES})
  cmake_path(SET folder NORMALIZE ${build_tree}/lib/${configuration})
  ssdtlm_write_origin(${folder}/ssdtlm/origin ${kind} ${folder} ${root})
endforeach()
