# Copy this folder to start a plugin: cmake -B build -DCMAKE_PREFIX_PATH=WHERE_CUSEAM_IS_INSTALLED
cmake_minimum_required(VERSION 3.21)
project(cuseam-toy LANGUAGES C)

if(NOT TARGET cuseam::cuseam)
  find_package(cuseam 1 REQUIRED)
endif()

# A plugin takes the core's headers, but does not link it.
add_library(cuseam-toy MODULE toy.c)
target_include_directories(cuseam-toy PRIVATE $<TARGET_PROPERTY:cuseam::cuseam,INTERFACE_INCLUDE_DIRECTORIES>)
set_target_properties(cuseam-toy PROPERTIES PREFIX "" C_STANDARD 11 C_VISIBILITY_PRESET hidden)
