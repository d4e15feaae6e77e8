#include "compile/headers/snapshot.h"

#include "base/list.h"
#include "compile/headers/scan.h"

#include <inttypes.h>

#define UNIT_NAME "cuseam-header-%zu"
#define WRAPPER_NAME "cuseam-sdk-header-%zu"
#define COMPUTED_MARK "__cuseam_computed"
#define ONCE_MACRO "__cuseam_once_%" PRIx64

/* A computed include becomes <MARK 7 "a.h"> or <MARK 7 <a.h>>, where 7 is its site. */
static const char include_macro[] =
    "#define __CUSEAM_INCLUDE(site, ...) <" COMPUTED_MARK " site __VA_ARGS__>\n";

/* Places among the texts. */
enum { SOURCE_AT, PROLOGUE_AT };

/* Each round is one more run of the compiler. */
enum { MAX_ROUNDS = 1024, LONGEST_NAME = 4096, MANY_HEADERS = 300 };

typedef struct computed_site {
    const unit *from;
    size_t line;
    mention call;
} computed_site;

/* Takes over both. */
static cuseam_status add_text(snapshot *self, char *name, seam_text *text) {
    const cuseam_status status = seam_names_add(&self->texts, seam_text_finish(text));
    if (status == CUSEAM_OK) return seam_names_add(&self->names, name);
    free(name);
    return status;
}

