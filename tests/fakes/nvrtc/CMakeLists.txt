# A toolkit with the stand-in for NVRTC, and the headers by which the search knows a whole one.
set(toolkit "${cuseam_build_root}/lib/fake/toolkit")
foreach(header cuda_fp16.h crt/mma.h cub/version.cuh)
  file(CONFIGURE OUTPUT "${toolkit}/include/${header}" CONTENT "#pragma once\n")
endforeach()
add_library(cuseam-fake-nvrtc MODULE fake_nvrtc.c)
cuseam_configure_target(cuseam-fake-nvrtc)
set_target_properties(cuseam-fake-nvrtc PROPERTIES
  OUTPUT_NAME nvrtc SUFFIX .so.12 LIBRARY_OUTPUT_DIRECTORY "$<1:${toolkit}/lib64>")
