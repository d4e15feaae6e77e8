# Finding and loading plugins and drivers, and choosing a device.
cuseam_add_suite(plugins plugin_files.c)
add_test(NAME plugins COMMAND test-plugins)
set_tests_properties(plugins PROPERTIES LABELS quick)

# The tests copy lib/marked/marked.so under many names.
add_library(marked-plugin MODULE marked_plugin.c)
cuseam_configure_target(marked-plugin)
target_include_directories(marked-plugin PRIVATE
  "${PROJECT_SOURCE_DIR}/include-public" "${PROJECT_SOURCE_DIR}/examples/plugin")
set_target_properties(marked-plugin PROPERTIES
  PREFIX "" OUTPUT_NAME marked LIBRARY_OUTPUT_DIRECTORY "$<1:${cuseam_build_root}/lib/marked>")
add_dependencies(test-plugins marked-plugin cuseam-fake-nvrtc)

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
