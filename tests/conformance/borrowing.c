/* Each borrow is ended by one destroy, so a helper that borrows its argument cannot harm its caller. */
#include "work.h"

TestSuite(borrows, .init = test_open, .fini = test_close, .timeout = TEST_TIMEOUT);

Test(borrows, of_a_devices_own_stream_and_event_each_take_one_more_destroy) {
    const OpaqueCUstream stream = test_new_stream();
    const OpaqueCUevent event = test_new_event(0);
    for (int i = 0; i < 2; i++) {
        OK(cuseam_stream_borrow(device, stream));
        OK(cuseam_event_borrow(device, event));
    }
    for (int i = 0; i < 3; i++) {
        OK(cuseam_event_record(device, event, stream));
        OK(cuseam_stream_destroy(device, stream));
        OK(cuseam_event_destroy(device, event));
    }
    FAILS(CUSEAM_ERROR_INVALID_HANDLE, "stream", cuseam_stream_destroy(device, stream));
    FAILS(CUSEAM_ERROR_INVALID_HANDLE, "event", cuseam_event_destroy(device, event));
}

Test(borrows, of_a_modules_kernel_can_be_forgotten_and_the_kernel_still_launches) {
    const OpaqueCUmodule module = test_load_kernels();
    const OpaqueCUfunction kernel = test_function(module, "test_count");
    OK(cuseam_function_borrow(device, kernel));
    OK(cuseam_function_forget(device, test_function(module, "test_count")));
    FAILS(CUSEAM_ERROR_INVALID_ARGUMENT, "not borrowed", cuseam_function_forget(device, kernel));
    OK(CUSEAM_LAUNCH(device, kernel, cuseam_grid_1d(1, 1), CUSEAM_DEFAULT_STREAM));
}

Test(borrows, of_another_librarys_handles_are_counted) {
    const OpaqueCUfunction kernel = test_function(test_load_kernels(), "test_count");
    const OpaqueCUstream stream = test_new_stream();
    cuseam_device *borrower;
    OK(cuseam_device_open(instance, test_selector(), &borrower));
    for (int i = 0; i < 2; i++) {
        OK(cuseam_stream_borrow(borrower, stream));
        OK(cuseam_function_borrow(borrower, kernel));
    }
    for (int i = 0; i < 2; i++) {
        OK(CUSEAM_LAUNCH(borrower, kernel, cuseam_grid_1d(1, 1), stream));
        OK(cuseam_stream_destroy(borrower, stream));
        OK(cuseam_function_forget(borrower, kernel));
    }
    FAILS(CUSEAM_ERROR_INVALID_HANDLE, "stream", cuseam_stream_sync(borrower, stream));
    FAILS(CUSEAM_ERROR_INVALID_HANDLE, "function", cuseam_function_forget(borrower, kernel));
    OK(cuseam_stream_sync(device, stream));
}
