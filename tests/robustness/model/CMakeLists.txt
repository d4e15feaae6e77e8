cuseam_add_suite(model model.c)
add_test(NAME model-host COMMAND test-model)
if(NOT CUSEAM_BUILD_PLUGIN_CUDA)
  return()
endif()

set(versions 13.0 13.0 12.0)
set(settings gpus=1 defer defer,no_pools)
set(names fake fake-deferred fake-12.0)
foreach(name version setting IN ZIP_LISTS names versions settings)
  add_test(NAME model-${name} COMMAND test-model)
  set_tests_properties(model-${name} PROPERTIES ENVIRONMENT
    "CUSEAM_TEST_DEVICE=cuda;CUSEAM_DRIVER=$<TARGET_FILE:cuseam-fake-${version}>;CUSEAM_FAKE=${setting}")
endforeach()
