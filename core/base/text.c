#include "base/text.h"

#include <stdarg.h>

/* Returns where `more` bytes and a zero byte can be written. */
static char *reserve(seam_text *text, size_t more) {
    if (more > SIZE_MAX / 4 - text->size) text->failed = true;
    if (text->failed) return NULL;
    if (text->size + more >= text->capacity) {
        const size_t needed = text->size + more + 1;
        const size_t capacity = needed > 2 * text->capacity ? needed : 2 * text->capacity;
        char *data = realloc(text->data, capacity);
        if (!data) {
            text->failed = true;
            return NULL;
        }
        text->data = data;
        text->capacity = capacity;
    }
    return text->data + text->size;
}

void seam_text_append(seam_text *text, const void *bytes, size_t size) {
    char *end = reserve(text, size);
    if (!end) return;
    if (size) memcpy(end, bytes, size);
    end[size] = '\0';
    text->size += size;
}

static void append_formatted(seam_text *text, const char *format, va_list arguments) {
    va_list measured;
    va_copy(measured, arguments);
    const int length = vsnprintf(NULL, 0, format, measured);
    va_end(measured);
    if (length < 0) text->failed = true;
    char *end = reserve(text, (size_t)length);
    if (!end) return;
    (void)vsnprintf(end, (size_t)length + 1, format, arguments);
    text->size += (size_t)length;
}

void seam_text_printf(seam_text *text, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    append_formatted(text, format, arguments);
    va_end(arguments);
}

const char *seam_text_get(const seam_text *text) {
    return text->data ? text->data : "";
}

char *seam_format(const char *format, ...) {
    seam_text text = {0};
    va_list arguments;
    va_start(arguments, format);
    append_formatted(&text, format, arguments);
    va_end(arguments);
    return text.data;
}

bool seam_starts_with(const char *text, const char *prefix) {
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

bool seam_ends_with(const char *text, const char *suffix) {
    const size_t length = strlen(text), tail = strlen(suffix);
    return length >= tail && strcmp(text + length - tail, suffix) == 0;
}
