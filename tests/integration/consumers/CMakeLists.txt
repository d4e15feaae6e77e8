# The folders here are projects of their own, which ./dev matrix builds outside the checkout. This target
# only tells clang-tidy and editors how their files are compiled.
add_library(consumer-sources OBJECT EXCLUDE_FROM_ALL app.c find-package/wrong_handle.c ../../abi/frozen.c)
target_compile_definitions(consumer-sources PRIVATE HANDLE=OpaqueCUstream)
target_link_libraries(consumer-sources PRIVATE cuseam::native)
if(cuseam_cuda_headers_found)
  target_sources(consumer-sources PRIVATE native/main.c)
endif()
