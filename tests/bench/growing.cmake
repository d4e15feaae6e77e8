cuseam_add_benchmark(growing growing.c)
