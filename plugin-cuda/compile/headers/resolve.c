#include "compile/headers/resolve.h"

#include "base/list.h"
#include "compile/headers/decode.h"

#include <time.h>

/* Far above real use: all of an SDK's headers are a few thousand, and tens of megabytes. */
enum { MAX_HEADERS = 65536, MAX_HEADER_BYTES = 1 << 30 };

/* The table is keyed by a hash of a kind and a name. */
typedef enum slot_kind { GIVEN_HEADER = 1, KNOWN_NAME, KNOWN_PATH, KNOWN_FILE } slot_kind;

typedef struct slot {
    digest key;
    bool used;
    size_t unit, item; /* the second indexes the given headers, or the dependencies */
} slot;

static slot *slot_for(const resolver *self, digest key) {
    size_t at;
    memcpy(&at, key.bytes, sizeof at);
    for (;; at++) {
        slot *candidate = &self->slots[at & (self->slot_count - 1)];
        if (!candidate->used || digest_equal(candidate->key, key)) return candidate;
    }
}

static slot recall_key(const resolver *self, digest key) {
    const slot *found = self->slots ? slot_for(self, key) : NULL;
    return found && found->used ? *found : (slot){.key = key, .unit = NO_UNIT};
}

static slot recall(const resolver *self, slot_kind kind, const char *name) {
    digest key = {{(unsigned char)kind}};
    digest_add_text(&key, name);
    return recall_key(self, key);
}

static cuseam_status remember(resolver *self, slot value) {
    if (self->slots_used >= self->slot_count / 2) {
        slot *old = self->slots;
        const size_t old_count = self->slot_count, count = old_count ? 2 * old_count : 64;
        slot *slots = calloc(count, sizeof *slots);
        if (!slots) return SEAM_NO_MEMORY("the table of headers");
        self->slots = slots;
        self->slot_count = count;
        for (size_t i = 0; i < old_count; i++)
            if (old[i].used) *slot_for(self, old[i].key) = old[i];
        free(old);
    }
    self->slots_used += !value.used;
    value.used = true;
    *slot_for(self, value.key) = value;
    return CUSEAM_OK;
}

/* Takes over `text`, and keeps it as long as the resolver. */
static cuseam_status own(resolver *self, char *text, const char **kept) {
    CUSEAM_TRY(seam_names_add(&self->strings, text));
    *kept = self->strings.items[self->strings.count - 1];
    return CUSEAM_OK;
}

void append_quoted(seam_text *out, const char *text) {
    seam_text_append(out, "\"", 1);
    for (; *text; text++) {
        if (*text == '\\') seam_text_append(out, "\\", 1);
        seam_text_append(out, (unsigned char)*text < ' ' || *text == '"' ? "?" : text, 1);
    }
    seam_text_append(out, "\"", 1);
}

static cuseam_status add_unit(resolver *self, unit value, size_t *index) {
    if (self->unit_count > MAX_HEADERS || self->bytes_read > MAX_HEADER_BYTES)
        return SEAM_FAIL(CUSEAM_ERROR_LIMIT, "%s reaches more than %d headers or %d bytes of them",
                         self->units[0]->name, MAX_HEADERS, MAX_HEADER_BYTES);
    unit **units = seam_list_grow(self->units, self->unit_count, sizeof(unit *));
    if (units) self->units = units;
    unit *made = units ? malloc(sizeof *made) : NULL;
    if (!made) return SEAM_NO_MEMORY(value.name);
    *made = value;
    *index = self->unit_count++;
    units[*index] = made;
    return CUSEAM_OK;
}

/* A header that is named may never be included, so its defect counts only if the compiler gets to it. */
static cuseam_status defer_failure(unit *header) {
    header->text.size = 0;
    seam_text_printf(&header->text, "#error ");
    append_quoted(&header->text, seam_message());
    seam_text_append(&header->text, "\n", 1);
    return header->text.failed ? SEAM_NO_MEMORY(header->name) : CUSEAM_OK;
}

static cuseam_status decode_header(unit *header, const char *bytes, size_t size) {
    const cuseam_status status = decode_source(header->name, bytes, size, &header->text);
    return status == CUSEAM_ERROR_COMPILE ? defer_failure(header) : status;
}

