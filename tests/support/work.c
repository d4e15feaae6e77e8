#include "work.h"

#include "base/os/thread.h"

cuseam_device_info test_device_info(void) {
    cuseam_device_info info = {.struct_size = sizeof info};
    OK(cuseam_device_get_info(device, &info));
    return info;
}

cuseam_support test_support(cuseam_feature feature) {
    cuseam_support support;
    OK(cuseam_device_feature(device, feature, &support));
    return support;
}

int64_t test_attribute(cuseam_attribute key) {
    int64_t value;
    OK(cuseam_device_attribute(device, key, &value));
    return value;
}

OpaqueCUdeviceptr test_alloc(uint64_t size) {
    OpaqueCUdeviceptr memory;
    OK(cuseam_alloc(device, size, &memory));
    return memory;
}

OpaqueCUstream test_new_stream(void) {
    OpaqueCUstream stream;
    OK(cuseam_stream_create(device, NULL, &stream));
    return stream;
}

OpaqueCUevent test_new_event(uint32_t flags) {
    const cuseam_event_options options = {sizeof options, flags};
    OpaqueCUevent event;
    OK(cuseam_event_create(device, &options, &event));
    return event;
}

cuseam_timeline *test_new_timeline(void) {
    cuseam_timeline *timeline;
    OK(cuseam_timeline_create(device, &timeline));
    return timeline;
}

bool test_stream_is_done(OpaqueCUstream stream) {
    bool done;
    OK(cuseam_stream_query(device, stream, &done));
    return done;
}

bool test_event_is_done(OpaqueCUevent event) {
    bool done;
    OK(cuseam_event_query(device, event, &done));
    return done;
}

static unsigned char pattern_byte(uint64_t offset, uint32_t seed) {
    return (unsigned char)((offset + 1) * (offset + UINT64_C(7919) * seed) * UINT64_C(0x9e3779b97f4a7c15) >>
                           56);
}

void test_pattern_fill(void *host, uint64_t size, uint32_t seed) {
    for (uint64_t i = 0; i < size; i++) ((unsigned char *)host)[i] = pattern_byte(i, seed);
}

uint64_t test_pattern_errors(const void *host, uint64_t size, uint32_t seed) {
    uint64_t errors = 0;
    for (uint64_t i = 0; i < size; i++) errors += ((const unsigned char *)host)[i] != pattern_byte(i, seed);
    return errors;
}

bool test_pattern_holds(const void *host, uint64_t size, uint32_t seed) {
    return test_pattern_errors(host, size, seed) == 0;
}

void test_pattern_upload(OpaqueCUdeviceptr memory, uint64_t size, uint32_t seed) {
    void *host = malloc(size);
    cr_assert(host);
    test_pattern_fill(host, size, seed);
    OK(cuseam_upload(device, memory, host, size, CUSEAM_DEFAULT_STREAM));
    OK(cuseam_stream_sync(device, CUSEAM_DEFAULT_STREAM));
    free(host);
}

bool test_pattern_is_at(OpaqueCUdeviceptr memory, uint64_t size, uint32_t seed) {
    void *host = malloc(size);
    cr_assert(host);
    test_read(host, memory, size, CUSEAM_DEFAULT_STREAM);
    const bool holds = test_pattern_holds(host, size, seed);
    free(host);
    return holds;
}

void test_read(void *host, OpaqueCUdeviceptr memory, uint64_t size, OpaqueCUstream stream) {
    OK(cuseam_download(device, host, memory, size, stream));
    OK(cuseam_stream_sync(device, stream));
}

uint32_t test_read_word(OpaqueCUdeviceptr memory, OpaqueCUstream stream) {
    uint32_t value;
    test_read(&value, memory, sizeof value, stream);
    return value;
}

void test_write_word(OpaqueCUdeviceptr memory, uint32_t value, OpaqueCUstream stream) {
    OK(cuseam_fill(device, memory, value, sizeof value, sizeof value, stream));
}

void test_count_call(cuseam_status status, void *counter) {
    if (status == CUSEAM_OK) atomic_fetch_add((atomic_int *)counter, 1);
}

void test_sleep_call(cuseam_status status, void *milliseconds) {
    (void)status;
    const uint64_t end = seam_deadline(CUSEAM_MILLISECONDS(*(const int *)milliseconds));
    /* One sleep may end early on Windows. */
    while (seam_now_ns() < end) seam_sleep_ns(CUSEAM_MILLISECONDS(1));
}

void test_empty_call(cuseam_status status, void *unused) {
    (void)status, (void)unused;
}

