cmake_minimum_required(VERSION 3.21)
project(parameter_server LANGUAGES CXX)

find_package(stepsim 0.1 REQUIRED)

add_executable(parameter_server parameter_server.cpp)
target_link_libraries(parameter_server PRIVATE stepsim::stepsim)
