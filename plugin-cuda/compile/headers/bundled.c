#include "compile/headers/bundled.h"

#include "base/list.h"
#include "base/os/foreign_code.h"

/* The compiler locks the folder against other processes, and does nothing if the headers are there. */
static cuseam_status unpack_into(bundled_headers *self, const compiler *chosen, const char *folder) {
    const char *reason = NULL;
    if (!folder) return SEAM_NO_MEMORY("a path");
    if (chosen->rtc.unpack_headers(folder, 0, &reason) != RTC_SUCCESS)
        return SEAM_FAIL(CUSEAM_ERROR_SYSTEM, RTC_TITLE " cannot unpack its headers into %s: %s", folder,
                         reason ? reason : "it gives no reason");
    CUSEAM_TRY(seam_names_add(&self->folders, seam_format("%s", folder)));
    return seam_names_add(&self->folders, seam_format("%s/cccl", folder));
}

cuseam_status bundled_headers_unpack(bundled_headers *self, const compiler *chosen,
                                     const char *cache_folder) {
    if (self->folders.count || !chosen->uses_bundled_headers || !chosen->rtc.unpack_headers ||
        !chosen->rtc.remove_headers)
        return CUSEAM_OK;
    if (cache_folder) {
        char *folder = seam_format("%s/headers-%s", cache_folder, digest_in_hex(chosen->identity).text);
        const cuseam_status status = unpack_into(self, chosen, folder);
        free(folder);
        if (status != CUSEAM_ERROR_SYSTEM) return status;
    }
    CUSEAM_TRY(seam_scratch_folder_create(&self->scratch));
    return unpack_into(self, chosen, self->scratch);
}

void bundled_headers_remove_scratch(const bundled_headers *self, const compiler *chosen) {
    if (self->scratch) (void)chosen->rtc.remove_headers(self->scratch, NULL);
}

void bundled_headers_free(bundled_headers *self) {
    free(self->scratch);
    seam_names_free(&self->folders);
}
