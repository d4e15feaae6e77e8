# Each driver version, each missing driver function, and unusual GPUs, all on the fake driver.
if(NOT CUSEAM_BUILD_PLUGIN_CUDA)
  return()
endif()
file(GLOB sources CONFIGURE_DEPENDS *.c)
cuseam_add_suite(versions ${sources})
target_include_directories(test-versions PRIVATE "${PROJECT_SOURCE_DIR}/plugin-cuda")
add_test(NAME versions COMMAND test-versions)
set_tests_properties(versions PROPERTIES LABELS "fake-driver;quick")
