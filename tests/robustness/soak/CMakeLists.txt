# A mixed workload, and the program that runs it for a long time and watches for leaks.
if(WIN32)
  return()
endif()

add_library(cuseam-test-workload STATIC workload.c)
cuseam_configure_target(cuseam-test-workload)
target_link_libraries(cuseam-test-workload PUBLIC cuseam-test-support)

cuseam_add_suite(soak main.c)
target_link_libraries(test-soak PRIVATE cuseam-test-workload)
set_target_properties(test-soak PROPERTIES OUTPUT_NAME cuseam-soak)

set(briefly --seconds 2 --mib 2)
add_test(NAME soak-host COMMAND test-soak --device host ${briefly})
cuseam_add_test_on_fake(soak-fake 13.0 defer test-soak --device cuda ${briefly})