const char test_kernels_ptx[] =
    ".version 7.0\n"
    ".target sm_52\n"
    ".address_size 64\n"
    ".visible .global .align 4 .u32 test_total = 100;\n"
    ".visible .const .align 4 .u32 test_step = 5;\n"
    ".extern .shared .align 4 .b8 scratch[];\n"

    ".visible .entry test_affine(.param .u64 values, .param .u32 count, .param .u32 factor,\n"
    "                            .param .u32 addend) {\n"
    "  .reg .u32 %r<7>; .reg .u64 %a; .reg .pred %past;\n"
    "  mov.u32 %r0, %ctaid.x; mov.u32 %r1, %ntid.x; mov.u32 %r2, %tid.x; mad.lo.u32 %r0, %r0, %r1, %r2;\n"
    "  ld.param.u32 %r3, [count]; setp.ge.u32 %past, %r0, %r3; @%past ret;\n"
    "  ld.param.u64 %a, [values]; mad.wide.u32 %a, %r0, 4, %a;\n"
    "  ld.param.u32 %r4, [factor]; ld.param.u32 %r5, [addend];\n"
    "  ld.global.u32 %r6, [%a]; mad.lo.u32 %r6, %r6, %r4, %r5; st.global.u32 [%a], %r6; ret;\n"
    "}\n"

    ".visible .entry test_shape(.param .u64 out) {\n"
    "  .reg .u32 %r; .reg .u64 %a; ld.param.u64 %a, [out];\n"
    "  mov.u32 %r, %nctaid.x; st.global.u32 [%a], %r; mov.u32 %r, %nctaid.y; st.global.u32 [%a+4], %r;\n"
    "  mov.u32 %r, %nctaid.z; st.global.u32 [%a+8], %r; mov.u32 %r, %ntid.x; st.global.u32 [%a+12], %r;\n"
    "  mov.u32 %r, %ntid.y; st.global.u32 [%a+16], %r; mov.u32 %r, %ntid.z; st.global.u32 [%a+20], %r;\n"
    "  mov.u32 %r, %dynamic_smem_size; st.global.u32 [%a+24], %r; ret;\n"
    "}\n"

    ".visible .entry test_shared(.param .u64 out, .param .u32 size) {\n"
    "  .reg .u32 %r<3>; .reg .u64 %a; ld.param.u64 %a, [out]; ld.param.u32 %r0, [size];\n"
    "  mov.u32 %r1, scratch; add.u32 %r1, %r1, %r0; st.volatile.shared.u32 [%r1+-4], %r0;\n"
    "  ld.volatile.shared.u32 %r2, [%r1+-4]; st.global.u32 [%a], %r2; ret;\n"
    "}\n"

    ".visible .entry test_mixed(.param .u64 out, .param .u8 tiny, .param .u16 small, .param .f64 real,\n"
    "                           .param .align 8 .b8 three[24]) {\n"
    "  .reg .b64 %v, %a; ld.param.u64 %a, [out];\n"
    "  ld.param.u8 %v, [tiny]; st.global.u64 [%a], %v; ld.param.u16 %v, [small]; st.global.u64 [%a+8], %v;\n"
    "  ld.param.b64 %v, [real]; st.global.u64 [%a+16], %v;\n"
    "  ld.param.u64 %v, [three]; st.global.u64 [%a+24], %v;\n"
    "  ld.param.u64 %v, [three+8]; st.global.u64 [%a+32], %v;\n"
    "  ld.param.u64 %v, [three+16]; st.global.u64 [%a+40], %v; ret;\n"
    "}\n"

    ".visible .entry test_count() {\n"
    "  .reg .u32 %r; ld.const.u32 %r, [test_step]; red.global.add.u32 [test_total], %r; ret;\n"
    "}\n"

    ".visible .entry test_bounded() .maxntid 64, 1, 1 { ret; }\n";

OpaqueCUmodule test_load_kernels(void) {
    OpaqueCUmodule module;
    test_require(CUSEAM_FEATURE_KERNELS);
    OK(cuseam_module_load(device, test_kernels_ptx, strlen(test_kernels_ptx), &module));
    return module;
}

OpaqueCUfunction test_function(OpaqueCUmodule module, const char *name) {
    OpaqueCUfunction function;
    OK(cuseam_module_function(device, module, name, &function));
    return function;
}

cuseam_status test_launch_affine(OpaqueCUfunction affine, OpaqueCUdeviceptr values, uint32_t count,
                                 uint32_t factor, uint32_t addend, OpaqueCUstream stream) {
    return CUSEAM_LAUNCH(device, affine, cuseam_grid_1d(count, 128), stream, values, count, factor, addend);
}

OpaqueCUmodule test_compile(const cuseam_source *source) {
    OpaqueCUmodule module;
    const cuseam_status status = cuseam_module_compile(device, source, &module);
    if (status == CUSEAM_ERROR_NO_COMPILER) cr_skip_test("%s", cuseam_last_error());
    OK(status);
    return module;
}

void test_require_cuda(void) {
    if (test_device_info().vendor != CUSEAM_VENDOR_CUDA)
        cr_skip_test("device \"%s\" has no CUDA driver", test_selector());
}

cuseam_native_function test_driver_function(const char *name, uint32_t version) {
    cuseam_native_function function;
    test_require_cuda();
    OK(cuseam_native_driver_function(device, name, version, &function));
    return function;
}

OpaqueCUstream test_global_capture_begin(void) {
    enum { GLOBAL_MODE = 0 };
    test_require_cuda();
    const OpaqueCUstream stream = test_new_stream();
    OK(cuseam_context_push(device));
    TEST_DRIVER("cuStreamBeginCapture", 10010, (OpaqueCUstream, int), stream, GLOBAL_MODE);
    return stream;
}

void test_global_capture_end(OpaqueCUstream stream) {
    void *graph;
    TEST_DRIVER("cuStreamEndCapture", 10000, (OpaqueCUstream, void **), stream, &graph);
    TEST_DRIVER("cuGraphDestroy", 10000, (void *), graph);
    OK(cuseam_context_pop(device));
}