static cuseam_status read_header(resolver *self, unit *header, seam_file_type type) {
    char *bytes = NULL;
    size_t size = 0;
    /* Reading a pipe or a device could wait for ever. */
    cuseam_status status =
        type == SEAM_FILE_OTHER
            ? SEAM_FAIL(CUSEAM_ERROR_COMPILE,
                        "%s is a pipe, a socket or a device; only a regular file can be included",
                        header->name)
            : seam_file_read(header->name, CUSEAM_MAX_SOURCE_SIZE, &bytes, &size);
    if (status == CUSEAM_ERROR_OUT_OF_MEMORY) return status;
    header->unreadable = status != CUSEAM_OK;
    if (header->unreadable) return defer_failure(header);
    self->bytes_read += size;
    header->contents = digest_of(bytes, size);
    if (header->from_sdk && rtc_treats_as_empty(self->chosen->version, header->name)) size = 0;
    status = decode_header(header, bytes, size);
    free(bytes);
    header->searches_next = strstr(seam_text_get(&header->text), "include_next") != NULL;
    return status;
}

/* A file is one unit for each folder that links to it, since each link finds the headers beside it. With
   `by_position` it is also one for each place on the search path, from which #include_next goes on. */
static cuseam_status load_unit(resolver *self, unit header, const seam_file_info *file, bool by_position,
                               size_t *index) {
    const seam_file_info folder = seam_file_query(header.folder);
    const uint64_t place[] = {folder.volume, folder.index, header.file_id,
                              by_position ? header.next_folder + 1 : 0};
    digest key = {{KNOWN_FILE}};
    digest_add(&key, place, sizeof place);
    digest_add_text(&key, seam_path_name(header.name));
    slot known = recall_key(self, key);
    if (!known.used) {
        CUSEAM_TRY(add_unit(self, header, &known.unit));
        CUSEAM_TRY(read_header(self, self->units[known.unit], file->type));
        CUSEAM_TRY(remember(self, known));
    }
    *index = known.unit;
    return CUSEAM_OK;
}

/* The user's headers are always compared by contents. An SDK's are many and large, so their stamps stand in,
   unless the file is so new that another write could still get the same time. */
static uint64_t trusted_stamp(const seam_file_info *info, bool from_sdk) {
    const uint64_t coarsest_tick_s = 2;
    return from_sdk && info->changed_ns / 1000000000 + coarsest_tick_s < (uint64_t)time(NULL)
               ? file_stamp(info)
               : 0;
}

static cuseam_status note_path(resolver *self, const char *path, slot *known) {
    dependency *list = seam_list_grow(self->dependencies, self->dependency_count, sizeof *list);
    if (!list) return SEAM_NO_MEMORY("the list of headers");
    self->dependencies = list;
    dependency noted = {.kind = counts_as_header(seam_file_query(path).type) ? DEPENDS_ON_PRESENCE
                                                                             : DEPENDS_ON_ABSENCE};
    CUSEAM_TRY(own(self, seam_format("%s", path), &noted.path));
    known->item = self->dependency_count++;
    list[known->item] = noted;
    CUSEAM_TRY(remember(self, *known));
    known->used = true;
    return CUSEAM_OK;
}

static bool suits_position(const unit *loaded, const unit *wanted) {
    return !loaded->searches_next || loaded->next_folder == wanted->next_folder;
}

/* `header` has the fields that depend on where it is found. */
static cuseam_status load_path(resolver *self, unit header, slot *known) {
    dependency *noted = &self->dependencies[known->item];
    /* Stamped before it is read, so that an edit in between shows. */
    const seam_file_info info = seam_file_query(noted->path);
    const size_t next_unit = self->unit_count;
    header.name = noted->path;
    header.file_id = file_stamp(&info);
    CUSEAM_TRY(own(self, seam_path_folder(header.name), &header.folder));
    if (noted->kind == DEPENDS_ON_PRESENCE) {
        CUSEAM_TRY(load_unit(self, header, &info, false, &known->unit));
        noted->kind = self->units[known->unit]->unreadable ? DEPENDS_ON_NO_ACCESS : DEPENDS_ON_CONTENTS;
        noted->contents = self->units[known->unit]->contents;
        noted->stamp = trusted_stamp(&info, header.from_sdk && known->unit == next_unit);
        CUSEAM_TRY(remember(self, *known));
    }
    if (suits_position(self->units[known->unit], &header)) return CUSEAM_OK;
    CUSEAM_TRY(load_unit(self, header, &info, true, &known->unit));
    if (!digest_equal(self->units[known->unit]->contents, noted->contents)) self->saw_an_edit = true;
    return CUSEAM_OK;
}

