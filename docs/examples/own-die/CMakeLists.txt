cmake_minimum_required(VERSION 3.22)
project(ispp CXX)

find_package(ssdtlm REQUIRED)

add_library(ispp MODULE ispp.cpp)
target_link_libraries(ispp PRIVATE ssdtlm::ssdtlm)
