# Calls every public function with each of its arguments wrong in turn.
if(NOT CUSEAM_BUILD_PLUGIN_CUDA)
  return()
endif()
cuseam_add_suite(misuse calls.c handles.c misuse.c)
add_dependencies(test-misuse cuseam-fake-nvrtc)
configure_file("${PROJECT_SOURCE_DIR}/cmake/core.map" "${cuseam_build_root}/share/misuse/core.map" COPYONLY)
add_test(NAME misuse COMMAND test-misuse)
set_tests_properties(misuse PROPERTIES LABELS quick)