static cuseam_status try_path(resolver *self, const header_query *query, const char *path, unit header,
                              size_t *index) {
    slot known = recall(self, KNOWN_PATH, path);
    if (!known.used) CUSEAM_TRY(note_path(self, path, &known));
    if (self->dependencies[known.item].kind == DEPENDS_ON_ABSENCE) return CUSEAM_OK;
    if (!query->only_asks && (known.unit == NO_UNIT || !suits_position(self->units[known.unit], &header)))
        CUSEAM_TRY(load_path(self, header, &known));
    *index = query->only_asks ? 0 : known.unit;
    return CUSEAM_OK;
}

static cuseam_status try_folder(resolver *self, const header_query *query, const char *folder, unit header,
                                size_t *index) {
    char *path =
        strcmp(folder, ".") == 0 ? seam_format("%s", query->name) : seam_format("%s/%s", folder, query->name);
    const cuseam_status status = path ? try_path(self, query, path, header, index) : SEAM_NO_MEMORY("a path");
    free(path);
    return status;
}

/* Drops "." and "folder/.." from the name of a header in memory, which has no file system to do it. */
static char *tidy_name(const char *prefix, size_t prefix_length, const char *name) {
    char *joined = seam_format("%.*s%s", (int)prefix_length, prefix, name), *end = joined;
    size_t depth = 0;
    for (const char *part = joined; part && *part;) {
        size_t length = strcspn(part, "/");
        length += part[length] == '/';
        const bool up = strncmp(part, "../", 3) == 0;
        if (up && depth > 0) {
            for (end--, depth--; end > joined && end[-1] != '/';) end--;
        } else if (strncmp(part, "./", 2) != 0) {
            memmove(end, part, length);
            end += length;
            depth += !up;
        }
        part += length;
    }
    if (end) *end = '\0';
    return joined;
}

static cuseam_status recall_given(const resolver *self, const char *beside, const char *name, slot *known) {
    char *tidy = tidy_name(beside, (size_t)(seam_path_name(beside) - beside), name);
    if (!tidy) return SEAM_NO_MEMORY("a header's name");
    *known = recall(self, GIVEN_HEADER, tidy);
    free(tidy);
    return CUSEAM_OK;
}

static cuseam_status try_given(resolver *self, const header_query *query, size_t *index) {
    slot known = {0};
    if (query->quoted && query->from->in_memory)
        CUSEAM_TRY(recall_given(self, query->from->name, query->name, &known));
    if (!known.used) CUSEAM_TRY(recall_given(self, "", query->name, &known));
    if (known.used && known.unit == NO_UNIT) {
        const cuseam_header *given = &self->request->source->headers[known.item];
        const unit header = {.name = given->name, .folder = self->units[0]->folder, .in_memory = true};
        CUSEAM_TRY(add_unit(self, header, &known.unit));
        CUSEAM_TRY(decode_header(self->units[known.unit], given->text, (size_t)given->text_size));
        CUSEAM_TRY(remember(self, known));
    }
    *index = known.unit;
    return CUSEAM_OK;
}

static const builtin_header *find_builtin(const char *name) {
    static const builtin_header *const lists[] = {RTC_BUILTIN_HEADERS};
    for (size_t i = 0; i < SEAM_LENGTH(lists); i++)
        for (const builtin_header *builtin = lists[i]; builtin->name; builtin++)
            if (strcmp(builtin->name, name) == 0) return builtin;
    return NULL;
}

static cuseam_status load_builtin(resolver *self, const builtin_header *builtin, unit header, size_t *index) {
    slot known = recall(self, KNOWN_NAME, builtin->name);
    if (!known.used) {
        header.name = builtin->name;
        header.builtin = builtin;
        CUSEAM_TRY(add_unit(self, header, &known.unit));
        CUSEAM_TRY(decode_header(self->units[known.unit], builtin->text, strlen(builtin->text)));
        CUSEAM_TRY(remember(self, known));
    }
    *index = known.unit;
    return CUSEAM_OK;
}

/* In a folder that is listed twice, a wrapper would find itself again. */
static bool is_listed_before(const seam_names *folders, size_t index) {
    const seam_file_info folder = seam_file_query(folders->items[index]);
    for (size_t i = 0; i < index; i++)
        if (is_same_file(seam_file_query(folders->items[i]), folder)) return true;
    return false;
}

