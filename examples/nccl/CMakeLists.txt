include(../example.cmake)
cuseam_add_library_example(nccl nccl.h)
