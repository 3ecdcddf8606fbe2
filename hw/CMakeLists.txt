ssdtlm_layer(ssdtlm_hw)
include(${PROJECT_SOURCE_DIR}/scripts/cmake/rtl.cmake)
ssdtlm_add_rtl_arbiter(ssdtlm_hw)
