#include "compile/headers/resolve.h"

#include "base/list.h"
#include "compile/headers/decode.h"

#include <inttypes.h>
#include <time.h>

/* Far above real use: all of an SDK's headers are a few thousand, and tens of megabytes. */
enum { MAX_HEADERS = 65536, MAX_HEADER_BYTES = 1 << 30 };

/* The table is keyed by a hash of a kind and a name. */
typedef enum slot_kind { GIVEN_HEADER = 1, KNOWN_NAME, KNOWN_PATH, KNOWN_FILE, KNOWN_ONCE } slot_kind;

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

static slot recall(const resolver *self, slot_kind kind, const char *name) {
    digest key = {{(unsigned char)kind}};
    digest_add_text(&key, name);
    const slot *found = self->slots ? slot_for(self, key) : NULL;
    return found && found->used ? *found : (slot){.key = key, .unit = NO_UNIT};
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

static cuseam_status read_header(resolver *self, unit *header) {
    char *bytes;
    size_t size;
    cuseam_status status = seam_file_read(header->name, CUSEAM_MAX_SOURCE_SIZE, &bytes, &size);
    if (status == CUSEAM_ERROR_OUT_OF_MEMORY) return status;
    header->unreadable = status != CUSEAM_OK;
    if (header->unreadable) return defer_failure(header);
    self->bytes_read += size;
    header->contents = digest_of(bytes, size);
    if (header->from_sdk && rtc_treats_as_empty(self->chosen->version, header->name)) size = 0;
    status = decode_header(header, bytes, size);
    free(bytes);
    return status;
}

static bool has_pragma_once(const char *text) {
    while ((text = strstr(text, "pragma")) != NULL) {
        text += strlen("pragma");
        if (seam_starts_with(text + strspn(text, " \t"), "once")) return true;
    }
    return false;
}

/* What is known of a file by any path, and of it as seen from the folder of this one. */
static cuseam_status recall_file(const resolver *self, const unit *header, slot *anywhere, slot *here) {
    char *real;
    if (seam_path_resolve(header->name, &real) == CUSEAM_ERROR_OUT_OF_MEMORY)
        return CUSEAM_ERROR_OUT_OF_MEMORY;
    const seam_file_info folder = seam_file_query(header->folder);
    char *place =
        seam_format("%" PRIx64 " %" PRIx64 " %s", folder.volume, folder.index, real ? real : header->name);
    *anywhere = recall(self, KNOWN_ONCE, real ? real : header->name);
    free(real);
    if (!place) return SEAM_NO_MEMORY("a path");
    *here = recall(self, KNOWN_FILE, place);
    free(place);
    return CUSEAM_OK;
}

/* Links to a file from two folders are two units, since each finds the headers beside the link. With
   `#pragma once` they are one, as that holds only for a unit. */
static cuseam_status load_file(resolver *self, unit header, size_t *index) {
    slot once, known;
    CUSEAM_TRY(own(self, seam_path_folder(header.name), &header.folder));
    CUSEAM_TRY(recall_file(self, &header, &once, &known));
    *index = once.used ? once.unit : known.unit;
    if (*index != NO_UNIT) return CUSEAM_OK;
    CUSEAM_TRY(add_unit(self, header, index));
    CUSEAM_TRY(read_header(self, self->units[*index]));
    once.unit = known.unit = *index;
    return remember(self, has_pragma_once(seam_text_get(&self->units[*index]->text)) ? once : known);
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
    dependency noted = {.kind = seam_file_query(path).type == SEAM_FILE_REGULAR ? DEPENDS_ON_PRESENCE
                                                                                : DEPENDS_ON_ABSENCE};
    CUSEAM_TRY(own(self, seam_format("%s", path), &noted.path));
    known->item = self->dependency_count++;
    list[known->item] = noted;
    CUSEAM_TRY(remember(self, *known));
    known->used = true;
    return CUSEAM_OK;
}

/* `header` has the fields that depend on where it is found. */
static cuseam_status try_path(resolver *self, const header_query *query, const char *path, unit header,
                              size_t *index) {
    slot known = recall(self, KNOWN_PATH, path);
    if (!known.used) CUSEAM_TRY(note_path(self, path, &known));
    dependency *noted = &self->dependencies[known.item];
    if (noted->kind == DEPENDS_ON_PRESENCE && !query->only_asks) {
        /* Stamped before it is read, so that an edit in between shows. */
        const seam_file_info info = seam_file_query(path);
        const size_t next_unit = self->unit_count;
        header.name = noted->path;
        CUSEAM_TRY(load_file(self, header, &known.unit));
        noted->kind = self->units[known.unit]->unreadable ? DEPENDS_ON_NO_ACCESS : DEPENDS_ON_CONTENTS;
        noted->contents = self->units[known.unit]->contents;
        noted->stamp = trusted_stamp(&info, header.from_sdk && known.unit == next_unit);
        CUSEAM_TRY(remember(self, known));
    }
    *index = noted->kind == DEPENDS_ON_PRESENCE ? 0 : known.unit;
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

static cuseam_status try_builtin(resolver *self, const header_query *query, unit header, size_t *index) {
    static const builtin_header *const lists[] = {RTC_BUILTIN_HEADERS};
    slot known = recall(self, KNOWN_NAME, query->name);
    for (size_t i = 0; i < SEAM_LENGTH(lists) && known.unit == NO_UNIT; i++) {
        const builtin_header *builtin = lists[i];
        while (builtin->name && strcmp(builtin->name, query->name) != 0) builtin++;
        if (!builtin->name) continue;
        header.name = builtin->name;
        CUSEAM_TRY(add_unit(self, header, &known.unit));
        CUSEAM_TRY(decode_header(self->units[known.unit], builtin->text, strlen(builtin->text)));
        CUSEAM_TRY(remember(self, known));
    }
    *index = known.unit;
    return CUSEAM_OK;
}

/* The built-in headers come before the SDK's folders, since one of those may be /usr/include. */
static cuseam_status try_search_path(resolver *self, const header_query *query, size_t *index) {
    const seam_names *user = &self->request->include_dirs, *sdk = &self->chosen->include_dirs;
    for (size_t at = query->next ? query->from->next_folder : 0;
         *index == NO_UNIT && at <= user->count + sdk->count; at++) {
        const unit header = {.next_folder = at + 1, .from_sdk = at >= user->count};
        if (at == user->count)
            CUSEAM_TRY(try_builtin(self, query, header, index));
        else
            CUSEAM_TRY(try_folder(self, query,
                                  header.from_sdk ? sdk->items[at - user->count - 1] : user->items[at],
                                  header, index));
        /* A wrapper meets itself again if its folder is listed twice, or it was not found by this search. */
        if (query->next && *index != NO_UNIT && *index > 0 && self->units[*index] == query->from)
            *index = NO_UNIT;
    }
    return CUSEAM_OK;
}

cuseam_status resolver_find(resolver *self, const header_query *query, size_t *index) {
    const unit *from = query->from;
    *index = NO_UNIT;
    if (!query->next) CUSEAM_TRY(try_given(self, query, index));
    if (*index != NO_UNIT) return CUSEAM_OK;
    if (seam_path_is_absolute(query->name)) return try_path(self, query, query->name, (unit){0}, index);
    if (query->quoted && !query->next && from->folder)
        CUSEAM_TRY(try_folder(self, query, from->folder,
                              (unit){.next_folder = from->next_folder, .from_sdk = from->from_sdk}, index));
    return try_search_path(self, query, index);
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
}
