#include "compile/run.h"

#include "compile/headers/snapshot.h"

typedef struct job {
    const cuseam_instance_options *options;
    const compile_request *request;
    const compiler *chosen;
    compile_plan plan;
    snapshot *files;
    rtc_program *program;
    char *log;
    bool second_try;
} job;

void pass_log_to_callback(const cuseam_instance_options *options, cuseam_log_level level, const char *log) {
    if (*log && level <= options->log_level) options->log(level, log, options->log_user);
}

static cuseam_status check(const job *work, int result, const char *step) {
    if (result == RTC_SUCCESS) return CUSEAM_OK;
    return SEAM_FAIL(result == RTC_OUT_OF_MEMORY ? CUSEAM_ERROR_OUT_OF_MEMORY : CUSEAM_ERROR_COMPILE,
                     "compiling %s: " RTC_TITLE " failed to %s: %s (%d)", work->request->source->name, step,
                     work->chosen->rtc.error_string(result), result);
}

static cuseam_status make_plan(job *work) {
    const compiler *chosen = work->chosen;
    const compile_goal *goal = &work->request->goal;
    int known[256], count = 0;
    if (!chosen->rtc.arch_count || !chosen->rtc.archs || chosen->rtc.arch_count(&count) != RTC_SUCCESS ||
        count < 0 || (size_t)count > SEAM_LENGTH(known) || chosen->rtc.archs(known) != RTC_SUCCESS)
        count = 0;
    if (rtc_plan(goal, known, (size_t)count, &work->plan) &&
        rtc_driver_takes(chosen->version, goal->driver_version, work->plan.format))
        return CUSEAM_OK;
    seam_text list = {0};
    for (int i = 0; i < count; i++) seam_text_printf(&list, " %d", known[i]);
    seam_message_set(RTC_TITLE
                     " %u.%u (%s) cannot compile for %s; it knows%s. Check the name, or install a newer one",
                     VERSION_PARTS(chosen->version), chosen->path, goal->arch, seam_text_get(&list));
    free(list.data);
    return CUSEAM_ERROR_NO_COMPILER;
}

static cuseam_status read_output(const job *work, int (*get_size)(rtc_program *, size_t *),
                                 int (*get)(rtc_program *, char *), char **bytes, size_t *size) {
    CUSEAM_TRY(check(work, get_size(work->program, size), "give its output"));
    *bytes = calloc(*size + 1, 1);
    if (!*bytes) return SEAM_NO_MEMORY("the compiler's output");
    return *size ? check(work, get(work->program, *bytes), "give its output") : CUSEAM_OK;
}

static cuseam_status call_compiler(const job *work, int *result) {
    const seam_names *given = &work->request->options;
    const char *const *fixed = rtc_fixed_options(work->chosen->version);
    size_t count = 0;
    while (fixed[count]) count++;
    const char **options = calloc(count + given->count + 3, sizeof *options);
    if (!options) return SEAM_NO_MEMORY("the compiler's options");
    for (size_t i = 0; i < count; i++) options[i] = fixed[i];
    options[count++] = work->plan.option;
    if (work->second_try) options[count++] = RTC_SECOND_TRY_OPTION;
    if (work->files->has_extra_tokens) options[count++] = RTC_ALLOW_EXTRA_TOKENS;
    for (size_t i = 0; i < given->count; i++) options[count++] = given->items[i];
    *result = work->chosen->rtc.compile(work->program, (int)count, options);
    free(options);
    return CUSEAM_OK;
}

static void drop_attempt(job *work) {
    if (work->program) work->chosen->rtc.destroy(&work->program);
    work->program = NULL;
    free(work->log);
    work->log = NULL;
}

/* The log has the true name from #line. NVRTC takes a dash for an option and escapes nothing, and on Windows
   it cannot find its own source under a name that is not ASCII. */
static bool is_safe_program_name(const char *name) {
    for (const char *at = name; *at; at++)
        if (*at == '"' || *at == '\n' || (SEAM_WINDOWS && (unsigned char)*at > 127)) return false;
    return name[0] != '-';
}

static cuseam_status attempt(job *work, const seam_names *version, int *result) {
    const rtc_functions *rtc = &work->chosen->rtc;
    const cuseam_source *source = work->request->source;
    const char *const *texts = (const char *const *)version->items;
    const char *const *names = (const char *const *)work->files->names.items;
    const char *name = is_safe_program_name(source->name) ? source->name : "source.cu";
    drop_attempt(work);
    CUSEAM_TRY(check(
        work,
        rtc->create(&work->program, texts[0], name, (int)work->files->texts.count - 1, texts + 1, names + 1),
        "take the source"));
    for (size_t i = 0; i < source->name_expression_count; i++)
        CUSEAM_TRY(
            check(work, rtc->add_name(work->program, source->name_expressions[i]), "take a name expression"));
    CUSEAM_TRY(call_compiler(work, result));
    size_t size;
    return read_output(work, rtc->log_size, rtc->log, &work->log, &size);
}

