if(NOT CUSEAM_BUILD_PLUGIN_CUDA)
  return()
endif()

file(GLOB kernels CONFIGURE_DEPENDS kernels/*)
foreach(kernel IN LISTS kernels)
  get_filename_component(name "${kernel}" NAME)
  configure_file("${kernel}" "${PROJECT_BINARY_DIR}/share/compile/${name}" COPYONLY)
endforeach()

# With whichever compiler this machine has. The parsers are also tested alone.
set(plugin "${PROJECT_SOURCE_DIR}/plugin-cuda")
cuseam_add_suite(compile fixture.c cache.c code.c decode.c differential.c entry.c library.c link.c names.c process.c sources.c
  "${plugin}/module/code.c" "${plugin}/module/demangle.c" "${plugin}/module/elf.c" "${plugin}/module/ptx.c"
  "${plugin}/compile/headers/decode.c" "${plugin}/compile/cache/entry.c" "${plugin}/compile/cache/hash.c")
target_include_directories(test-compile PRIVATE "${plugin}")
target_link_libraries(test-compile PRIVATE cuseam-xxhash)
add_dependencies(test-compile cuseam-cli)
add_test(NAME compile COMMAND test-compile)

# With those that fetch_compilers.sh installs, and no other.
cuseam_add_suite(compilers fixture.c compilers.c)
add_dependencies(test-compilers cuseam-cli)
add_test(NAME compilers COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/isolated.sh" $<TARGET_FILE:test-compilers>)
set_tests_properties(compilers PROPERTIES ENVIRONMENT "CUSEAM_TEST_COMPILERS=${PROJECT_SOURCE_DIR}/.deps")
