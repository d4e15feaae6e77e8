#include "compile/run.h"

#include "base/list.h"
#include "compile/failure.h"

static const compile_remedy remedies[] = {RTC_REMEDIES};

typedef struct job {
    const compile_request *request;
    const compiler *chosen;
    digest key;
    compile_plan plan;
    snapshot files;
    bool applied[SEAM_LENGTH(remedies)];
    rtc_program *program;
    char *log;
    bool is_sources_fault; /* the log tells why the compile failed */
    seam_text *entry_bytes;
} job;

static cuseam_status check(const job *work, int result, const char *step) {
    if (result == RTC_SUCCESS) return CUSEAM_OK;
    return SEAM_FAIL(result == RTC_OUT_OF_MEMORY ? CUSEAM_ERROR_OUT_OF_MEMORY : CUSEAM_ERROR_COMPILE,
                     "compiling %s: " RTC_TITLE " failed to %s: %s (%d)", work->request->source->name, step,
                     work->chosen->rtc.error_string(result), result);
}

static cuseam_status read_output(const job *work, int (*get_size)(rtc_program *, size_t *),
                                 int (*get)(rtc_program *, char *), char **bytes, size_t *size) {
    CUSEAM_TRY(check(work, get_size(work->program, size), "give its output"));
    *bytes = calloc(*size + 1, 1);
    if (!*bytes) return SEAM_NO_MEMORY("the compiler's output");
    return *size ? check(work, get(work->program, *bytes), "give its output") : CUSEAM_OK;
}

/* An option that is given twice draws a warning. */
static cuseam_status add_default(const job *work, seam_names *options, const char *option) {
    return request_has_option(work->request, option) ? CUSEAM_OK : seam_names_keep(options, option, NULL);
}

static cuseam_status add_own_options(const job *work, bool is_outline, seam_names *options) {
    const snapshot *files = &work->files;
    for (const char *const *fixed = rtc_fixed_options(work->chosen->version); *fixed; fixed++)
        CUSEAM_TRY(add_default(work, options, *fixed));
    for (size_t i = 0; i < SEAM_LENGTH(remedies); i++)
        if (work->applied[i] && remedies[i].option)
            CUSEAM_TRY(add_default(work, options, remedies[i].option));
    CUSEAM_TRY(seam_names_keep(options, work->plan.option, NULL));
    const compile_product product = work->request->goal.product;
    if (product != PRODUCT_LOADABLE && !request_has_option(work->request, "rdc"))
        CUSEAM_TRY(add_default(work, options, RTC_RELOCATABLE_OPTION));
    if (product == PRODUCT_LTO_IR) CUSEAM_TRY(add_default(work, options, RTC_LTO_OPTION));
    if (files->has_extra_tokens) CUSEAM_TRY(seam_names_keep(options, RTC_ALLOW_EXTRA_TOKENS, NULL));
    if (files->needs_preinclude) CUSEAM_TRY(seam_names_keep(options, "--pre-include=" PROLOGUE_NAME, NULL));
    if (is_outline) CUSEAM_TRY(seam_names_keep(options, LIST_QUESTIONS_OPTION, NULL));
    if (!work->request->uses_pch) return CUSEAM_OK;
    /* NVRTC reuses a precompiled header for the same options, even if headers in memory have changed. */
    const digest headers = snapshot_digest_of_headers(files);
    return seam_names_add(options, seam_format("-D__CUSEAM_HEADERS_%s", digest_in_hex(headers).text));
}

static cuseam_status gather_options(const job *work, bool is_outline, seam_names *options) {
    const seam_names *given = &work->files.options;
    CUSEAM_TRY(add_own_options(work, is_outline, options));
    for (size_t i = 0; i < given->count; i++)
        CUSEAM_TRY(seam_names_add(options, seam_format("%s", given->items[i])));
    return CUSEAM_OK;
}

static void drop_program(job *work) {
    if (work->program) work->chosen->rtc.destroy(&work->program);
    work->program = NULL;
}

/* `before` is text to put before the source. */
static cuseam_status call_compiler(job *work, bool is_outline, const seam_names *options, seam_text *before,
                                   int *result) {
    const rtc_functions *rtc = &work->chosen->rtc;
    const cuseam_source *source = work->request->source;
    const snapshot *files = &work->files;
    const char *const *texts = (const char *const *)(is_outline ? files->outlines : files->texts).items;
    const char *const *names = (const char *const *)files->names.items;
    if (before->size) seam_text_append(before, texts[0], strlen(texts[0]));
    if (before->failed) return SEAM_NO_MEMORY("a source");
    drop_program(work);
    CUSEAM_TRY(
        check(work,
              rtc->create(&work->program, before->size ? before->data : texts[0],
                          snapshot_program_name(files), (int)files->texts.count - 1, texts + 1, names + 1),
              "take the source"));
    for (size_t i = 0; i < source->name_expression_count; i++)
        CUSEAM_TRY(
            check(work, rtc->add_name(work->program, source->name_expressions[i]), "take a name expression"));
    *result = rtc->compile(work->program, (int)options->count, (const char *const *)options->items);
    free(work->log);
    work->log = NULL;
    size_t size;
    return read_output(work, rtc->log_size, rtc->log, &work->log, &size);
}

static cuseam_status attempt(job *work, bool is_outline, int *result) {
    seam_names options = {0};
    seam_text macros = {0};
    cuseam_status status = gather_options(work, is_outline, &options);
#ifdef RTC_MACROS_GO_IN_SOURCE
    if (status == CUSEAM_OK) status = rtc_move_macros(&options, &macros);
#endif
    if (status == CUSEAM_OK) status = call_compiler(work, is_outline, &options, &macros, result);
    free(macros.data);
    seam_names_free(&options);
    return status;
}

