cmake_minimum_required(VERSION 3.21)
project(app LANGUAGES C)
find_package(cuseam 1.1 REQUIRED)
include(kernels.cmake)
