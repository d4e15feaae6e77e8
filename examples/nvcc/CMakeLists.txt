# Your own project would enable the CUDA language. Here nvcc is called directly, since enable_language is
# slow, and stops the whole configure where nvcc and the host compiler do not suit each other.
include(../example.cmake)
if(cuseam_cuda_headers_found AND UNIX AND NOT CMAKE_CROSSCOMPILING)
  find_program(CUSEAM_NVCC nvcc HINTS "${CUSEAM_CUDA_INCLUDE_DIR}/../bin" "${CUSEAM_CUDA_INCLUDE_DIR}/../../../bin"
    NO_DEFAULT_PATH)
  mark_as_advanced(CUSEAM_NVCC)
  cuseam_find_sdk_library(CUSEAM_cudart_LIBRARY cudart_static)
endif()
set(compile "${CUSEAM_NVCC}" -std=c++17 -arch=sm_75 -Xcompiler -fPIC "${CMAKE_CURRENT_SOURCE_DIR}/saxpy.cu"
  -I "${PROJECT_SOURCE_DIR}/include-public" -I "${PROJECT_SOURCE_DIR}/include-native")
if(CUSEAM_NVCC AND CUSEAM_cudart_LIBRARY AND NOT DEFINED CUSEAM_NVCC_RESULT)
  execute_process(COMMAND ${compile} -E RESULT_VARIABLE result OUTPUT_QUIET ERROR_QUIET)
  set(CUSEAM_NVCC_RESULT "${result}" CACHE INTERNAL "0 if nvcc takes the host compiler")
endif()
if(NOT CUSEAM_NVCC_RESULT EQUAL 0)
  message(STATUS "cuseam: the nvcc example is skipped, because no working nvcc and CUDA runtime were found")
  return()
endif()

add_custom_command(OUTPUT saxpy.o COMMAND ${compile} -c -o saxpy.o -MD -MF saxpy.d
  DEPENDS saxpy.cu DEPFILE saxpy.d VERBATIM)
cuseam_add_example(nvcc main.c "${CMAKE_CURRENT_BINARY_DIR}/saxpy.o")
target_link_libraries(example-nvcc PRIVATE "${CUSEAM_cudart_LIBRARY}" stdc++ pthread rt ${CMAKE_DL_LIBS})
