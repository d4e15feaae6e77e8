#include "warp_sum.h"

TestSuite(warp, .init = test_open, .fini = test_close, .timeout = TEST_TIMEOUT);

Test(warp, the_portable_reduction_gives_the_right_sum) {
    cuseam_binary *binary;
    const cuseam_target target = {.struct_size = sizeof target, .device = device};
    test_require(CUSEAM_FEATURE_KERNELS);
    if (cuseam_compile(instance, &warp_sum_source, &target, &binary) == CUSEAM_ERROR_NO_COMPILER)
        cr_skip_test("%s", cuseam_last_error());
    check_warp_sum(device);
}
