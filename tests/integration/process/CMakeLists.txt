# Sharing memory and timelines between real processes.
if(WIN32)
  return()
endif()

cuseam_add_suite(process peer.c addresses.c cycles.c messages.c peers.c polling.c)
add_test(NAME process-host COMMAND test-process --jobs 2)
cuseam_add_test_on_fake(process-fake 13.0 "" test-process --jobs 2)

if(NOT CUSEAM_BUILD_EXAMPLES)
  return()
endif()
add_test(NAME two-processes-host COMMAND two-processes --device host --frames 10)
add_test(NAME demo-host COMMAND cuseam-demo --device host --output demo.png)
set_tests_properties(demo-host PROPERTIES ENVIRONMENT "CUSEAM_CACHE_DIR=${CMAKE_CURRENT_BINARY_DIR}/cache")
cuseam_add_test_on_fake(two-processes-fake 13.0 "" two-processes --device cuda --frames 10)
