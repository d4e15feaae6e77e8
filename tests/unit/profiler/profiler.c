/* What a profiler is told through NVTX. */
#include "work.h"

#include <dlfcn.h>

TestSuite(profiler, .fini = test_close, .timeout = TEST_TIMEOUT);

Test(profiler, hears_of_labels_compiles_transfers_and_waits) {
    const char *path = test_build_path("lib/libcuseam-test-profiler.so");
    void *library = dlopen(path, RTLD_NOW);
    if (!library) cr_skip_test("the SDK has no NVTX");
    const char *record = dlsym(library, "profiler_record");
    test_set_environment("NVTX_INJECTION64_PATH", path);
    test_set_environment("CUSEAM_NVRTC", test_build_path(TEST_FAKE_NVRTC));
    test_open_fake("13.0", "");

    static char pageable[4 << 20];
    const cuseam_source source = {
        .struct_size = sizeof source, .name = "a.cu", .text = "#include <absent.h>"};
    const OpaqueCUdeviceptr memory = test_alloc(sizeof pageable);
    const OpaqueCUstream stream = test_new_stream();
    cuseam_binary *binary;
    OK(cuseam_stream_set_label(device, stream, "uploads"));
    OK(cuseam_memory_set_label(device, memory, "weights"));
    OK(cuseam_upload(device, memory, pageable, sizeof pageable, stream));
    FAILS(CUSEAM_ERROR_COMPILE, "absent.h", cuseam_compile(instance, &source, NULL, &binary));
    OK(cuseam_free(device, memory));

    char expected[512];
    snprintf(expected, sizeof expected,
             "domain cuseam;stream uploads;mark memory \"weights\": 4194304 bytes at 0x%llx;begin pageable "
             "upload;end;"
             "begin compile a.cu;end;begin wait for the GPU;end;",
             (unsigned long long)cuseam_ptr_address(memory));
    cr_assert_str_eq(record, expected);
}
