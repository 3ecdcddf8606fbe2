cmake_minimum_required(VERSION 3.22)
project(platform CXX)

find_package(ssdtlm REQUIRED)

add_executable(platform platform.cpp)
target_link_libraries(platform PRIVATE ssdtlm::ssdtlm)
