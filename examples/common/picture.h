/* Saving a picture, for the examples. */
#ifndef EXAMPLE_PICTURE_H
#define EXAMPLE_PICTURE_H

#include <stdbool.h>

/* Saves rows of R, G, B, A bytes as a PNG and prints where. Returns false, after printing why, if that
   failed. Built without stb_image_write, it prints that it saves nothing and returns true. */
bool example_save_png(const char *path, const void *rgba, int width, int height);

#endif