/* `first` is the position of the list's first folder on the whole search path. */
static cuseam_status try_folders(resolver *self, const header_query *query, const seam_names *folders,
                                 size_t first, size_t *index) {
    for (size_t i = 0; *index == NO_UNIT && i < folders->count; i++) {
        if (query->next && (first + i < query->from->next_folder || is_listed_before(folders, i))) continue;
        const unit header = {.next_folder = first + i + 1,
                             .from_sdk = folders != &self->request->include_dirs};
        CUSEAM_TRY(try_folder(self, query, folders->items[i], header, index));
    }
    return CUSEAM_OK;
}

/* The built-in headers come before the SDK's folders, since one of those may be /usr/include. */
static cuseam_status try_search_path(resolver *self, const header_query *query, size_t *index) {
    const seam_names *user = &self->request->include_dirs, *sdk = &self->chosen->include_dirs;
    CUSEAM_TRY(try_folders(self, query, user, 0, index));
    if (*index != NO_UNIT) return CUSEAM_OK;
    const builtin_header *builtin = find_builtin(query->name);
    if (builtin && (!query->next || query->from->next_folder <= user->count)) {
        if (!query->only_asks)
            return load_builtin(self, builtin, (unit){.next_folder = user->count + 1, .from_sdk = true},
                                index);
        if (builtin->kind == BUILTIN_USABLE) *index = 0;
        return CUSEAM_OK;
    }
    CUSEAM_TRY(try_folders(self, query, sdk, user->count + 1, index));
    if (*index != NO_UNIT) return CUSEAM_OK;
    CUSEAM_TRY(bundled_headers_unpack(&self->bundled, self->chosen, self->request->cache_folder));
    return try_folders(self, query, &self->bundled.folders, user->count + 1 + sdk->count, index);
}

cuseam_status resolver_find(resolver *self, const header_query *query, size_t *index) {
    const unit *from = query->from;
    *index = NO_UNIT;
    if (!query->next) CUSEAM_TRY(try_given(self, query, index));
    if (*index != NO_UNIT) return CUSEAM_OK;
    if (seam_path_is_absolute(query->name)) return try_path(self, query, query->name, (unit){0}, index);
    if (query->quoted && !query->next && from->folder)
        CUSEAM_TRY(try_folder(self, query, from->folder, (unit){.from_sdk = from->from_sdk}, index));
    return try_search_path(self, query, index);
}

bool resolver_has_read(const resolver *self, const char *name_end) {
    for (size_t i = 0; i < self->unit_count; i++)
        if (seam_ends_with(self->units[i]->name, name_end)) return true;
    return false;
}

cuseam_status resolver_init(resolver *self, const compile_request *request, const compiler *chosen) {
    const cuseam_source *source = request->source;
    *self = (resolver){.request = request, .chosen = chosen};
    unit first = {.name = source->name};
    size_t index;
    if (source->path) CUSEAM_TRY(own(self, seam_path_folder(source->path), &first.folder));
    CUSEAM_TRY(add_unit(self, first, &index));
    seam_text *text = &self->units[index]->text;
    CUSEAM_TRY(decode_source(source->name, request->text, request->text_size, text));
    if (text->data[strspn(text->data, " \t\n\f\v")] == '\0')
        return SEAM_FAIL(CUSEAM_ERROR_COMPILE, "%s is empty%s", source->name,
                         source->text ? " (UTF-16 text in memory needs text_size)" : "");
    for (size_t i = 0; i < source->header_count; i++) {
        slot known;
        CUSEAM_TRY(recall_given(self, "", source->headers[i].name, &known));
        if (known.used)
            return SEAM_FAIL(CUSEAM_ERROR_INVALID_ARGUMENT, "two headers in memory are named \"%s\"",
                             source->headers[i].name);
        known.item = i;
        CUSEAM_TRY(remember(self, known));
    }
    return CUSEAM_OK;
}

void resolver_free(resolver *self) {
    for (size_t i = 0; i < self->unit_count; i++) {
        free(self->units[i]->text.data);
        free(self->units[i]);
    }
    free(self->units);
    free(self->dependencies);
    free(self->slots);
    seam_names_free(&self->strings);
    bundled_headers_free(&self->bundled);
}
