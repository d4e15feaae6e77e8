# Makes each call to the driver, the allocator and the OS fail in turn.
if(NOT CUSEAM_BUILD_PLUGIN_CUDA OR NOT BUILD_SHARED_LIBS)
  message(STATUS "cuseam: the fault sweeps are skipped, because they need the CUDA plugin and a shared core")
  return()
endif()
cuseam_add_suite(faults compiling.c hot_paths.c images.c libc_faults.c recovery.c redirect.c releasing.c
  sharing.c sweep.c work.c)
add_dependencies(test-faults cuseam-fake-nvrtc)
add_test(NAME faults COMMAND test-faults)
add_test(NAME faults-are-whole COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/check_whole.sh")
