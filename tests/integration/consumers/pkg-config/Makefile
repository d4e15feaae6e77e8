app: ../app.c
	$(CC) $(CFLAGS) -o $@ $< $$(pkg-config --cflags --libs cuseam) -Wl,-rpath,$$(pkg-config --variable=libdir cuseam)
