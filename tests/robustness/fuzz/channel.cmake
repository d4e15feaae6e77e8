cuseam_add_fuzzer(channel SOURCES core/sharing/wire.c)