static void explain_missing_header(const job *work, seam_text *report) {
    const seam_names *lists[] = {&work->request->include_dirs, &work->chosen->include_dirs};
    const char *own_folder = work->files->headers.units[0]->folder;
    seam_text_printf(report, "Headers were looked for in memory, among the built-in ones");
    if (own_folder) seam_text_printf(report, ", in %s (for \"...\")", own_folder);
    for (size_t i = 0; i < SEAM_LENGTH(lists); i++)
        for (size_t k = 0; k < lists[i]->count; k++) seam_text_printf(report, ", in %s", lists[i]->items[k]);
    seam_text_printf(report, ".\n");
    if (work->chosen->missing_header)
        seam_text_printf(report,
                         "%s has no %s near it; the SDK's headers are in " RTC_HOW_TO_GET_HEADERS ".\n",
                         work->chosen->path, work->chosen->missing_header);
}

static cuseam_status report_failure(job *work, int result) {
    if (!*work->log || result == RTC_OUT_OF_MEMORY) return check(work, result, "compile it");
    char *noise = strstr(work->log, RTC_LOG_MISLEADING_TEXT);
    if (noise)
        memmove(noise, noise + strlen(RTC_LOG_MISLEADING_TEXT),
                strlen(noise + strlen(RTC_LOG_MISLEADING_TEXT)) + 1);
    seam_text report = {0};
    seam_text_printf(&report, "%s", work->log);
    if (strstr(work->log, RTC_LOG_MISSING_HEADER)) explain_missing_header(work, &report);
    const char *log = report.failed ? work->log : report.data;
    /* The callback comes first, since a call that it makes may set the message. */
    pass_log_to_callback(work->options, CUSEAM_LOG_ERROR, log);
    seam_message_set("%s does not compile for %s with " RTC_TITLE " %u.%u:\n%s", work->request->source->name,
                     work->plan.arch, VERSION_PARTS(work->chosen->version), log);
    free(report.data);
    return CUSEAM_ERROR_COMPILE;
}

/* Only a shortcut: whatever else goes wrong in an outline, the whole compile will tell. */
static cuseam_status find_computed_includes(job *work) {
    for (bool grew = true; grew;) {
        int result;
        CUSEAM_TRY(snapshot_outline(work->files));
        CUSEAM_TRY(attempt(work, &work->files->outlines, &result));
        CUSEAM_TRY(snapshot_extend(work->files, work->log, &grew));
    }
    return CUSEAM_OK;
}

static cuseam_status compile_to_the_end(job *work) {
    /* With as many headers as CUB has, a whole compile that stops at a computed include wastes seconds. */
    enum { MANY_HEADERS = 300 };
    for (bool grew = work->files->site_count > 0 && work->files->texts.count > MANY_HEADERS;;) {
        int result = RTC_SUCCESS;
        if (grew) CUSEAM_TRY(find_computed_includes(work));
        CUSEAM_TRY(attempt(work, &work->files->texts, &result));
        if (result == RTC_SUCCESS) return CUSEAM_OK;
        CUSEAM_TRY(snapshot_extend(work->files, work->log, &grew));
        if (grew) continue;
        if (work->second_try || !strstr(work->log, RTC_SECOND_TRY_OPTION))
            return report_failure(work, result);
        work->second_try = true;
    }
}

static cuseam_status fetch_code(const job *work, char **code, size_t *size) {
    const rtc_functions *rtc = &work->chosen->rtc;
    if (work->plan.format == CUSEAM_CODE_PTX) {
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

static cuseam_status encode_result(const job *work, digest key, seam_text *bytes) {
    const cuseam_source *source = work->request->source;
    cache_entry entry = {.key = key,
                         .format = work->plan.format,
                         .arch = work->plan.arch,
                         .log = work->log,
                         .names = calloc(source->name_expression_count + 1, sizeof *entry.names),
                         .name_count = (uint32_t)source->name_expression_count,
                         .dependencies = work->files->headers.dependencies,
                         .dependency_count = (uint32_t)work->files->headers.dependency_count};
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

cuseam_status run_compiler(const cuseam_instance_options *options, compile_request *request,
                           const compiler *chosen, digest key, seam_text *bytes) {
    snapshot files;
    job work = {.files = &files, .options = options, .request = request, .chosen = chosen};
    CUSEAM_TRY(make_plan(&work));
    cuseam_status status = snapshot_take(&files, request, chosen);
    if (status == CUSEAM_OK) status = compile_to_the_end(&work);
    if (status == CUSEAM_OK) status = encode_result(&work, key, bytes);
    if (files.uses_clock) request->cacheable = false;
    drop_attempt(&work);
    snapshot_free(&files);
    return status;
}
