cmake_minimum_required(VERSION 3.22)
project(banked CXX)

find_package(ssdtlm REQUIRED)

add_library(banked MODULE banked.cpp)
target_link_libraries(banked PRIVATE ssdtlm::ssdtlm)
