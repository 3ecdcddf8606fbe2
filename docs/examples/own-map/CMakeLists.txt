cmake_minimum_required(VERSION 3.22)
project(flat CXX)

find_package(ssdtlm REQUIRED)

add_library(flat MODULE flat.cpp)
target_link_libraries(flat PRIVATE ssdtlm::ssdtlm)
