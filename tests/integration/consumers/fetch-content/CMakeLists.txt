cmake_minimum_required(VERSION 3.25)
project(app LANGUAGES C)

include(FetchContent)
FetchContent_Declare(cuseam GIT_REPOSITORY "${REPOSITORY}" GIT_TAG main)
FetchContent_MakeAvailable(cuseam)

add_executable(app ../app.c)
target_link_libraries(app PRIVATE cuseam::cuseam)
include(../kernels/kernels.cmake)
