/* The calls that a program makes for every frame do not allocate. */
#include "libc_faults.h"
#include "work.h"

TestSuite(hot_paths, .fini = test_close, .timeout = TEST_TIMEOUT);

Test(hot_paths, allocate_nothing) {
    test_use_fake("13.0", "");
    libc_watch();
    test_open();
    const OpaqueCUfunction affine = test_function(test_load_kernels(), "test_affine");
    const OpaqueCUdeviceptr from = test_alloc(256), to = test_alloc(256);
    const OpaqueCUstream stream = test_new_stream();
    const OpaqueCUevent event = test_new_event(0);
    uint32_t word = 7;

    libc_fail(true, 1, true);
    OK(cuseam_upload(device, from, &word, sizeof word, stream));
    OK(test_launch_affine(affine, from, 1, 3, 1, stream));
    OK(cuseam_copy(device, to, from, 256, stream));
    OK(cuseam_event_record(device, event, stream));
    OK(cuseam_download(device, &word, to, sizeof word, stream));
    OK(cuseam_stream_sync(device, stream));
    cr_assert_str_eq(libc_first_failure(), "");
    cr_assert_eq(word, 22);

    OpaqueCUevent another;
    FAILS(CUSEAM_ERROR_OUT_OF_MEMORY, "", cuseam_event_create(device, NULL, &another));
    libc_fail(true, 0, false);
}
