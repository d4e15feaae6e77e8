if(WIN32)
  return()
endif()

cuseam_add_suite(threads callbacks.c racing.c)
target_link_libraries(test-threads PRIVATE cuseam-test-workload)
add_test(NAME threads-host COMMAND test-threads --jobs 2)
if(CUSEAM_BUILD_PLUGIN_CUDA)
  add_test(NAME threads-fake COMMAND test-threads --jobs 2)
  set_tests_properties(threads-fake PROPERTIES
    ENVIRONMENT "CUSEAM_TEST_DEVICE=cuda;CUSEAM_DRIVER=$<TARGET_FILE:cuseam-fake-13.0>;CUSEAM_FAKE=defer")
endif()
