# A program with kernels inside, whose folder and macros hold all that a list, a shell or Make would misread.
set(odd "${CMAKE_BINARY_DIR}/a b'c\"d$e#f;g,h[i")
if(NOT EXISTS "${odd}/value.h")
  file(WRITE "${odd}/value.h" "#define VALUE 41\n")
  file(WRITE "${odd}/sums.cu" "#include <value.h>\n#include <text.cuh>\n")
endif()
set(compiler "")
if(WITH_NVCC)
  set(compiler NVCC)
endif()

add_executable(kernels "${CMAKE_CURRENT_LIST_DIR}/main.c")
target_link_libraries(kernels PRIVATE cuseam::cuseam)
cuseam_add_kernels(kernels NAME sums SOURCE "${odd}/sums.cu" ARCHITECTURES sm_80 sm_90 ${compiler}
  INCLUDE_DIRECTORIES "${CMAKE_CURRENT_LIST_DIR}" "${odd}"
  DEFINES [[TEXT="a b'c\"d$e#f;g,h[i $<1:x> ${y} `z`"]] PLAIN=1
  OPTIONS --use_fast_math [[-DFROM_OPTION=";$#"]])
