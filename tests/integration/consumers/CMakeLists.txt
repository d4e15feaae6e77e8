# The folders here are projects of their own, which ./dev matrix builds outside the checkout. This target
# only tells clang-tidy and editors how their files are compiled.
add_library(consumer-sources OBJECT EXCLUDE_FROM_ALL app.c find-package/wrong_handle.c ../../abi/frozen.c)
target_compile_definitions(consumer-sources PRIVATE HANDLE=OpaqueCUstream)
target_link_libraries(consumer-sources PRIVATE cuseam::native)
if(cuseam_cuda_headers_found)
  target_sources(consumer-sources PRIVATE native/main.c)
endif()
if(TARGET example-embedded)
  target_sources(consumer-sources PRIVATE kernels/main.c)
  target_include_directories(consumer-sources PRIVATE "$<TARGET_PROPERTY:example-embedded,INCLUDE_DIRECTORIES>")
endif()
