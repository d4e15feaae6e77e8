include(../example.cmake)
cuseam_add_library_example(cublas cublas_v2.h)
