cmake_minimum_required(VERSION 3.21)
project(app LANGUAGES C)

find_package(cuseam REQUIRED COMPONENTS native)
add_executable(app main.c)
target_link_libraries(app PRIVATE cuseam::native)
