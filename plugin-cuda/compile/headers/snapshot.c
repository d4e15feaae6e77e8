#include "compile/headers/snapshot.h"

#include "base/list.h"
#include "compile/headers/scan.h"

#define UNIT_NAME "cuseam-header-%zu"
#define WRAPPER_NAME "cuseam-sdk-header-%zu"
#define COMPUTED_MARK "__cuseam_computed"

/* A computed include becomes <MARK 7 "a.h"> or <MARK 7 <a.h>>, where 7 is its site. */
static const char prologue[] = "#define __CUSEAM_INCLUDE(site, ...) <" COMPUTED_MARK " site __VA_ARGS__>\n";

/* Each #include MACRO that is reached costs one more run of the compiler. */
enum { MAX_COMPUTED_INCLUDES = 1024, LONGEST_NAME = 4096 };

typedef struct computed_site {
    const unit *from;
    size_t line;
    bool next;
} computed_site;

static char *finished(seam_text *text) {
    if (!text->failed) return text->data;
    free(text->data);
    return NULL;
}

/* Takes over both. */
static cuseam_status add_text(snapshot *self, char *name, seam_text *text) {
    const cuseam_status status = seam_names_add(&self->texts, finished(text));
    if (status == CUSEAM_OK) return seam_names_add(&self->names, name);
    free(name);
    return status;
}

static void append_position(seam_text *out, const char *name, size_t line) {
    seam_text_printf(out, "#line %zu ", line);
    append_quoted(out, name);
    seam_text_append(out, "\n", 1);
}

/* Joins a name that is continued over lines. Gives false if it is empty or too long. */
static bool copy_name(const mention *found, char name[LONGEST_NAME]) {
    size_t length = 0;
    for (size_t i = 0; i < found->name_length && length < LONGEST_NAME; i++) {
        if (found->name[i] == '\n' && length > 0 && name[length - 1] == '\\')
            length--;
        else
            name[length++] = found->name[i];
    }
    if (length == 0 || length == LONGEST_NAME) return false;
    name[length] = '\0';
    return true;
}

static cuseam_status find(snapshot *self, const unit *from, const mention *found, size_t *index) {
    char name[LONGEST_NAME];
    *index = NO_UNIT;
    if (!copy_name(found, name)) return CUSEAM_OK;
    const header_query query = {.from = from,
                                .name = name,
                                .quoted = found->opening == '"',
                                .next = found->next,
                                .only_asks = found->kind != MENTION_INCLUDE};
    return resolver_find(&self->headers, &query, index);
}

static cuseam_status append_unit_name(snapshot *self, const unit *from, size_t index, seam_text *out) {
    unit *header = self->headers.units[index];
    const bool enters_sdk = header->from_sdk && !from->from_sdk;
    if (enters_sdk)
        seam_text_printf(out, "\"" WRAPPER_NAME "\"", index);
    else
        seam_text_printf(out, "\"" UNIT_NAME "\"", index);
    if (!enters_sdk || header->wrapped) return CUSEAM_OK;
    header->wrapped = true;
    seam_text wrapper = {0};
    seam_text_printf(&wrapper, RTC_BEFORE_SDK_HEADER "#include \"" UNIT_NAME "\"\n" RTC_AFTER_SDK_HEADER,
                     index);
    return add_text(self, seam_format(WRAPPER_NAME, index), &wrapper);
}

/* For a directive of our own making: the rewritten #include, or the error that the compiler would give. */
static cuseam_status append_include(snapshot *self, const unit *from, const mention *found, seam_text *out) {
    size_t index;
    CUSEAM_TRY(find(self, from, found, &index));
    if (index != NO_UNIT) {
        seam_text_printf(out, "#include ");
        CUSEAM_TRY(append_unit_name(self, from, index, out));
        seam_text_printf(out, "\n");
    } else {
        seam_text_printf(out, "#error could not " RTC_LOG_MISSING_HEADER " \"%.*s\"\n",
                         (int)found->name_length, found->name);
    }
    return CUSEAM_OK;
}

