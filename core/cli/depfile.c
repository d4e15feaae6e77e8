#include "depfile.h"

#include "base/os/platform.h"

static cuseam_status put_path(seam_text *text, const char *path, bool is_target) {
    if (strpbrk(path, "\r\n"))
        return SEAM_FAIL(CUSEAM_ERROR_INVALID_ARGUMENT,
                         "a dependency file cannot name %s, which has a line break; rename it", path);
    size_t backslashes = 0;
    for (const char *at = path; *at; at++) {
        const bool is_special = strchr(SEAM_WINDOWS ? " \t#" : " \t#:", *at) || (is_target && *at == '%');
        /* Backslashes are themselves, unless such a character follows. */
        for (size_t i = 0; is_special && i <= backslashes; i++) seam_text_append(text, "\\", 1);
        backslashes = *at == '\\' ? backslashes + 1 : 0;
        /* Make looks for these two before it expands a line, and for a semicolon again after. */
        if (*at == ';' || *at == '=')
            seam_text_printf(text, *at == ';' ? "$(strip \\%c)" : "$(strip %c)", *at);
        else
            seam_text_append(text, *at == '$' ? "$$" : at, *at == '$' ? 2 : 1);
    }
    return CUSEAM_OK;
}

cuseam_status depfile_format(const char *output, const seam_names *files, seam_text *text) {
    CUSEAM_TRY(put_path(text, output, true));
    seam_text_printf(text, ":");
    for (size_t i = 0; i < files->count; i++) {
        seam_text_printf(text, " \\\n  ");
        CUSEAM_TRY(put_path(text, files->items[i], false));
    }
    seam_text_printf(text, "\n");
    for (size_t i = 1; i < files->count; i++) {
        seam_text_printf(text, "\n");
        CUSEAM_TRY(put_path(text, files->items[i], true));
        seam_text_printf(text, ":\n");
    }
    return text->failed ? SEAM_NO_MEMORY("the dependency file") : CUSEAM_OK;
}
