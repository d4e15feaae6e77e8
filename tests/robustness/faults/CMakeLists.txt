# A toolkit with the stand-in for NVRTC, and the headers by which the search knows a whole one.
set(toolkit "${cuseam_build_root}/lib/fake/toolkit")
foreach(header cuda_fp16.h crt/mma.h cub/version.cuh)
  file(CONFIGURE OUTPUT "${toolkit}/include/${header}" CONTENT "#pragma once\n")
endforeach()
add_library(cuseam-fake-nvrtc MODULE fake_nvrtc.c)
cuseam_configure_target(cuseam-fake-nvrtc)
set_target_properties(cuseam-fake-nvrtc PROPERTIES
  OUTPUT_NAME nvrtc SUFFIX .so.12 LIBRARY_OUTPUT_DIRECTORY "$<1:${toolkit}/lib64>")

if(NOT CUSEAM_BUILD_PLUGIN_CUDA OR NOT BUILD_SHARED_LIBS)
  message(STATUS "cuseam: the fault sweeps are skipped, because they need the CUDA plugin and a shared core")
  return()
endif()
cuseam_add_suite(faults compiling.c hot_paths.c recovery.c redirect.c sharing.c sweep.c system.c work.c)
add_dependencies(test-faults cuseam-fake-nvrtc)
# ThreadSanitizer makes a run ten times as slow, so it gets only workflows that start threads.
if(CMAKE_C_FLAGS MATCHES "-fsanitize=thread")
  add_test(NAME faults COMMAND test-faults --filter "@(recovery/*|*/ordering|*/timelines)")
else()
  add_test(NAME faults COMMAND test-faults)
endif()
