/* Standard output. A JSON document is gathered and written whole, so that no failure can cut it short. */
#ifndef SEAM_CLI_OUTPUT_H
#define SEAM_CLI_OUTPUT_H

#include "base/text.h"

/* Start it as {0}. */
typedef struct output {
    seam_text text;
    int depth;
    bool has_item; /* whether the innermost object or array needs a comma */
} output;

#define PRINT(out, ...) seam_text_printf(&(out)->text, __VA_ARGS__)

/* Prints `label` and `text` with each of their lines indented, and ends the last. Empty text prints nothing.
 */
void print_indented(output *out, int indent, const char *label, const char *text);

/* Writes and forgets what was gathered. Fails with base's message. */
cuseam_status output_flush(output *out);

/* `key` is null for an item of an array and for the document itself. */
void json_open(output *out, const char *key, char bracket);
void json_close(output *out, char bracket);
/* Bytes that are not UTF-8 become U+FFFD. */
void json_text(output *out, const char *key, const char *text);
void json_number(output *out, const char *key, uint64_t number);
void json_bool(output *out, const char *key, bool value);

/* Short text by value, for use within one expression. */
typedef struct short_text {
    char text[40];
} short_text;

/* 12080 is "12.8", and 0 is empty. */
short_text format_sdk_version(uint32_t version);
short_text format_library_version(void);
/* In the largest binary unit that fits. */
short_text format_size(uint64_t bytes);

#endif
