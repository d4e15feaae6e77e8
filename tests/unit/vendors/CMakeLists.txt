if(TARGET cuseam-fake-hip AND TARGET cuseam-fake-musa)
  cuseam_add_suite(vendors vendors.c)
  add_test(NAME vendors COMMAND test-vendors)
  set_tests_properties(vendors PROPERTIES LABELS vendors)
endif()

if(TARGET cuseam-fake-hip6 AND TARGET cuseam-fake-hip7)
  cuseam_add_suite(hip-releases hip_releases.c)
  target_compile_definitions(test-hip-releases PRIVATE "SOURCE_ROOT=\"${PROJECT_SOURCE_DIR}\"")
  cuseam_add_kernels(test-hip-releases NAME sums SOURCE "${PROJECT_SOURCE_DIR}/examples/embedded/sums.cu"
    ARCHITECTURES gfx906 gfx90a)
  add_test(NAME hip-releases COMMAND test-hip-releases)
  set_tests_properties(hip-releases PROPERTIES LABELS vendors)
endif()
