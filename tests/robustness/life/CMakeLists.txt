# The life of a process: forks, exits, unloading the core, a lost device, and the documented limits.
if(WIN32)
  return()
endif()

# Whole programs, for what a test's own process cannot do: end, and unload the core.
add_executable(life-exit programs/exit.c)
cuseam_configure_target(life-exit)
target_link_libraries(life-exit PRIVATE cuseam-test-workload)

cuseam_add_suite(life fork.c limits.c lost_device.c one_of_each.c own_threads.c program_end.c
  second_plugin.c)
target_link_libraries(test-life PRIVATE cuseam-test-workload)
target_sources(life-exit PRIVATE one_of_each.c)
add_dependencies(test-life life-exit)

if(BUILD_SHARED_LIBS)
  add_executable(life-reload programs/reload.c)
  cuseam_configure_target(life-reload)
  target_include_directories(life-reload PRIVATE ../.. "${PROJECT_SOURCE_DIR}/include-public")
  target_link_libraries(life-reload PRIVATE ${CMAKE_DL_LIBS})
  add_dependencies(test-life life-reload)
endif()

add_test(NAME life-host COMMAND test-life --jobs 2)
cuseam_add_test_on_fake(life-fake 13.0 defer test-life --jobs 2)
