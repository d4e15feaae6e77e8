#include "fixture.h"

#include "base/os/library.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

driver_functions cu;
const fake_control *fake;
CUcontext primary;
CUstream busy, idle;
CUfunction empty, deep, spin, affine;

const char kernels_ptx[] = ".version 7.0\n.target sm_70\n.address_size 64\n"
                           ".entry empty() { ret; }\n"
                           ".entry deep() { .local .align 4 .b8 depot[4096]; ret; }\n"
                           ".entry prints() { call.uni (result), vprintf, (text, values); }\n"
                           ".entry spin(.param .u32 milliseconds) { ret; }\n"
                           ".entry test_affine(.param .u64 values, .param .u32 count, .param .u32 times, "
                           ".param .u32 plus) { ret; }\n";

static _Atomic uint64_t gate;

void expect_result(CUresult wanted, CUresult got, const char *call, const char *file, int line) {
    if (got != wanted) cr_assert_fail("%s:%d: %s gave %d, not %d", file, line, call, (int)got, (int)wanted);
}

static CUfunction load_kernel(CUmodule module, const char *name) {
    CUfunction kernel;
    CU(cu.module_function(&kernel, module, name));
    CU(cu.function_load(kernel));
    return kernel;
}

void open_driver(void) {
    static seam_library *library;
    test_use_fake("13.0", "gpus=2");
    fake = test_fake();
    OK(seam_library_open(getenv("CUSEAM_DRIVER"), &library));
    const cuseam_native_function lookup = seam_library_function(library, "cuGetProcAddress_v2");
    memcpy((void *)&cu.lookup, (const void *)&lookup, sizeof lookup);
#define X(member, name, version, needs, count, types)                                                        \
    CU(cu.lookup("cu" #name, (void **)&cu.member, version, 0, NULL));
    FAKE_FUNCTIONS(X)
#undef X
    CUmodule module;
    CU(cu.init(0));
    CU(cu.context_retain(&primary, 0));
    CU(cu.context_set(primary));
    CU(cu.stream_create_plain(&busy, CU_STREAM_NON_BLOCKING));
    CU(cu.stream_create_plain(&idle, CU_STREAM_NON_BLOCKING));
    CU(cu.host_register((void *)&gate, sizeof gate, 0));
    CU(cu.module_load_plain(&module, kernels_ptx));
    empty = load_kernel(module, "empty");
    deep = load_kernel(module, "deep");
    spin = load_kernel(module, "spin");
    affine = load_kernel(module, "test_affine");
}

void close_driver(void) {
    char first[256];
    cr_assert_eq(fake->take_violations(first), 0, "%s", first);
    /* A lost context drops work that is still blocked, and its last release ends the fake's threads. */
    fake->lose_device();
    while (fake->live("context")) CU(cu.context_release(0));
}

void expect_violation(const char *text) {
    char first[256];
    cr_assert_eq(fake->take_violations(first), 1, "\"%s\" was not noticed once", text);
    cr_assert(strstr(first, text), "%s", first);
}

void block(void) {
    CU(cu.stream_wait_value(busy, (uintptr_t)&gate, gate + 1, CU_STREAM_WAIT_VALUE_GEQ));
}

void unblock(void) {
    gate++;
}

CUresult launch(CUfunction kernel, CUstream stream) {
    return cu.launch(kernel, 1, 1, 1, 1, 1, 1, 0, stream, NULL, NULL);
}

uint32_t read_word(CUdeviceptr address) {
    uint32_t word;
    CU(cu.download(&word, address, sizeof word, idle));
    return word;
}

size_t free_memory(void) {
    size_t available;
    CU(cu.memory_available(&available, NULL));
    return available;
}

void map_new_block(CUdeviceptr address, size_t size, int location_type) {
    const CUmemAllocationProp properties = {.type = CU_MEM_ALLOCATION_TYPE_PINNED,
                                            .location.type = (CUmemLocationType)location_type};
    const CUmemAccessDesc access = {.location.type = CU_MEM_LOCATION_TYPE_DEVICE,
                                    .flags = CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
    CUmemGenericAllocationHandle created;
    CU(cu.block_create(&created, size, &properties, 0));
    CU(cu.range_map(address, size, 0, created, 0));
    CU(cu.range_allow(address, size, &access, 1));
    CU(cu.block_release(created));
}

static void run_action(void *other) {
    CU(cu.context_set(primary));
    ((other_thread *)other)->action();
}

void start(other_thread *other, void (*action)(void)) {
    other->action = action;
    OK(seam_thread_start(&other->thread, run_action, other));
}

void finish(other_thread *other) {
    seam_thread_join(&other->thread);
}

void on_other_thread(void (*action)(void)) {
    other_thread other;
    start(&other, action);
    finish(&other);
}

void await_waiter(const char *name) {
    const uint64_t deadline = seam_deadline(UINT64_C(60000000000));
    while (!fake->waiting(name)) {
        if (seam_now_ns() > deadline) cr_assert_fail("%s did not wait", name);
        seam_sleep_ns(100000);
    }
}
