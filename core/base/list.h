/* Growing arrays, and lists of strings that they own. */
#ifndef SEAM_LIST_H
#define SEAM_LIST_H

#include "base/os/file.h"
#include "base/text.h"

/* Gives the array with room for one more item, or null with the array untouched. The capacity is implied:
   it is the next power of two. */
static inline void *seam_list_grow(void *items, size_t count, size_t item_size) {
    return (count & (count - 1)) ? items : realloc(items, (count ? 2 * count : 1) * item_size);
}

/* Takes over `text`, which is null if making it ran out of memory. Start the list as {0}. */
static inline cuseam_status seam_names_add(seam_names *names, char *text) {
    char **items = text ? seam_list_grow(names->items, names->count, sizeof *items) : NULL;
    if (!items) {
        free(text);
        return SEAM_NO_MEMORY("a list of names");
    }
    names->items = items;
    items[names->count++] = text;
    return CUSEAM_OK;
}

/* Gives the text's bytes for free(), or null if it ran out of memory. */
static inline char *seam_text_finish(seam_text *text) {
    if (!text->failed) return text->data;
    free(text->data);
    return NULL;
}

static inline const char *seam_names_find(const seam_names *names, const char *text) {
    for (size_t i = 0; i < names->count; i++)
        if (strcmp(names->items[i], text) == 0) return names->items[i];
    return NULL;
}

/* Gives the list's own copy of `text`, adding one if need be. */
static inline cuseam_status seam_names_keep(seam_names *names, const char *text, const char **kept) {
    if (!seam_names_find(names, text)) CUSEAM_TRY(seam_names_add(names, seam_format("%s", text)));
    if (kept) *kept = seam_names_find(names, text);
    return CUSEAM_OK;
}

/* The path without its last part, for free(): "." if it has one part. Null when out of memory. */
static inline char *seam_path_folder(const char *path) {
    const int length = (int)(seam_path_name(path) - path);
    return length ? seam_format("%.*s", length > 1 ? length - 1 : 1, path) : seam_format(".");
}

#endif
