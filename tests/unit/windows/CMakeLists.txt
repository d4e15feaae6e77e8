if(NOT WIN32 OR NOT CUSEAM_BUILD_PLUGIN_CUDA)
  return()
endif()

cuseam_add_suite(windows files.c libraries.c pipes.c peers.c fixture.c)
add_test(NAME windows COMMAND test-windows)
if(TARGET two-processes)
  add_dependencies(test-windows two-processes)
endif()

# Builds lib/needy/needy.dll, which imports from needed.dll.
foreach(name needed needy)
  add_library(${name} SHARED ${name}.c)
  cuseam_configure_target(${name})
  set_target_properties(${name} PROPERTIES PREFIX "" RUNTIME_OUTPUT_DIRECTORY "$<1:${cuseam_build_root}/lib/needy>")
endforeach()
target_link_libraries(needy PRIVATE needed)
add_dependencies(test-windows needy)
