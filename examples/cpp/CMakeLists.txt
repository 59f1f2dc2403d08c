cmake_minimum_required(VERSION 3.24)
project(cantilever LANGUAGES CXX)

find_package(fieldgrad 0.1 REQUIRED)
add_executable(cantilever cantilever.cpp)
target_link_libraries(cantilever PRIVATE fieldgrad::fieldgrad)
