cmake_minimum_required(VERSION 3.21)
project(app LANGUAGES C)

find_package(cuseam REQUIRED COMPONENTS vulkan)
find_package(Vulkan REQUIRED)
add_executable(app ../app.c)
target_precompile_headers(app PRIVATE <cuseam/vulkan.h>)
target_link_libraries(app PRIVATE cuseam::vulkan Vulkan::Vulkan)
