/* Text of any length. */
#ifndef SEAM_TEXT_H
#define SEAM_TEXT_H

#include "base/message.h"

/* Start it as {0}, and free(text.data) at the end. Once memory runs out, appends do nothing and `failed`
   is set, so one check after the last append is enough. */
typedef struct seam_text {
    char *data; /* null, or followed by a zero byte */
    size_t size, capacity;
    bool failed;
} seam_text;

void seam_text_append(seam_text *text, const void *bytes, size_t size);
void seam_text_printf(seam_text *text, const char *format, ...) SEAM_PRINTF(2, 3);
/* Never null. */
const char *seam_text_get(const seam_text *text);

/* Returns a new string for free(), or null when out of memory. */
char *seam_format(const char *format, ...) SEAM_PRINTF(1, 2);

bool seam_starts_with(const char *text, const char *prefix);
bool seam_ends_with(const char *text, const char *suffix);

#endif
