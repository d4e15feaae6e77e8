cuseam_add_benchmark(compile compile.c)
