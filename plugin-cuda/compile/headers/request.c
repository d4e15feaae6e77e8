#include "compile/headers/request.h"

#include "base/list.h"
#include "base/os/process.h"
#include "compile/cache/entry.h"

/* Raise this with any change in how includes are resolved or in what the compiler is given. */
enum { INPUT_RULES_VERSION = 3 };

/* Gives what follows one of the spellings and its '=' or spaces, or null. Only a spelling of one letter
   may run straight into its value. */
static const char *value_of(const char *option, const char *const *spellings) {
    option += strspn(option, " \t\n\v\f\r"); /* as NVRTC does */
    for (size_t i = 0; spellings[i]; i++) {
        if (!seam_starts_with(option, spellings[i])) continue;
        const char *value = option + strlen(spellings[i]);
        if (strlen(spellings[i]) > 2 && *value && !strchr("= ", *value)) continue;
        return value + (*value == '=' ? 1 : strspn(value, " "));
    }
    return NULL;
}

#define VALUE_OF(option, ...) value_of(option, (const char *const[]){__VA_ARGS__, NULL})

bool source_has_option(const cuseam_source *source, const char *const *spellings) {
    for (size_t i = 0; i < source->option_count; i++)
        if (value_of(source->options[i], spellings)) return true;
    return false;
}

bool request_has_option(const compile_request *request, const char *spelling) {
    for (size_t i = 0; i < request->options.count; i++) {
        /* The compiler takes each long option with one dash too. */
        const char *name = request->options.items[i] + strspn(request->options.items[i], " -");
        const char *wanted = spelling + strspn(spelling, "-");
        if (strncmp(name, wanted, strcspn(wanted, "=")) == 0) return true;
    }
    return false;
}

/* An option's value may also be the next option. */
static cuseam_status take_value(const cuseam_source *source, size_t *index, const char *what,
                                const char **value) {
    if (**value) return CUSEAM_OK;
    if (*index + 1 == source->option_count)
        return SEAM_FAIL(CUSEAM_ERROR_INVALID_ARGUMENT, "the option \"%s\" needs %s after it",
                         source->options[*index], what);
    *value = source->options[++*index];
    return CUSEAM_OK;
}

static cuseam_status note_working_folder(compile_request *request) {
    if (request->working_folder) return CUSEAM_OK;
    const cuseam_status status = seam_path_resolve(".", &request->working_folder);
    if (status != CUSEAM_OK) request->cacheable = false;
    return status == CUSEAM_ERROR_OUT_OF_MEMORY ? status : CUSEAM_OK;
}

static cuseam_status sort_option(compile_request *request, size_t *index) {
    const cuseam_source *source = request->source;
    const char *option = source->options[*index];
    if (VALUE_OF(option, RTC_TARGET_OPTIONS))
        return SEAM_FAIL(
            CUSEAM_ERROR_INVALID_ARGUMENT,
            "the option \"%s\" would override the target; give the architecture as the target's arch",
            option);
    const char *folder = VALUE_OF(option, RTC_FOLDER_OPTIONS);
    const char *value = folder ? folder : VALUE_OF(option, RTC_PREINCLUDE_OPTIONS);
    if (value) {
        CUSEAM_TRY(take_value(source, index, "a path", &value));
        return seam_names_add(folder ? &request->include_dirs : &request->preincludes,
                              seam_format("%s", value));
    }
    if ((value = VALUE_OF(option, "--define-macro", "-D")) != NULL) {
        CUSEAM_TRY(take_value(source, index, "a macro", &value));
        return seam_names_add(&request->options, seam_format("-D%s", value));
    }
    if (VALUE_OF(option, RTC_DEBUG_OPTIONS)) CUSEAM_TRY(note_working_folder(request));
    if (VALUE_OF(option, RTC_UNCACHED_OPTIONS, RTC_PCH_OPTIONS)) request->cacheable = false;
    if (VALUE_OF(option, RTC_PCH_OPTIONS)) request->uses_pch = true;
    return seam_names_add(&request->options, seam_format("%s", option));
}

cuseam_status request_init(compile_request *request, const cuseam_source *source, const compile_goal *goal) {
    *request = (compile_request){
        .source = source, .goal = *goal, .text = source->text, .text_size = (size_t)source->text_size};
    char *hidden_options;
    CUSEAM_TRY(seam_environment(RTC_OPTIONS_VARIABLE, &hidden_options));
    request->cacheable = !hidden_options;
    free(hidden_options);
    for (size_t i = 0; i < source->include_dir_count; i++)
        CUSEAM_TRY(seam_names_add(&request->include_dirs, seam_format("%s", source->include_dirs[i])));
    for (size_t i = 0; i < source->define_count; i++)
        CUSEAM_TRY(seam_names_add(&request->options, seam_format("-D%s", source->defines[i])));
    for (size_t i = 0; i < source->option_count; i++) CUSEAM_TRY(sort_option(request, &i));
    if (source->text) return CUSEAM_OK;
    CUSEAM_TRY(
        seam_file_read(source->path, CUSEAM_MAX_SOURCE_SIZE, &request->file_bytes, &request->text_size));
    request->text = request->file_bytes;
    return CUSEAM_OK;
}

void request_free(compile_request *request) {
    seam_names_free(&request->include_dirs);
    seam_names_free(&request->preincludes);
    seam_names_free(&request->options);
    free(request->file_bytes);
    free(request->working_folder);
}

static void add_list(digest *key, const char *const *items, size_t count) {
    digest_add(key, &count, sizeof count);
    for (size_t i = 0; i < count; i++) digest_add_text(key, items[i]);
}

static void add_names(digest *key, const seam_names *names) {
    add_list(key, (const char *const *)names->items, names->count);
}

digest request_key(const compile_request *request, const compiler *chosen) {
    static const builtin_header *const builtins[] = {RTC_BUILTIN_HEADERS};
    const cuseam_source *source = request->source;
    const uint64_t numbers[] = {CUSEAM_VERSION,
                                INPUT_RULES_VERSION,
                                ENTRY_VERSION,
                                chosen->version,
                                rtc_wants_text(&request->goal),
                                request->goal.product,
                                source->header_count};
    digest key = chosen->identity;
    digest_add(&key, numbers, sizeof numbers);
    digest_add_text(&key, request->goal.arch);
    digest_add_text(&key, source->name);
    digest_add_text(&key, source->path);
    digest_add_text(&key, request->working_folder);
    digest_add(&key, request->text, request->text_size);
    for (size_t i = 0; i < source->header_count; i++) {
        digest_add_text(&key, source->headers[i].name);
        digest_add(&key, source->headers[i].text, (size_t)source->headers[i].text_size);
    }
    add_names(&key, &chosen->include_dirs);
    add_names(&key, &request->include_dirs);
    add_names(&key, &request->preincludes);
    add_names(&key, &request->options);
    add_list(&key, source->name_expressions, source->name_expression_count);
    for (size_t i = 0; i < SEAM_LENGTH(builtins); i++) {
        for (const builtin_header *header = builtins[i]; header->name; header++) {
            digest_add_text(&key, header->name);
            digest_add_text(&key, header->text);
        }
    }
    return key;
}
