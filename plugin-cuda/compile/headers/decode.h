/* Source files as editors save them. */
#ifndef COMPILE_DECODE_H
#define COMPILE_DECODE_H

#include "base/text.h"

/* Fills an empty `text` with UTF-8 that has no zero byte, and whose lines all end in '\n'. What is not
   text gives CUSEAM_ERROR_COMPILE. The caller frees `text` in either case. */
cuseam_status decode_source(const char *name, const void *bytes, size_t size, seam_text *text);

#endif
