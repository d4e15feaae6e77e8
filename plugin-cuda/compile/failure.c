#include "compile/failure.h"

void pass_log_to_callback(const cuseam_instance_options *options, cuseam_log_level level, const char *log) {
    if (*log && level <= options->log_level) options->log(level, log, options->log_user);
}

static void explain_missing_header(const resolver *headers, seam_text *report) {
    const compiler *chosen = headers->chosen;
    const seam_names *lists[] = {&headers->request->include_dirs, &chosen->include_dirs,
                                 &headers->bundled.folders};
    const char *own_folder = headers->units[0]->folder;
    seam_text_printf(report, "Headers were looked for in memory, among the built-in ones");
    if (own_folder) seam_text_printf(report, ", in %s (for \"...\")", own_folder);
    for (size_t i = 0; i < SEAM_LENGTH(lists); i++)
        for (size_t k = 0; k < lists[i]->count; k++) seam_text_printf(report, ", in %s", lists[i]->items[k]);
    seam_text_printf(report,
                     ".\nIf only host code needs the header, guard it with #ifndef " RTC_GUARD_MACRO ".\n");
    if (chosen->missing_header)
        seam_text_printf(report,
                         "%s has no %s near it; the SDK's headers are in " RTC_HOW_TO_GET_HEADERS ".\n",
                         chosen->path, chosen->missing_header);
}

cuseam_status report_failure(const cuseam_instance_options *options, const snapshot *files, const char *arch,
                             const char *log, bool has_host_code) {
    const resolver *headers = &files->headers;
    const failed_compile failure = {.log = log,
                                    .arch = arch,
                                    .has_host_code = has_host_code || files->includes_host_header,
                                    .reaches_all_of_cub = resolver_has_read(headers, "/cub/cub.cuh")};
    seam_text report = {0};
    if (files->tests.unanswerable && strstr(log, LOG_UNANSWERED_QUESTION))
        seam_text_printf(&report, "%s\n", files->tests.unanswerable);
    else
        rtc_advise(&failure, &report);
    const char *misleading = strstr(log, RTC_LOG_MISLEADING_TEXT);
    if (misleading) seam_text_append(&report, log, (size_t)(misleading - log));
    seam_text_printf(&report, "%s", misleading ? misleading + strlen(RTC_LOG_MISLEADING_TEXT) : log);
    if (strstr(log, RTC_LOG_MISSING_HEADER)) explain_missing_header(headers, &report);
    if (!report.failed) log = report.data;
    /* The callback comes first, since a call that it makes may set the message. */
    pass_log_to_callback(options, CUSEAM_LOG_ERROR, log);
    seam_message_set("%s does not compile for %s with " RTC_TITLE " %u.%u:\n%s",
                     headers->request->source->name, arch, VERSION_PARTS(headers->chosen->version), log);
    free(report.data);
    return CUSEAM_ERROR_COMPILE;
}
