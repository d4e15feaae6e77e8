#include "picture.h"

#include <stdio.h>

#ifdef EXAMPLE_HAS_STB
#define STB_IMAGE_WRITE_IMPLEMENTATION
#include <stb_image_write.h>

static void write_bytes(void *file, void *bytes, int size) {
    (void)fwrite(bytes, 1, (size_t)size, file);
}

/* stbi_write_png would not notice a full disk. */
bool example_save_png(const char *path, const void *rgba, int width, int height) {
    FILE *file = fopen(path, "wb");
    stbi_write_force_png_filter = 1; /* trying all five on each row is slow and gains little */
    bool saved =
        file && stbi_write_png_to_func(write_bytes, file, width, height, 4, rgba, 0) && !ferror(file);
    if (file && fclose(file) != 0) saved = false;
    if (saved)
        printf("saved %s\n", path);
    else
        perror(path);
    return saved;
}
#else
bool example_save_png(const char *path, const void *rgba, int width, int height) {
    (void)rgba;
    printf("%s (%dx%d) is not saved: install stb_image_write.h (Debian: libstb-dev) and build again\n", path,
           width, height);
    return true;
}
#endif
