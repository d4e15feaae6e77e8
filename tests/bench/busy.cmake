cuseam_add_benchmark(busy busy.c)
