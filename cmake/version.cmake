# Reads the version from the one place that states it. project(VERSION) would also write it into the cache
# of a parent project that has none of its own.
file(READ "${CMAKE_CURRENT_LIST_DIR}/../include-public/cuseam/base.h" cuseam_base_header)
foreach(part MAJOR MINOR PATCH)
  string(REGEX MATCH "#define CUSEAM_VERSION_${part} ([0-9]+)" cuseam_match "${cuseam_base_header}")
  set(PROJECT_VERSION_${part} "${CMAKE_MATCH_1}")
endforeach()
set(PROJECT_VERSION "${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR}.${PROJECT_VERSION_PATCH}")
set(PROJECT_DESCRIPTION "Use CUDA without depending on it")
