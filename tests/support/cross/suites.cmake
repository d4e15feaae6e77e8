# The tests of a cross build, on a stand-in for Criterion. ctest runs them with CMAKE_CROSSCOMPILING_EMULATOR.
if(WIN32)
  set(os win32)
else()
  set(os posix)
endif()
add_library(cuseam-test-runner STATIC support/cross/runner.c support/cross/runner_${os}.c)
cuseam_configure_target(cuseam-test-runner)
target_include_directories(cuseam-test-runner PUBLIC support/cross)
add_library(PkgConfig::criterion ALIAS cuseam-test-runner)

foreach(folder fakes support conformance abi)
  add_subdirectory(${folder})
endforeach()

# The runner must tell a pass from each way to fail.
add_executable(test-runner support/cross/outcomes.c)
cuseam_configure_target(test-runner)
target_link_libraries(test-runner PRIVATE cuseam-test-runner)
add_test(NAME runner COMMAND test-runner)
set_tests_properties(runner PROPERTIES PASS_REGULAR_EXPRESSION "1 passed, 5 failed, 1 skipped")

if(WIN32)
  add_subdirectory(unit/windows)
endif()
