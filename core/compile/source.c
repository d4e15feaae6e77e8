/* The checks of a cuseam_source. */
#include "compile/binary.h"

static cuseam_status check_length(const void *items, size_t count, const char *field) {
    if (count > CUSEAM_MAX_SOURCE_LIST)
        return SEAM_FAIL(CUSEAM_ERROR_LIMIT, "cuseam_source.%s has %zu entries, but the limit is %d", field,
                         count, CUSEAM_MAX_SOURCE_LIST);
    if (count && !items) return SEAM_INVALID("cuseam_source.%s is null, but its count is %zu", field, count);
    return CUSEAM_OK;
}

static cuseam_status check_strings(const char *const *items, size_t count, const char *field) {
    CUSEAM_TRY(check_length(items, count, field));
    for (size_t i = 0; i < count; i++)
        if (!items[i] || !*items[i]) return SEAM_INVALID("cuseam_source.%s[%zu] is null or empty", field, i);
    return CUSEAM_OK;
}

static cuseam_status measure(const char *name, const char *text, uint64_t *size) {
    if (*size == 0) *size = strnlen(text, CUSEAM_MAX_SOURCE_SIZE + 1);
    if (*size <= CUSEAM_MAX_SOURCE_SIZE) return CUSEAM_OK;
    return SEAM_FAIL(CUSEAM_ERROR_LIMIT, "%s is larger than the limit of %d bytes", name,
                     CUSEAM_MAX_SOURCE_SIZE);
}

static cuseam_status read_headers(cuseam_source *source) {
    const cuseam_header *theirs = source->headers;
    source->headers = NULL;
    if (source->header_count == 0) return CUSEAM_OK;
    cuseam_header *headers = calloc(source->header_count, sizeof *headers);
    if (!headers) return SEAM_NO_MEMORY("a source's headers");

    cuseam_status status = CUSEAM_OK;
    for (size_t i = 0; i < source->header_count && status == CUSEAM_OK; i++) {
        headers[i] = theirs[i];
        if (headers[i].name && *headers[i].name && headers[i].text)
            status = measure(headers[i].name, headers[i].text, &headers[i].text_size);
        else
            status = SEAM_INVALID("cuseam_source.headers[%zu] needs a name and a text", i);
    }
    if (status == CUSEAM_OK)
        source->headers = headers;
    else
        free(headers);
    return status;
}

cuseam_status seam_source_read(const cuseam_source *theirs, cuseam_source *ours) {
    CUSEAM_TRY(SEAM_STRUCT_READ(cuseam_source, text, ours, theirs));
    CUSEAM_TRY(seam_check_flags(ours->reserved, 0, "cuseam_source.reserved"));
    CUSEAM_TRY(seam_check_flags(ours->reserved2, 0, "cuseam_source.reserved2"));
    CUSEAM_TRY(seam_check_flags(ours->flags, CUSEAM_SOURCE_ARCH_SPECIFIC | CUSEAM_SOURCE_OBJECT,
                                "cuseam_source.flags"));
    if (!ours->text == !ours->path)
        return SEAM_INVALID("a cuseam_source needs either `text` or `path`, but has %s",
                            ours->text ? "both" : "neither");
    if (ours->path && !*ours->path) return SEAM_INVALID("cuseam_source.path is empty");
    const bool is_object = ours->flags & CUSEAM_SOURCE_OBJECT;
    if (!ours->name || !*ours->name)
        ours->name = ours->path ? ours->path : is_object ? "object" : "source.cu";
    if (is_object && (ours->header_count || ours->include_dir_count || ours->define_count ||
                      ours->option_count || ours->name_expression_count))
        return SEAM_INVALID(
            "%s is an object, which is not compiled, so it takes no headers, folders, defines, "
            "options or name expressions",
            ours->name);
    if (ours->text) CUSEAM_TRY(measure(ours->name, ours->text, &ours->text_size));
    CUSEAM_TRY(check_strings(ours->include_dirs, ours->include_dir_count, "include_dirs"));
    CUSEAM_TRY(check_strings(ours->defines, ours->define_count, "defines"));
    CUSEAM_TRY(check_strings(ours->options, ours->option_count, "options"));
    CUSEAM_TRY(check_strings(ours->name_expressions, ours->name_expression_count, "name_expressions"));
    CUSEAM_TRY(check_length(ours->headers, ours->header_count, "headers"));
    return read_headers(ours);
}