/* Lets __has_include(MACRO) see a header, under the name that the macro has for it. */
static cuseam_status add_marker(snapshot *self, const unit *from, const mention *found) {
    size_t index;
    /* Most strings are no file's name, and each that is looked for costs every hit a check. */
    if (found->opening == '"' && !memchr(found->name, '.', found->name_length)) return CUSEAM_OK;
    CUSEAM_TRY(find(self, from, found, &index));
    char name[LONGEST_NAME];
    if (index == NO_UNIT || !copy_name(found, name) || seam_names_find(&self->markers, name))
        return CUSEAM_OK;
    return seam_names_add(&self->markers, seam_format("%s", name));
}

static cuseam_status add_site(snapshot *self, computed_site site) {
    computed_site *sites = seam_list_grow(self->sites, self->site_count, sizeof *sites);
    if (!sites) return SEAM_NO_MEMORY("the list of headers");
    self->sites = sites;
    sites[self->site_count++] = site;
    return CUSEAM_OK;
}

static size_t count_lines(const char *begin, const char *end) {
    size_t count = 0;
    while ((begin = memchr(begin, '\n', (size_t)(end - begin))) != NULL) {
        begin++;
        count++;
    }
    return count;
}

/* Appends what stands in for the mention, with as many lines. What is not found is left for the compiler to
   report, or to find among headers of its own. */
static cuseam_status replace(snapshot *self, const unit *from, const mention *found, size_t line,
                             seam_text *out) {
    size_t index = NO_UNIT, lines = count_lines(found->begin, found->end);
    if (found->kind == MENTION_MACRO)
        CUSEAM_TRY(add_marker(self, from, found));
    else if (found->opening)
        CUSEAM_TRY(find(self, from, found, &index));

    if (!found->opening) {
        seam_text_printf(out, "include __CUSEAM_INCLUDE(%zu, %.*s)", self->site_count,
                         (int)found->name_length, found->name);
        lines -= count_lines(found->name, found->end);
        CUSEAM_TRY(add_site(self, (computed_site){from, line, found->next}));
    } else if (index == NO_UNIT) {
        seam_text_append(out, found->begin, (size_t)(found->end - found->begin));
        lines = 0;
    } else if (found->kind == MENTION_TEST) {
        seam_text_printf(out, " 1 ");
    } else {
        seam_text_printf(out, "include ");
        CUSEAM_TRY(append_unit_name(self, from, index, out));
    }
    while (lines-- > 0) seam_text_printf(out, " \\\n");
    return CUSEAM_OK;
}

static cuseam_status rewrite(snapshot *self, const unit *from, seam_text *out) {
    const char *copied = from->text.data;
    scanner in = {.at = copied};
    size_t line = 1;
    append_position(out, from->name, line);
    for (mention found; scan_next(&in, &found); copied = found.end) {
        seam_text_append(out, copied, (size_t)(found.begin - copied));
        line += count_lines(copied, found.begin);
        CUSEAM_TRY(replace(self, from, &found, line, out));
        line += count_lines(found.begin, found.end);
    }
    seam_text_append(out, copied, strlen(copied));
    if (in.uses_clock && !from->from_sdk) self->uses_clock = true;
    return CUSEAM_OK;
}

static cuseam_status append_prologue(snapshot *self, seam_text *out) {
    static const unit command_line = {.folder = "."};
    const compile_request *request = self->headers.request;
    seam_text_append(out, prologue, strlen(prologue));
    for (size_t i = 0; i < request->preincludes.count; i++) {
        const char *name = request->preincludes.items[i];
        const mention found = {
            .kind = MENTION_INCLUDE, .name = name, .name_length = strcspn(name, "\n"), .opening = '"'};
        append_position(out, "options", 1);
        CUSEAM_TRY(append_include(self, &command_line, &found, out));
    }
    for (size_t i = 0; i < request->options.count; i++) {
        const char *option = request->options.items[i], *value = strrchr(option, '=');
        if (strstr(option, "__DATE__") || strstr(option, "__TIME")) self->uses_clock = true;
        if (!value || strlen(++value) < 3 || !strchr("\"<", *value)) continue;
        const mention found = {
            .kind = MENTION_MACRO, .name = value + 1, .name_length = strlen(value) - 2, .opening = *value};
        CUSEAM_TRY(add_marker(self, self->headers.units[0], &found));
    }
    return CUSEAM_OK;
}

