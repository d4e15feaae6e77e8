# Your own project needs only the last line. Those before it skip the example where cuseam is built without
# NVRTC, for another machine, or with a sanitizer, whose settings the command would need.
include(../example.cmake)
file(GLOB nvrtc "${CUSEAM_CUDA_INCLUDE_DIR}/../lib*/libnvrtc.so.*" "${CUSEAM_CUDA_INCLUDE_DIR}/../bin/nvrtc64_*_0.dll"
  "${CUSEAM_CUDA_INCLUDE_DIR}/../bin/x64/nvrtc64_*_0.dll")
if(NOT TARGET cuseam-cuda OR NOT nvrtc OR CMAKE_CROSSCOMPILING OR CMAKE_C_FLAGS MATCHES "-fsanitize")
  message(STATUS "cuseam: the embedded example is skipped, because NVRTC cannot be run in this build")
  return()
endif()
list(GET nvrtc 0 nvrtc)

cuseam_add_example(embedded main.c)
cuseam_add_kernels(example-embedded NAME sums SOURCE sums.cu ARCHITECTURES sm_75 sm_80 sm_90 NVRTC "${nvrtc}")
