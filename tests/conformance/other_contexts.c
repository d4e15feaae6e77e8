/* Devices on a context that another library made. */
#include "concurrency.h"
#include "work.h"

TestSuite(other_contexts, .init = test_open, .fini = test_close, .timeout = TEST_TIMEOUT);

/* Makes a context as FFmpeg does, and leaves it not current. */
static OpaqueCUcontext their_context(void) {
    OpaqueCUcontext context, popped;
    OpaqueCUdevice native;
    int ordinal;
    test_require_cuda();
    if (getenv("CUSEAM_TEST_PLUGIN_RELEASE"))
        cr_skip_test("the plugin of release 1.0 knows only primary contexts");
    OK(cuseam_native_device(device, CUSEAM_VENDOR_CUDA, &native, NULL));
    memcpy(&ordinal, &native, sizeof ordinal);
    TEST_DRIVER("cuCtxCreate", 3020, (void *, unsigned, int), &context, 0, ordinal);
    TEST_DRIVER("cuCtxPopCurrent", 4000, (void *), &popped);
    return context;
}

static void destroy_context(OpaqueCUcontext context) {
    void *native;
    memcpy(&native, &context, sizeof native);
    TEST_DRIVER("cuCtxDestroy", 4000, (void *), native);
}

static cuseam_status fill_and_read(void *on) {
    OpaqueCUdeviceptr memory;
    OpaqueCUstream stream;
    uint32_t word = 0;
    CUSEAM_TRY(cuseam_stream_create(on, NULL, &stream));
    CUSEAM_TRY(cuseam_alloc(on, 4, &memory));
    CUSEAM_TRY(cuseam_fill(on, memory, 77, 4, 4, stream));
    CUSEAM_TRY(cuseam_download(on, &word, memory, 4, stream));
    CUSEAM_TRY(cuseam_stream_sync(on, stream));
    CUSEAM_TRY(cuseam_free(on, memory));
    CUSEAM_TRY(cuseam_device_sync(on));
    return word == 77 ? CUSEAM_OK : test_thread_failed("the word was not filled");
}

Test(other_contexts, have_a_record_of_their_own_and_outlive_the_device) {
    const OpaqueCUcontext context = their_context();
    OpaqueCUcontext used;
    OpaqueCUgraphExec graph;
    cuseam_device *guest;
    cuseam_device_info info = {.struct_size = sizeof info};
    OK(cuseam_device_open_context(instance, CUSEAM_VENDOR_CUDA, context, &guest));
    OK(cuseam_native_device(guest, CUSEAM_VENDOR_CUDA, NULL, &used));
    OK(cuseam_device_get_info(guest, &info));
    cr_assert(TEST_SAME(used, context));
    cr_assert_str_eq(info.selector, test_device_info().selector);

    /* Neither a capture nor an unmet wait in the primary context is in the guest's way. */
    const OpaqueCUstream captured = test_new_stream();
    cuseam_timeline *unmet = test_block_stream_on_timeline(test_new_stream());
    OK(cuseam_capture_begin(device, captured));
    test_in_second_thread(fill_and_read, guest);
    FAILS(CUSEAM_ERROR_WRONG_DEVICE, "context", cuseam_stream_borrow(guest, test_new_stream()));
    OK(cuseam_capture_end(device, captured, &graph));
    OK(cuseam_timeline_signal(device, unmet, 1));

    OK(cuseam_device_close(guest));
    OK(cuseam_device_open_context(instance, CUSEAM_VENDOR_CUDA, context, &guest));
    OK(fill_and_read(guest));
    OK(cuseam_device_close(guest));
    destroy_context(context);
}

Test(other_contexts, that_are_the_primary_one_share_its_record) {
    OpaqueCUcontext primary;
    OpaqueCUgraphExec graph;
    cuseam_device *guest;
    destroy_context(their_context());
    OK(cuseam_native_device(device, CUSEAM_VENDOR_CUDA, NULL, &primary));
    OK(cuseam_device_open_context(instance, CUSEAM_VENDOR_CUDA, primary, &guest));
    const OpaqueCUstream captured = test_new_stream();
    OK(cuseam_capture_begin(device, captured));
    FAILS(CUSEAM_ERROR_INVALID_STATE, "capture", cuseam_device_sync(guest));
    OK(cuseam_capture_end(device, captured, &graph));
    OK(cuseam_device_close(guest));
    OK(fill_and_read(device));
}

Test(other_contexts, that_their_owner_destroys_first_lose_the_device) {
    const OpaqueCUcontext context = their_context();
    OpaqueCUdeviceptr memory;
    cuseam_device *guest;
    OK(cuseam_device_open_context(instance, CUSEAM_VENDOR_CUDA, context, &guest));
    OK(cuseam_alloc(guest, 4, &memory));
    destroy_context(context);
    FAILS(CUSEAM_ERROR_DEVICE_LOST, "destroyed", cuseam_fill(guest, memory, 0, 4, 4, CUSEAM_DEFAULT_STREAM));
    OK(cuseam_device_close(guest));
    OK(fill_and_read(device));
}

Test(other_contexts, must_be_given_with_their_vendor) {
    const OpaqueCUcontext none = {{0}}, some = {{8}};
    cuseam_device *guest;
    FAILS(CUSEAM_ERROR_INVALID_HANDLE, "null",
          cuseam_device_open_context(instance, CUSEAM_VENDOR_CUDA, none, &guest));
    FAILS(CUSEAM_ERROR_INVALID_ARGUMENT, "cuseam_vendor",
          cuseam_device_open_context(instance, CUSEAM_VENDOR_HOST, some, &guest));
}
