# What `cmake --install`, CPack and pip install. Every path in it is relative, so it can be moved.
include(CMakePackageConfigHelpers)

file(RELATIVE_PATH bin_to_lib ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
set_property(TARGET ssdtlm APPEND PROPERTY INSTALL_RPATH "$ORIGIN/${bin_to_lib}")
# For a SystemC outside the system's folders.
set_target_properties(ssdtlm ssdtlm_library PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)

# A wheel cannot hold a link, and would get a second copy of the library.
if(SKBUILD)
  set(namelink NAMELINK_SKIP)
endif()
install(TARGETS ssdtlm ssdtlm_library ssdtlm_main EXPORT ssdtlm-targets LIBRARY ${namelink})
install(DIRECTORY ${PROJECT_BINARY_DIR}/include/ssdtlm TYPE INCLUDE)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/ssdtlm)
get_target_property(systemc_version ssdtlm::systemc SSDTLM_SYSTEMC_VERSION)
if(SystemCLanguage_DIR)
  set(systemc_prefix ${SystemCLanguage_DIR})
endif()
configure_file(${CMAKE_CURRENT_LIST_DIR}/ssdtlm-config.cmake.in package/ssdtlm-config.cmake @ONLY)
write_basic_package_version_file(package/ssdtlm-config-version.cmake COMPATIBILITY SameMajorVersion)
install(EXPORT ssdtlm-targets NAMESPACE ssdtlm:: DESTINATION ${package_folder})
install(DIRECTORY ${PROJECT_BINARY_DIR}/package/ DESTINATION ${package_folder})
install(FILES ${CMAKE_CURRENT_LIST_DIR}/systemc.cmake DESTINATION ${package_folder})

# pip puts the Python package where its Python looks. Otherwise the command brings it along.
if(SKBUILD)
  set(kind pip)
  set(python_folder ${SKBUILD_PLATLIB_DIR})
else()
  set(kind prefix)
  set(python_folder share/ssdtlm/python)
  install(DIRECTORY scripts/ssdtlm DESTINATION ${python_folder} PATTERN __pycache__ EXCLUDE)
  install(FILES ${PROJECT_BINARY_DIR}/share/ssdtlm/requirements.txt DESTINATION share/ssdtlm)
endif()
install(DIRECTORY traces/recipes DESTINATION ${python_folder}/ssdtlm/reproduce)
ssdtlm_write_origin(${PROJECT_BINARY_DIR}/installed/origin ${kind}
  ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_PREFIX})
install(FILES ${PROJECT_BINARY_DIR}/installed/origin DESTINATION ${CMAKE_INSTALL_LIBDIR}/ssdtlm)

install(FILES tb/app/cli/completion/ssdtlm.bash RENAME ssdtlm
  DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
foreach(folder site-functions vendor-completions)  # Under /usr, Debian's zsh reads only the second.
  install(FILES tb/app/cli/completion/ssdtlm.zsh RENAME _ssdtlm
    DESTINATION ${CMAKE_INSTALL_DATADIR}/zsh/${folder})
endforeach()
install(FILES tb/app/cli/completion/ssdtlm.fish
  DESTINATION ${CMAKE_INSTALL_DATADIR}/fish/vendor_completions.d)

set(doc_folder ${CMAKE_INSTALL_DATADIR}/doc/ssdtlm)
install(FILES README.md LICENSE DESTINATION ${doc_folder})
install(DIRECTORY docs DESTINATION ${doc_folder} USE_SOURCE_PERMISSIONS
  PATTERN build EXCLUDE PATTERN results EXCLUDE)
install(DIRECTORY traces/ DESTINATION ${doc_folder}/traces PATTERN recipes EXCLUDE)

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR TGZ DEB)
  set(CPACK_PACKAGE_FILE_NAME ssdtlm-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
  set(CPACK_PACKAGE_CONTACT "The ssdtlm authors")
  set(CPACK_PACKAGE_DESCRIPTION "Simulates the host interface, firmware, channels and NAND dies of \
an SSD.\nThis package has the command, the library with its headers, and the manual.")
  set(CPACK_RESOURCE_FILE_LICENSE ${PROJECT_SOURCE_DIR}/LICENSE)
  set(CPACK_STRIP_FILES ON)
  set(CPACK_SOURCE_GENERATOR "")
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_SECTION science)
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
  set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "python3 (>= 3.10), python3-venv")
  set(CPACK_DEBIAN_PACKAGE_SUGGESTS "cmake, g++, pkg-config, libsystemc-dev, libboost-dev")
  include(CPack)
endif()
