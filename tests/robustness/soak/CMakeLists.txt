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
if(CUSEAM_BUILD_PLUGIN_CUDA)
  add_test(NAME soak-fake COMMAND test-soak --device cuda ${briefly})
  set_tests_properties(soak-fake PROPERTIES
    ENVIRONMENT "CUSEAM_DRIVER=$<TARGET_FILE:cuseam-fake-13.0>;CUSEAM_FAKE=defer")
endif()
