if(NOT CUSEAM_BUILD_PLUGIN_CUDA)
  return()
endif()

add_library(cuseam-bench-harness STATIC EXCLUDE_FROM_ALL bench.c)
cuseam_configure_target(cuseam-bench-harness)
target_include_directories(cuseam-bench-harness PUBLIC .)
target_include_directories(cuseam-bench-harness SYSTEM PUBLIC "${CUSEAM_CUDA_INCLUDE_DIR}")
target_link_libraries(cuseam-bench-harness PUBLIC cuseam::cuseam cuseam-base)

# Everything that run.sh runs, with the peers that need nvcc and are too slow for the default target.
add_custom_target(benchmarks)

# Builds bin/bench-NAME.
function(cuseam_add_benchmark name)
  add_executable(bench-${name} ${ARGN})
  cuseam_configure_target(bench-${name})
  target_link_libraries(bench-${name} PRIVATE cuseam-bench-harness)
  add_dependencies(bench-${name} cuseam-cuda)
  add_dependencies(benchmarks bench-${name})
endfunction()

file(GLOB benchmarks CONFIGURE_DEPENDS *.cmake)
foreach(benchmark IN LISTS benchmarks)
  include("${benchmark}")
endforeach()
