/* The example plugin, which sets MARKED_PLUGIN_RAN when it is loaded, even if only for a moment. The variable
   MARKED_PLUGIN_FLAW spoils its table. */
#define cuseam_plugin_entry toy_entry
#include "toy.c" /* NOLINT(bugprone-suspicious-include) */
#undef cuseam_plugin_entry

__attribute__((constructor)) static void leave_mark(void) {
    setenv("MARKED_PLUGIN_RAN", "1", 1);
}

static cuseam_status refuse(const cuseam_instance_options *options, cuseam_backend **backend) {
    (void)options, (void)backend;
    return CUSEAM_ERROR_UNSUPPORTED;
}

CUSEAM_PLUGIN_EXPORT const cuseam_plugin_table *cuseam_plugin_entry(void) {
    static cuseam_plugin_table flawed;
    const char *flaw = getenv("MARKED_PLUGIN_FLAW");
    if (!flaw) return toy_entry();
    flawed = *toy_entry();
    if (strcmp(flaw, "slot") == 0) flawed.device_open = NULL;
    if (strcmp(flaw, "backend") == 0) flawed.backend_create = refuse;
    if (strncmp(flaw, "name=", 5) == 0) flawed.name = flaw + 5;
    return strcmp(flaw, "table") == 0 ? NULL : &flawed;
}
