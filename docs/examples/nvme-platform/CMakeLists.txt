cmake_minimum_required(VERSION 3.22)
project(nvme-platform CXX)

find_package(ssdtlm REQUIRED)

add_executable(nvme-platform platform.cpp)
target_link_libraries(nvme-platform PRIVATE ssdtlm::ssdtlm)
