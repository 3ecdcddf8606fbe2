cmake_minimum_required(VERSION 3.22)
project(heat CXX)

find_package(ssdtlm REQUIRED)

add_library(heat MODULE heat.cpp)
target_link_libraries(heat PRIVATE ssdtlm::ssdtlm)

enable_testing()
add_test(NAME conformance COMMAND ssdtlm::command conformance --plugin $<TARGET_FILE:heat> --ftl heat)
