# Sets CUSEAM_CUDA_INCLUDE_DIR to the folder of cuda.h. FindCUDAToolkit would also want nvcc and libcudart,
# which header-only packages lack and which no part of cuseam links.
if(NOT CUDAToolkit_ROOT AND DEFINED ENV{CUDAToolkit_ROOT})
  set(CUDAToolkit_ROOT "$ENV{CUDAToolkit_ROOT}")
endif()
set(cuseam_cuda_suffixes include targets/x86_64-linux/include targets/sbsa-linux/include)
if(CUDAToolkit_ROOT)
  unset(CUSEAM_CUDA_INCLUDE_DIR CACHE)
  find_path(CUSEAM_CUDA_INCLUDE_DIR cuda.h PATHS "${CUDAToolkit_ROOT}" PATH_SUFFIXES ${cuseam_cuda_suffixes}
    NO_DEFAULT_PATH NO_CMAKE_FIND_ROOT_PATH)
else()
  find_path(CUSEAM_CUDA_INCLUDE_DIR cuda.h HINTS ENV CUDA_HOME ENV CUDA_PATH /usr/local/cuda /opt/cuda
    PATH_SUFFIXES ${cuseam_cuda_suffixes})
endif()
if(CUSEAM_CUDA_INCLUDE_DIR)
  set(cuseam_cuda_headers_found ON)
else()
  set(cuseam_cuda_headers_found OFF)
endif()
