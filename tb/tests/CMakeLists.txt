find_package(GTest REQUIRED)
include(GoogleTest)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "^${CMAKE_CURRENT_SOURCE_DIR}/(benchmark|fuzz|plugin)/")
add_executable(ssdtlm_tests ${sources})
target_link_libraries(ssdtlm_tests PRIVATE ${layers} GTest::gmock)
target_compile_definitions(ssdtlm_tests PRIVATE SSDTLM_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
ssdtlm_join_sources(ssdtlm_tests)
# The time of a test goes to the model. Optimizing the test itself would double its compilation.
target_compile_options(ssdtlm_tests PRIVATE -O0)

# Plugins are loaded by the real executable, since the library is what they are linked to.
add_library(ssdtlm_sample_plugin MODULE
  plugin/promised_names.cpp ${PROJECT_SOURCE_DIR}/docs/examples/policies/policies.cpp)
target_link_libraries(ssdtlm_sample_plugin PRIVATE ssdtlm::ssdtlm ssdtlm_options)
target_compile_options(ssdtlm_sample_plugin PRIVATE -O0)
set_target_properties(ssdtlm_sample_plugin PROPERTIES CXX_VISIBILITY_PRESET hidden)
add_executable(ssdtlm_sample_platform plugin/sample_platform.cpp)
target_link_libraries(ssdtlm_sample_platform PRIVATE ssdtlm::ssdtlm ssdtlm_options)
target_compile_options(ssdtlm_sample_platform PRIVATE -O0)
add_dependencies(ssdtlm_tests ssdtlm ssdtlm_sample_plugin ssdtlm_sample_platform)

# SystemC simulates once in a process; discovery gives each test its own.
gtest_discover_tests(ssdtlm_tests DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60
  PROPERTIES TIMEOUT 600)