/* Compiles only the directives until they name nothing new. Whatever else goes wrong there, the whole compile
   will tell. */
static cuseam_status learn_names(job *work) {
    for (bool grew = true; grew;) {
        int result;
        CUSEAM_TRY(snapshot_outline(&work->files));
        CUSEAM_TRY(attempt(work, true, &result));
        CUSEAM_TRY(snapshot_extend(&work->files, work->log, &grew));
    }
    return CUSEAM_OK;
}

static bool apply_remedies(job *work) {
    bool any = false;
    for (size_t i = 0; i < SEAM_LENGTH(remedies); i++)
        if (!work->applied[i] && remedies[i].log_text && strstr(work->log, remedies[i].log_text))
            any = work->applied[i] = true;
    return any;
}

static cuseam_status compile_to_the_end(job *work) {
    snapshot *files = &work->files;
    for (size_t i = 0; i < SEAM_LENGTH(remedies); i++)
        work->applied[i] = remedies[i].header && resolver_has_read(&files->headers, remedies[i].header);
    size_t outlined_at_round = SIZE_MAX;
    for (bool lacks_names = files->may_lack_names && snapshot_is_large(files);;) {
        int result = RTC_SUCCESS;
        if (lacks_names) {
            CUSEAM_TRY(learn_names(work));
            outlined_at_round = files->rounds;
        }
        CUSEAM_TRY(attempt(work, false, &result));
        if (result == RTC_SUCCESS) return CUSEAM_OK;
        if (!*work->log || result == RTC_OUT_OF_MEMORY) return check(work, result, "compile it");
        CUSEAM_TRY(snapshot_extend(files, work->log, &lacks_names));
        if (outlined_at_round != files->rounds && strstr(work->log, LOG_UNANSWERED_QUESTION))
            lacks_names = true;
        if (lacks_names || apply_remedies(work)) continue;
        work->is_sources_fault = true;
        return CUSEAM_ERROR_COMPILE;
    }
}

static cuseam_status fetch_code(const job *work, char **code, size_t *size) {
    const rtc_functions *rtc = &work->chosen->rtc;
    if (work->request->goal.product == PRODUCT_LTO_IR) {
        if (!rtc->lto_size || !rtc->lto)
            return SEAM_FAIL(CUSEAM_ERROR_NO_COMPILER, "%s cannot give LTO-IR", work->chosen->path);
        CUSEAM_TRY(read_output(work, rtc->lto_size, rtc->lto, code, size));
    } else if (work->plan.format == CUSEAM_CODE_PTX) {
        CUSEAM_TRY(read_output(work, rtc->text_size, rtc->text, code, size));
        *size = strlen(*code);
    } else {
        CUSEAM_TRY(read_output(work, rtc->machine_size, rtc->machine, code, size));
    }
    if (*size > 0) return CUSEAM_OK;
    return SEAM_FAIL(CUSEAM_ERROR_COMPILE,
                     "compiling %s gave no code that can be loaded; remove the option that asks for other "
                     "output, such as link-time optimisation",
                     work->request->source->name);
}

static cuseam_status encode_result(const job *work) {
    seam_text *bytes = work->entry_bytes;
    const cuseam_source *source = work->request->source;
    cache_entry entry = {.key = work->key,
                         .format = work->plan.format,
                         .arch = work->plan.arch,
                         .log = work->log,
                         .names = calloc(source->name_expression_count + 1, sizeof *entry.names),
                         .name_count = (uint32_t)source->name_expression_count,
                         .dependencies = work->files.headers.dependencies,
                         .dependency_count = (uint32_t)work->files.headers.dependency_count};
    char *code = NULL;
    cuseam_status status =
        entry.names ? fetch_code(work, &code, &entry.code_size) : SEAM_NO_MEMORY("a binary");
    for (uint32_t i = 0; status == CUSEAM_OK && i < entry.name_count; i++) {
        cuseam_plugin_name *name = &entry.names[i];
        name->expression = source->name_expressions[i];
        status = check(work, work->chosen->rtc.lowered_name(work->program, name->expression, &name->lowered),
                       "lower a name expression");
    }
    entry.code = code;
    if (status == CUSEAM_OK) entry_encode(&entry, bytes);
    free(code);
    free(entry.names);
    return bytes->failed ? SEAM_NO_MEMORY("a binary") : status;
}

static cuseam_status run_job(void *argument) {
    job *work = argument;
    cuseam_status status = snapshot_take(&work->files, work->request, work->chosen);
    if (status == CUSEAM_OK) status = compile_to_the_end(work);
    if (status == CUSEAM_OK) status = encode_result(work);
    drop_program(work);
    bundled_headers_remove_scratch(&work->files.headers.bundled, work->chosen);
    return status;
}

static bool has_host_code(const job *work) {
    for (size_t i = 0; i < SEAM_LENGTH(remedies); i++)
        if (work->applied[i] && remedies[i].is_for_host_code) return true;
    return false;
}

cuseam_status run_compiler(const cuseam_instance_options *options, compile_request *request,
                           const compiler *chosen, digest key, seam_text *bytes) {
    job work = {.request = request, .chosen = chosen, .key = key, .entry_bytes = bytes};
    seam_text unwanted = {.failed = true}; /* the search has confirmed that there is a plan */
    (void)compiler_plan(chosen, &request->goal, &work.plan, &unwanted);
    cuseam_status status = compiler_run_task(run_job, &work);
    /* The log callback runs on the caller's thread. */
    if (work.is_sources_fault)
        status = report_failure(options, &work.files, work.plan.arch, work.log, has_host_code(&work));
    if (work.files.uses_clock || work.files.headers.saw_an_edit || work.files.headers.bundled.scratch)
        request->cacheable = false;
    free(work.log);
    snapshot_free(&work.files);
    return status;
}
