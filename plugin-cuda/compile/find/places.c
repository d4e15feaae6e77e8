#include "compile/find/places.h"

#include "base/list.h"
#include "base/os/library.h"
#include "base/os/process.h"

static bool matches(const char *name, const char *part, size_t part_length) {
    const size_t head = strcspn(part, "*"), tail = part_length - head - 1, length = strlen(name);
    return length >= head + tail && memcmp(name, part, head) == 0 &&
           memcmp(name + length - tail, part + head + 1, tail) == 0;
}

/* `root` is literal, and `rest` is empty or begins with a slash. It recurses once for each * in `rest`. */
/* NOLINTNEXTLINE(misc-no-recursion) */
static cuseam_status expand_below(const char *root, const char *rest, seam_names *folders) {
    const char *part = strchr(rest, '*');
    if (!part) return seam_names_add(folders, seam_format("%s%s", root, rest));
    while (part[-1] != '/') part--;
    const size_t part_length = strcspn(part, "/");
    char *parent = seam_format("%s%.*s", root, (int)(part - rest), rest);
    if (!parent) return SEAM_NO_MEMORY("a path");
    seam_names names;
    cuseam_status status = seam_folder_list(parent, &names);
    for (size_t i = names.count; status == CUSEAM_OK && i-- > 0;) {
        if (!matches(names.items[i], part, part_length)) continue;
        char *next = seam_format("%s%s", parent, names.items[i]);
        status = next ? expand_below(next, part + part_length, folders) : SEAM_NO_MEMORY("a path");
        free(next);
    }
    seam_names_free(&names);
    free(parent);
    return is_transient_failure(status) ? status : CUSEAM_OK;
}

/* Relative entries are left out: nothing is loaded from the working directory. */
static cuseam_status expand_list(char *list, const char *rest, seam_names *folders) {
    while (list) {
        char *end = strchr(list, SEAM_PATH_LIST_SEPARATOR);
        if (end) *end++ = '\0';
        if (seam_path_is_absolute(list)) CUSEAM_TRY(expand_below(list, rest, folders));
        list = end;
    }
    return CUSEAM_OK;
}

static cuseam_status expand_beside(cuseam_status (*find)(char **), char **folder, const char *rest,
                                   seam_names *folders) {
    if (!*folder) {
        char *file = NULL;
        const cuseam_status status = find(&file);
        if (status != CUSEAM_OK) return status == CUSEAM_ERROR_OUT_OF_MEMORY ? status : CUSEAM_OK;
        *folder = seam_path_folder(file);
        free(file);
    }
    return *folder ? expand_below(*folder, rest, folders) : SEAM_NO_MEMORY("a path");
}

cuseam_status places_expand(const char *pattern, own_folders *own, seam_names *folders) {
    if (pattern[0] != '$') return expand_below("", pattern, folders);
    const char *rest = pattern + strcspn(pattern, "/");
    char variable[32];
    (void)snprintf(variable, sizeof variable, "%.*s", (int)(rest - pattern - 1), pattern + 1);
    if (strcmp(variable, "PROGRAM") == 0)
        return expand_beside(seam_program_path, &own->program, rest, folders);
    if (strcmp(variable, "PLUGIN") == 0) return expand_beside(seam_own_path, &own->plugin, rest, folders);
    char *value;
    CUSEAM_TRY(seam_environment(variable, &value));
    const cuseam_status status = expand_list(value, rest, folders);
    free(value);
    return status;
}
