# Many threads at once, and callbacks that call the library.
if(WIN32)
  return()
endif()

cuseam_add_suite(threads callbacks.c racing.c)
target_link_libraries(test-threads PRIVATE cuseam-test-workload)
add_test(NAME threads-host COMMAND test-threads --jobs 2)
cuseam_add_test_on_fake(threads-fake 13.0 defer test-threads --jobs 2)
