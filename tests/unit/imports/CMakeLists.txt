if(NOT CUSEAM_BUILD_PLUGIN_CUDA OR WIN32)
  return()
endif()

cuseam_add_suite(imports imports.c)
add_test(NAME imports COMMAND test-imports)
