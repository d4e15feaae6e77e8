# The real NVRTC compiles the example's kernels, and the fake driver runs the same source on the CPU.
if(CUSEAM_BUILD_EXAMPLES AND CUSEAM_BUILD_PLUGIN_CUDA)
  cuseam_add_test_on_fake(decode 13.0 defer example-decode)
  set_property(TEST decode APPEND PROPERTY ENVIRONMENT "CUSEAM_CACHE_DIR=${CMAKE_CURRENT_BINARY_DIR}/cache")
  set_tests_properties(decode PROPERTIES SKIP_RETURN_CODE 77 FAIL_REGULAR_EXPRESSION violation)
endif()