/* Rewriting a unit adds the units that it names, so this reaches them all. */
static cuseam_status rewrite_new_units(snapshot *self) {
    for (; self->units_done < self->headers.unit_count; self->units_done++) {
        const size_t index = self->units_done;
        unit *each = self->headers.units[index];
        seam_text out = {0};
        cuseam_status status = index == 0 ? append_prologue(self, &out) : CUSEAM_OK;
        if (status == CUSEAM_OK) status = rewrite(self, each, &out);
        if (status != CUSEAM_OK) {
            free(out.data);
            return status;
        }
        free(each->text.data);
        each->text = (seam_text){0};
        if (index == 0) self->source_at = self->texts.count;
        CUSEAM_TRY(add_text(self, seam_format(UNIT_NAME, index), &out));
    }
    for (; self->markers_done < self->markers.count; self->markers_done++) {
        const char *name = self->markers.items[self->markers_done];
        seam_text out = {0};
        seam_text_printf(&out, "#error could not " RTC_LOG_MISSING_HEADER " \"%s\"\n", name);
        CUSEAM_TRY(add_text(self, seam_format("%s", name), &out));
    }
    return CUSEAM_OK;
}

static void move_to_front(seam_names *list, size_t index) {
    char *moved = list->items[index];
    list->items[index] = list->items[0];
    list->items[0] = moved;
}

cuseam_status snapshot_take(snapshot *self, const compile_request *request, const compiler *chosen) {
    *self = (snapshot){0};
    CUSEAM_TRY(resolver_init(&self->headers, request, chosen));
    CUSEAM_TRY(rewrite_new_units(self));
    move_to_front(&self->names, self->source_at);
    move_to_front(&self->texts, self->source_at);
    return CUSEAM_OK;
}

cuseam_status snapshot_outline(snapshot *self) {
    while (self->outlines.count < self->texts.count) {
        seam_text outline = {0};
        scan_outline(self->texts.items[self->outlines.count], &outline);
        CUSEAM_TRY(seam_names_add(&self->outlines, finished(&outline)));
    }
    return CUSEAM_OK;
}

void snapshot_free(snapshot *self) {
    resolver_free(&self->headers);
    seam_names_free(&self->names);
    seam_names_free(&self->texts);
    seam_names_free(&self->outlines);
    seam_names_free(&self->markers);
    free(self->sites);
}

/* Reads `MARK 7 "a.h"` or `MARK 7 <a.h`, which the log has put in quotes of either kind. */
static const computed_site *read_computed(const snapshot *self, const char *mark, mention *found) {
    char *after;
    const unsigned long site = strtoul(mark + strlen(COMPUTED_MARK), &after, 10);
    after += strspn(after, " ");
    if (site >= self->site_count || (*after != '"' && *after != '<')) return NULL;
    *found = (mention){.kind = MENTION_INCLUDE,
                       .begin = mark,
                       .name = after + 1,
                       .opening = *after,
                       .next = self->sites[site].next};
    found->name_length = strcspn(found->name, *after == '"' ? "\"\n" : "\"'\n");
    found->end = found->name + found->name_length;
    if (*found->end == '\n' || *found->end == '\0') return NULL;
    if (*after == '"') found->end++;
    return &self->sites[site];
}

cuseam_status snapshot_extend(snapshot *self, const char *log, bool *grew) {
    const char *mark = strstr(log, COMPUTED_MARK);
    mention found;
    const computed_site *site = mark ? read_computed(self, mark, &found) : NULL;
    char name[LONGEST_NAME];
    *grew = false;
    if (!site) return CUSEAM_OK;
    (void)snprintf(name, sizeof name, "%.*s", (int)(found.end - found.begin), found.begin);
    if (seam_names_find(&self->names, name)) return CUSEAM_OK;
    if (++self->rounds > MAX_COMPUTED_INCLUDES)
        return SEAM_FAIL(CUSEAM_ERROR_LIMIT, "%s has more than %d includes whose names are macros",
                         self->headers.units[0]->name, MAX_COMPUTED_INCLUDES);
    if (found.opening == '<') self->has_extra_tokens = true;

    seam_text out = {0};
    append_position(&out, site->from->name, site->line);
    const cuseam_status status = append_include(self, site->from, &found, &out);
    if (status != CUSEAM_OK) {
        free(out.data);
        return status;
    }
    CUSEAM_TRY(add_text(self, seam_format("%s", name), &out));
    *grew = true;
    return rewrite_new_units(self);
}
