include(../example.cmake)
cuseam_add_example(reduction main.c)
