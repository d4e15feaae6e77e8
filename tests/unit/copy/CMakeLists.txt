if(NOT CUSEAM_BUILD_PLUGIN_CUDA OR WIN32)
  return()
endif()

cuseam_add_suite(copy-paths paths.c old_plugin.c)
add_dependencies(test-copy-paths aged-plugin-same)
add_test(NAME copy-paths COMMAND test-copy-paths)

# The fake driver runs a C version of the batch kernel, so without a GPU only this reads the PTX itself.
find_program(CUSEAM_PTXAS ptxas HINTS "${CUSEAM_CUDA_INCLUDE_DIR}/../bin")
if(CUSEAM_PTXAS)
  add_test(NAME copy-kernel-assembles COMMAND "${CUSEAM_PTXAS}" --warning-as-error --warn-on-spills -arch=sm_75
    "${PROJECT_SOURCE_DIR}/plugin-cuda/copy/gather.ptx" -o gather.cubin)
else()
  add_test(NAME copy-kernel-assembles COMMAND "${CMAKE_COMMAND}" -E echo "skipped: ptxas was not found")
  set_tests_properties(copy-kernel-assembles PROPERTIES SKIP_REGULAR_EXPRESSION skipped)
endif()
