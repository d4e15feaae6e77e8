add_executable(two-processes main.c)
cuseam_configure_target(two-processes)
target_link_libraries(two-processes PRIVATE cuseam-example-common)
