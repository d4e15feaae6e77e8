/* The driver's linker. It cannot read LTO-IR. */
#include "compile/link/linker.h"

enum { LOG_SIZE = 16384 };
/* What a CUjit_target adds to the number for sm_90a or sm_100f. SDKs before 12.9 lack the second. */
enum { TARGET_ARCH_SPECIFIC = 0x10000, TARGET_FAMILY_SPECIFIC = 0x20000 };

static cuseam_status add_inputs(const driver *cu, CUlinkState state, const link_job *job) {
    static const CUjitInputType types[] = {[INPUT_CUBIN] = CU_JIT_INPUT_CUBIN,
                                           [INPUT_PTX] = CU_JIT_INPUT_PTX,
                                           [INPUT_FATBIN] = CU_JIT_INPUT_FATBINARY,
                                           [INPUT_HOST_OBJECT] = CU_JIT_INPUT_OBJECT,
                                           [INPUT_HOST_LIBRARY] = CU_JIT_INPUT_LIBRARY};
    for (const link_input *input = job->inputs; input < job->inputs + job->count; input++) {
        if (input->kind == INPUT_LTO_IR)
            return SEAM_FAIL(CUSEAM_ERROR_NO_COMPILER, "%s is LTO-IR, which only nvJitLink can link",
                             input->name);
        CUSEAM_TRY(CU(cu, link_add, state, types[input->kind], (void *)input->bytes, input->size, input->name,
                      0, NULL, NULL));
    }
    return CUSEAM_OK;
}

static cuseam_status link_in_context(const driver *cu, link_job *job) {
    char log[LOG_SIZE] = "";
    const unsigned base = seam_ends_with(job->arch, "a")   ? TARGET_ARCH_SPECIFIC
                          : seam_ends_with(job->arch, "f") ? TARGET_FAMILY_SPECIFIC
                                                           : 0;
    CUjit_option keys[] = {CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES,
                           CU_JIT_GENERATE_LINE_INFO, CU_JIT_GENERATE_DEBUG_INFO, CU_JIT_TARGET};
    void *values[] = {log, (void *)(uintptr_t)(sizeof log - 1), (void *)(uintptr_t)job->wants_line_info,
                      (void *)(uintptr_t)job->wants_debug_info,
                      (void *)(uintptr_t)(base + rtc_arch_number(job->arch))};
    /* Without the last option the target is the context's plain one. */
    const unsigned key_count = SEAM_LENGTH(keys) - (base == 0);
    CUlinkState state = NULL;
    void *code = NULL;
    size_t size = 0;
    CUSEAM_TRY(CU(cu, link_create, key_count, keys, values, &state));
    cuseam_status status = add_inputs(cu, state, job);
    if (status == CUSEAM_OK) status = CU(cu, link_complete, state, &code, &size);
    if (status == CUSEAM_OK) seam_text_append(&job->code, code, size);
    seam_outcome outcome = {0};
    seam_outcome_add(&outcome, status);
    seam_outcome_add(&outcome, CU(cu, link_destroy, state));
    if (status == CUSEAM_OK || !*log) return seam_outcome_end(&outcome);
    seam_text_printf(&job->log, "%s", log);
    return LINK_REFUSED;
}

cuseam_status driver_link_run(const gpu *device, link_job *job) {
    const driver *cu = device->cu;
    if (!cu->link_create || !cu->link_add || !cu->link_complete || !cu->link_destroy)
        return SEAM_FAIL(CUSEAM_ERROR_NO_COMPILER, "this driver has no linker; install nvJitLink");
    RETURN_BESIDE_CAPTURES(device, link_in_context(cu, job));
}
