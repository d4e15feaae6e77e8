/* The SDK headers that NVRTC carries inside itself from 13.3 on. They stand in for any that are not
 * installed. */
#ifndef COMPILE_BUNDLED_H
#define COMPILE_BUNDLED_H

#include "compile/find/compiler.h"

/* Start it as {0}. */
typedef struct bundled_headers {
    seam_names folders; /* to search */
    char *scratch;      /* the folder that holds them for this compile alone, or null */
} bundled_headers;

/* Fills `folders`, unless that is done or the compiler needs none. The files go below `cache_folder`, where
   later compiles find them. If that is null or cannot be written, they go into a scratch folder. */
cuseam_status bundled_headers_unpack(bundled_headers *self, const compiler *chosen, const char *cache_folder);

/* Removes the scratch folder with its files, if there is one. */
void bundled_headers_remove_scratch(const bundled_headers *self, const compiler *chosen);

void bundled_headers_free(bundled_headers *self);

#endif
