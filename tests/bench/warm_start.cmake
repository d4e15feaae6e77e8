cuseam_add_benchmark(warm-start warm_start.c)
configure_file(warm_start.py "${PROJECT_BINARY_DIR}/share/bench/warm_start.py" COPYONLY)
