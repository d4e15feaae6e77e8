/* Decoding a source, scanning it for includes, and guessing what its macros name. */
#include "compile/headers/decode.h"
#include "compile/headers/macros.h"
#include "compile/headers/scan.h"

#include <assert.h>

static void scan(const seam_text *decoded) {
    /* A copy of the exact size, so that a read past the end is caught. */
    char *text = strdup(decoded->data);
    assert(text);
    scanner in = {.at = text};
    const char *done = text;
    macro_table macros = {0};
    seam_names guesses = {0};
    for (mention found; scan_next(&in, &found); done = found.end) {
        assert(done <= found.begin && found.begin <= found.end && found.end <= text + decoded->size);
        if (found.kind == MENTION_DEFINITION) macros_add(&macros, found.name, found.name_length);
        if (found.kind != MENTION_INCLUDE && found.kind != MENTION_DIRECT_TEST) continue;
        assert(found.begin <= found.name && found.name + found.name_length <= found.end);
        if (!found.opening) macros_guess(&macros, found.name, found.name_length, &guesses);
    }
    free(macros.items);
    seam_names_free(&guesses);
    seam_text outline = {0};
    scan_outline(text, &outline);
    assert(outline.size <= decoded->size);
    free(outline.data);
    free(text);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    seam_text text = {0}, again = {0};
    if (decode_source("fuzz.cu", data, size, &text) == CUSEAM_OK) {
        assert(strlen(text.data) == text.size && !strchr(text.data, '\r'));
        assert(text.size == 0 || text.data[text.size - 1] == '\n');
        const cuseam_status status = decode_source("again.cu", text.data, text.size, &again);
        assert(status == CUSEAM_OK && strcmp(again.data, text.data) == 0);
        scan(&text);
    }
    free(again.data);
    free(text.data);
    return 0;
}
