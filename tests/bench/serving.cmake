cuseam_add_benchmark(serving serving.c)
