# Builds bin/test-NAME. It finds all that it needs relative to itself, so the build tree can be copied to
# a machine with a GPU. The caller registers it with add_test, once for each environment.
function(cuseam_add_suite name)
  add_executable(test-${name} ${ARGN})
  cuseam_configure_target(test-${name})
  target_link_libraries(test-${name} PRIVATE cuseam-test-support)
  if(CUSEAM_BUILD_PLUGIN_CUDA)
    add_dependencies(test-${name} cuseam-cuda cuseam-fakes)
  endif()
endfunction()

# Adds the test `name`, which runs the remaining arguments as a command with a fake driver's device selected.
# `settings` is for CUSEAM_FAKE (fakes/control.h). Without the CUDA plugin it adds nothing.
function(cuseam_add_test_on_fake name version settings)
  if(CUSEAM_BUILD_PLUGIN_CUDA)
    add_test(NAME ${name} COMMAND ${ARGN})
    set_tests_properties(${name} PROPERTIES ENVIRONMENT
      "CUSEAM_TEST_DEVICE=cuda;CUSEAM_DRIVER=$<TARGET_FILE:cuseam-fake-${version}>;CUSEAM_FAKE=${settings}")
  endif()
endfunction()

if(CMAKE_CROSSCOMPILING)
  include(support/cross/suites.cmake)
  return()
endif()

find_package(PkgConfig QUIET)
if(PkgConfig_FOUND)
  pkg_check_modules(criterion QUIET IMPORTED_TARGET criterion)
endif()
if(NOT criterion_FOUND)
  message(STATUS "cuseam: the tests are skipped, because Criterion was not found (./dev test installs it)")
  return()
endif()

# A folder includes only the folders before it.
foreach(folder fakes support conformance unit robustness integration abi bench)
  add_subdirectory(${folder})
endforeach()
