cmake_minimum_required(VERSION 3.21)
project(app LANGUAGES C)

find_package(cuseam 1.0 REQUIRED)
add_executable(app ../app.c)
target_link_libraries(app PRIVATE cuseam::cuseam)

foreach(kind stream event)
  add_library(sync-${kind} OBJECT EXCLUDE_FROM_ALL wrong_handle.c)
  target_compile_definitions(sync-${kind} PRIVATE HANDLE=OpaqueCU${kind})
  target_link_libraries(sync-${kind} PRIVATE cuseam::cuseam)
endforeach()
