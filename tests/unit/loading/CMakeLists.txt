if(NOT CUSEAM_BUILD_PLUGIN_CUDA)
  return()
endif()
cuseam_add_suite(loading plugins.c drivers.c selectors.c)
add_test(NAME loading COMMAND test-loading)
set_tests_properties(loading PROPERTIES LABELS quick)

# The system's loader reads its path when a program starts, so each search needs a process of its own.
add_executable(loading-open open.c)
cuseam_configure_target(loading-open)
target_link_libraries(loading-open PRIVATE cuseam::cuseam)
add_dependencies(test-loading loading-open)