/* Takes over `text`. */
static cuseam_status replace_item(seam_names *list, size_t index, seam_text *text) {
    free(list->items[index]);
    list->items[index] = seam_text_finish(text);
    return list->items[index] ? CUSEAM_OK : SEAM_NO_MEMORY("a source");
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

/* NVRTC takes a dash for an option and escapes nothing, and on Windows it cannot find its own source under a
   name that is not ASCII. */
static bool is_safe_name(const char *name) {
    for (const char *at = name; *at; at++)
        if (*at == '"' || (unsigned char)*at < ' ' || (SEAM_WINDOWS && (unsigned char)*at > 127))
            return false;
    return name[0] != '-';
}

/* Such a header needs no #line before its include guard, which would make the compiler read it at each
 * #include. */
static bool goes_by_its_path(const unit *header) {
    return RTC_TAKES_PATHS_AS_NAMES && header->from_sdk && !header->searches_next && header->name[0] == '/' &&
           is_safe_name(header->name) && !strchr(header->name, '\\');
}

/* The name in memory, for free(). */
static char *unit_name(const snapshot *self, size_t index) {
    const unit *header = self->headers.units[index];
    return goes_by_its_path(header) ? seam_format("%s", header->name) : seam_format(UNIT_NAME, index);
}

/* Adds the header through which the user's own files include one of the SDK's. */
static cuseam_status add_wrapper(snapshot *self, size_t index, const char *name) {
    unit *header = self->headers.units[index];
    if (header->builtin && header->builtin->kind == BUILTIN_HOST_ONLY) self->includes_host_header = true;
    if (header->wrapped) return CUSEAM_OK;
    header->wrapped = true;
    seam_text wrapper = {0};
    seam_text_printf(&wrapper, RTC_BEFORE_SDK_HEADER "#include \"%s\"\n" RTC_AFTER_SDK_HEADER, name);
    return add_text(self, seam_format(WRAPPER_NAME, index), &wrapper);
}

static cuseam_status append_unit_name(snapshot *self, const unit *from, size_t index, seam_text *out) {
    const bool enters_sdk = self->headers.units[index]->from_sdk && !from->from_sdk;
    char *name = unit_name(self, index);
    if (!name) return SEAM_NO_MEMORY("a header's name");
    if (enters_sdk)
        seam_text_printf(out, "\"" WRAPPER_NAME "\"", index);
    else
        seam_text_printf(out, "\"%s\"", name);
    const cuseam_status status = enters_sdk ? add_wrapper(self, index, name) : CUSEAM_OK;
    free(name);
    return status;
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

static void append_original(const mention *found, seam_text *out) {
    seam_text_append(out, found->begin, (size_t)(found->end - found->begin));
}

/* A header that is not found is left for the compiler to report, or to find among its own. */
static cuseam_status replace_name(snapshot *self, const unit *from, const mention *found, seam_text *out) {
    size_t index;
    CUSEAM_TRY(find(self, from, found, &index));
    if (index == NO_UNIT) {
        append_original(found, out);
    } else if (found->kind == MENTION_DIRECT_TEST) {
        seam_text_printf(out, " 1 ");
    } else {
        seam_text_printf(out, "include ");
        CUSEAM_TRY(append_unit_name(self, from, index, out));
    }
    return CUSEAM_OK;
}

/* Appends what stands in for the mention's span. */
static cuseam_status replace(snapshot *self, const unit *from, const mention *found, size_t line,
                             seam_text *out) {
    char name[LONGEST_NAME];
    switch (found->kind) {
    case MENTION_DEFINITION: return macros_add(&self->macros, found->name, found->name_length);
    case MENTION_ARGUMENT:
        return copy_name(found, name) ? questions_anticipate(&self->tests, from, found->opening, name)
                                      : CUSEAM_OK;
    case MENTION_INDIRECT_TEST:
        if (!from->from_sdk) self->may_lack_names = true;
        seam_text_printf(out, found->next ? INDIRECT_TEST_NEXT : INDIRECT_TEST);
        return CUSEAM_OK;
    case MENTION_PRAGMA_ONCE:
        /* The compiler's own would hold only for this unit, and a file may be several. */
        if (from->file_id)
            seam_text_printf(out, "define " ONCE_MACRO, from->file_id);
        else
            append_original(found, out);
        return CUSEAM_OK;
    case MENTION_INCLUDE:
    case MENTION_DIRECT_TEST: break;
    }
    if (found->opening) return replace_name(self, from, found, out);
    seam_text_printf(out, "include __CUSEAM_INCLUDE(%zu, %.*s)", self->site_count, (int)found->name_length,
                     found->name);
    return add_site(self, (computed_site){from, line, *found});
}

/* Appends `text` with its mentions replaced, and with each line where it was. */
static cuseam_status rewrite(snapshot *self, unit *from, const char *text, seam_text *out, bool *has_once) {
    scanner in = {.at = text};
    size_t line = 1;
    for (mention found; scan_next(&in, &found); text = found.end) {
        seam_text_append(out, text, (size_t)(found.begin - text));
        line += count_lines(text, found.begin);
        const size_t start = out->size, lines = count_lines(found.begin, found.end);
        CUSEAM_TRY(replace(self, from, &found, line, out));
        if (out->failed) return SEAM_NO_MEMORY(from->name);
        for (size_t kept = count_lines(out->data + start, out->data + out->size); kept < lines; kept++)
            seam_text_printf(out, " \\\n");
        line += lines;
        if (found.kind == MENTION_PRAGMA_ONCE) *has_once = true;
    }
    seam_text_append(out, text, strlen(text));
    if (in.uses_clock && !from->from_sdk) self->uses_clock = true;
    if (in.has_line_directive) from->has_line_directive = true;
    return CUSEAM_OK;
}

static cuseam_status rewrite_unit(snapshot *self, size_t index) {
    unit *each = self->headers.units[index];
    seam_text body = {0}, out = {0};
    bool has_once = false;
    cuseam_status status = rewrite(self, each, each->text.data, &body, &has_once);
    const bool guarded = has_once && each->file_id;
    if (guarded) seam_text_printf(&out, "#ifndef " ONCE_MACRO "\n", each->file_id);
    if (status == CUSEAM_OK && index > 0)
        status = rewrite(self, each, rtc_text_before(each->name), &out, &has_once);
    /* A #line in the source would turn precompiled headers off. */
    if (index == 0 && !self->needs_preinclude) seam_text_printf(&out, "#include \"" PROLOGUE_NAME "\"\n");
    if (out.size > 0 || (index > 0 && !goes_by_its_path(each))) append_position(&out, each->name, 1);
    seam_text_append(&out, body.data, body.size);
    if (guarded) seam_text_printf(&out, "\n#endif\n");
    out.failed = out.failed || body.failed;
    free(body.data);
    if (status != CUSEAM_OK) {
        free(out.data);
        return status;
    }
    return index == 0 ? replace_item(&self->texts, SOURCE_AT, &out)
                      : add_text(self, unit_name(self, index), &out);
}

/* Adds the header that a site's #include asks for when its macro gives this name. */
static cuseam_status add_computed(snapshot *self, size_t site_index, mention found) {
    const computed_site *site = &self->sites[site_index];
    char name[LONGEST_NAME];
    (void)snprintf(name, sizeof name, COMPUTED_MARK " %zu %c%.*s%s", site_index, found.opening,
                   (int)found.name_length, found.name, found.opening == '"' ? "\"" : "");
    if (seam_names_find(&self->names, name)) return CUSEAM_OK;
    if (found.opening == '<') self->has_extra_tokens = true;
    seam_text out = {0};
    append_position(&out, site->from->name, site->line);
    const cuseam_status status = append_include(self, site->from, &found, &out);
    if (status == CUSEAM_OK) return add_text(self, seam_format("%s", name), &out);
    free(out.data);
    return status;
}

static mention computed_mention(const computed_site *site, const char *opening, size_t name_length) {
    return (mention){.kind = MENTION_INCLUDE,
                     .name = opening + 1,
                     .name_length = name_length,
                     .opening = *opening,
                     .next = site->call.next};
}

bool snapshot_is_large(const snapshot *self) {
    return self->headers.unit_count > MANY_HEADERS;
}

static cuseam_status guess_site(snapshot *self, size_t site_index) {
    const computed_site *site = &self->sites[site_index];
    /* A built-in header names cuda/std by a macro, so that a source which never gets there stays small. */
    if (site->from->builtin && !snapshot_is_large(self)) return CUSEAM_OK;
    seam_names guesses = {0};
    bool found_any = false;
    cuseam_status status = macros_guess(&self->macros, site->call.name, site->call.name_length, &guesses);
    for (size_t i = 0; status == CUSEAM_OK && i < guesses.count; i++) {
        const mention guess = computed_mention(site, guesses.items[i], strlen(guesses.items[i]) - 2);
        size_t index;
        status = find(self, site->from, &guess, &index);
        if (status != CUSEAM_OK || index == NO_UNIT) continue;
        found_any = true;
        status = add_computed(self, site_index, guess);
    }
    if (!found_any && !site->from->from_sdk) self->may_lack_names = true;
    seam_names_free(&guesses);
    return status;
}

static cuseam_status write_prologue(snapshot *self) {
    CUSEAM_TRY(questions_answer(&self->tests, &self->headers));
    for (size_t i = 0; RTC_ANSWERS_ARE_HEADERS && i < self->tests.answers.count; i++) {
        const char *answer = self->tests.answers.items[i];
        if (seam_names_find(&self->names, answer)) continue;
        seam_text blank = {0};
        seam_text_append(&blank, "\n", 1);
        CUSEAM_TRY(add_text(self, seam_format("%s", answer), &blank));
    }
    seam_text out = {0};
    seam_text_printf(&out, "%s" RTC_PROLOGUE, include_macro);
    questions_append_macros(&self->tests, &out);
    seam_text_printf(&out, "%s", seam_text_get(&self->preincludes));
    return replace_item(&self->texts, PROLOGUE_AT, &out);
}

/* Rewriting a unit adds the units that it names, so this reaches them all. Guesses wait for that, to see as
   many macros as they can. */
static cuseam_status complete(snapshot *self) {
    for (;;) {
        if (self->units_done < self->headers.unit_count)
            CUSEAM_TRY(rewrite_unit(self, self->units_done++));
        else if (self->sites_guessed < self->site_count)
            CUSEAM_TRY(guess_site(self, self->sites_guessed++));
        else
            return write_prologue(self);
    }
}

/* Scans -DNAME=VALUE as the #define that it stands for. */
static cuseam_status add_option(snapshot *self, const char *option) {
    const char *equals = seam_starts_with(option, "-D") ? strchr(option, '=') : NULL;
    if (strstr(option, "__DATE__") || strstr(option, "__TIME")) self->uses_clock = true;
    if (!equals) return seam_names_add(&self->options, seam_format("%s", option));
    const int head = (int)(equals - option), value_length = (int)strcspn(equals + 1, "\n");
    seam_names *kept = &self->headers.strings;
    CUSEAM_TRY(seam_names_add(
        kept, seam_format("#define %.*s %.*s", head - 2, option + 2, value_length, equals + 1)));
    unit command_line = {.name = "options"};
    seam_text out = {0};
    bool has_once;
    cuseam_status status = rewrite(self, &command_line, kept->items[kept->count - 1], &out, &has_once);
    if (status == CUSEAM_OK && out.failed) status = SEAM_NO_MEMORY("an option");
    if (status == CUSEAM_OK) {
        const char *value = out.data + strlen("#define ") + head - 1;
        status = seam_names_add(&self->options,
                                strstr(equals, "__has_include") && !memchr(option, '\n', (size_t)head)
                                    ? seam_format("%.*s=%s", head, option, value)
                                    : seam_format("%s", option));
    }
    free(out.data);
    return status;
}

static cuseam_status read_options(snapshot *self, const compile_request *request) {
    static const unit command_line = {.folder = "."};
    for (size_t i = 0; i < request->preincludes.count; i++) {
        const char *name = request->preincludes.items[i];
        const mention found = {
            .kind = MENTION_INCLUDE, .name = name, .name_length = strcspn(name, "\n"), .opening = '"'};
        append_position(&self->preincludes, "options", 1);
        CUSEAM_TRY(append_include(self, &command_line, &found, &self->preincludes));
    }
    for (size_t i = 0; i < request->options.count; i++)
        CUSEAM_TRY(add_option(self, request->options.items[i]));
    return self->preincludes.failed ? SEAM_NO_MEMORY("an option") : CUSEAM_OK;
}

const char *snapshot_program_name(const snapshot *self) {
    const char *name = self->headers.request->source->name;
    return is_safe_name(name) ? name : "source.cu";
}

cuseam_status snapshot_take(snapshot *self, const compile_request *request, const compiler *chosen) {
    *self = (snapshot){.needs_preinclude = request->uses_pch && is_safe_name(request->source->name)};
    CUSEAM_TRY(resolver_init(&self->headers, request, chosen));
    for (int at = SOURCE_AT; at <= PROLOGUE_AT; at++) {
        seam_text placeholder = {0};
        seam_text_append(&placeholder, "", 0);
        CUSEAM_TRY(add_text(self, seam_format("%s", at == PROLOGUE_AT ? PROLOGUE_NAME : ""), &placeholder));
    }
    CUSEAM_TRY(read_options(self, request));
    return complete(self);
}

digest snapshot_digest_of_headers(const snapshot *self) {
    digest all = {{0}};
    digest_add_text(&all, self->headers.request->working_folder);
    for (size_t i = PROLOGUE_AT; i < self->texts.count; i++) {
        digest_add_text(&all, self->names.items[i]);
        digest_add_text(&all, self->texts.items[i]);
    }
    return all;
}

cuseam_status snapshot_outline(snapshot *self) {
    while (self->outlines.count < self->texts.count) {
        seam_text outline = {0};
        scan_outline(self->texts.items[self->outlines.count], &outline);
        /* hiprtc refuses a header that is empty. */
        seam_text_printf(&outline, self->outlines.count == SOURCE_AT ? "\n#error no code is wanted\n" : "\n");
        CUSEAM_TRY(seam_names_add(&self->outlines, seam_text_finish(&outline)));
    }
    seam_text prologue = {0};
    seam_text_printf(&prologue, "%s", self->texts.items[PROLOGUE_AT]);
    return replace_item(&self->outlines, PROLOGUE_AT, &prologue);
}

void snapshot_free(snapshot *self) {
    resolver_free(&self->headers);
    questions_free(&self->tests);
    seam_names_free(&self->names);
    seam_names_free(&self->texts);
    seam_names_free(&self->outlines);
    seam_names_free(&self->options);
    free(self->preincludes.data);
    free(self->macros.items);
    free(self->sites);
}

/* Reads `MARK 7 "a.h"` or `MARK 7 <a.h`, which the log has put in quotes of either kind. */
static cuseam_status read_computed(snapshot *self, const char *log) {
    const char *mark = strstr(log, COMPUTED_MARK);
    if (!mark) return CUSEAM_OK;
    char *opening;
    const unsigned long site = strtoul(mark + strlen(COMPUTED_MARK), &opening, 10);
    opening += strspn(opening, " ");
    if (site >= self->site_count || (*opening != '"' && *opening != '<')) return CUSEAM_OK;
    const size_t length = strcspn(opening + 1, *opening == '"' ? "\"\n" : "\"'\n");
    if (opening[1 + length] == '\n' || opening[1 + length] == '\0') return CUSEAM_OK;
    return add_computed(self, site, computed_mention(&self->sites[site], opening, length));
}

cuseam_status snapshot_extend(snapshot *self, const char *log, bool *grew) {
    const size_t known = self->texts.count + self->tests.asked.count;
    CUSEAM_TRY(questions_read_log(&self->tests, log));
    CUSEAM_TRY(read_computed(self, log));
    *grew = self->texts.count + self->tests.asked.count > known;
    if (!*grew) return CUSEAM_OK;
    if (++self->rounds > MAX_ROUNDS)
        return SEAM_FAIL(CUSEAM_ERROR_LIMIT, "%s has more than %d includes whose names are macros",
                         self->headers.units[0]->name, MAX_ROUNDS);
    return complete(self);
}
