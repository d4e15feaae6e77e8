/* cuseam cache */
#include "command.h"

#include <inttypes.h>

void describe_cache(invocation *run, const cuseam_cache_info *cache) {
    output *out = &run->out;
    if (run->request.json) {
        json_text(out, "path", cache->path);
        json_bool(out, "enabled", cache->enabled);
        json_text(out, "reason", cache->reason);
        json_number(out, "entries", cache->entry_count);
        json_number(out, "size", cache->size);
        json_number(out, "max_size", cache->max_size);
        return;
    }
    PRINT(out, "Kernel cache\n");
    print_indented(out, 2, "", cache->path);
    if (cache->enabled)
        PRINT(out, "    %" PRIu64 " %s, %s of at most %s\n", cache->entry_count,
              cache->entry_count == 1 ? "entry" : "entries", format_size(cache->size).text,
              format_size(cache->max_size).text);
    print_indented(out, *cache->path ? 4 : 2, "not used: ", cache->reason);
}

cuseam_status run_cache(invocation *run) {
    cuseam_cache_info cache = {.struct_size = sizeof cache};
    if (strcmp(run->request.operand, "clear") == 0) {
        CUSEAM_TRY(cuseam_cache_clear(run->instance));
        if (!run->request.json) PRINT(&run->out, "Cleared.\n");
    }
    CUSEAM_TRY(cuseam_cache_get_info(run->instance, &cache));
    describe_cache(run, &cache);
    return CUSEAM_OK;
}
