cmake_minimum_required(VERSION 3.22)
project(policies CXX)

find_package(ssdtlm REQUIRED)

add_executable(mysim policies.cpp)
target_link_libraries(mysim PRIVATE ssdtlm::main)
