# Sets CUSEAM_CUDA_INCLUDE_DIR to the folder of cuda.h. FindCUDAToolkit would also want nvcc and libcudart,
# which header-only packages lack and which no part of cuseam links.
function(cuseam_find_cuda_headers)
  if(NOT CUDAToolkit_ROOT)
    set(CUDAToolkit_ROOT "$ENV{CUDAToolkit_ROOT}")
  endif()
  set(suffixes include targets/x86_64-linux/include targets/sbsa-linux/include)
  if(CUDAToolkit_ROOT)
    unset(CUSEAM_CUDA_INCLUDE_DIR CACHE)
    find_path(CUSEAM_CUDA_INCLUDE_DIR cuda.h PATHS "${CUDAToolkit_ROOT}" PATH_SUFFIXES ${suffixes}
      NO_DEFAULT_PATH NO_CMAKE_FIND_ROOT_PATH)
  else()
    # A toolkit that the project uses already comes first. A toolkit's headers serve every target.
    find_path(CUSEAM_CUDA_INCLUDE_DIR cuda.h
      PATHS ${CUDAToolkit_INCLUDE_DIRS} ${CMAKE_CUDA_TOOLKIT_INCLUDE_DIRECTORIES}
            ENV CUDA_HOME ENV CUDA_PATH /usr/local/cuda /opt/cuda
      PATH_SUFFIXES ${suffixes} NO_DEFAULT_PATH NO_CMAKE_FIND_ROOT_PATH)
    find_path(CUSEAM_CUDA_INCLUDE_DIR cuda.h)
  endif()
endfunction()

cuseam_find_cuda_headers()
if(CUSEAM_CUDA_INCLUDE_DIR)
  set(cuseam_cuda_headers_found ON)
else()
  set(cuseam_cuda_headers_found OFF)
endif()
