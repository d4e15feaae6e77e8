/* Pitched copies on a plugin that has only the plain ones. */
#include "support.h"

TestSuite(old_plugin, .fini = test_close, .timeout = TEST_TIMEOUT);

Test(old_plugin, gets_pitched_copies_row_by_row) {
    const OpaqueCUstream stream = CUSEAM_DEFAULT_STREAM;
    const cuseam_instance_options options = {.struct_size = sizeof options,
                                             .plugin_path = test_build_path("lib/aged/same")};
    OpaqueCUdeviceptr memory;
    char text[] = "............";
    OK(cuseam_instance_create(&options, &instance));
    OK(cuseam_device_open(instance, "toy", &device));
    OK(cuseam_alloc(device, sizeof text, &memory));
    OK(cuseam_upload(device, memory, text, sizeof text, stream));
    OK(cuseam_upload_2d(device, memory, 4, "ab-cd-ef", 3, 2, 3, stream));
    OK(cuseam_copy_2d(device, cuseam_ptr_add(memory, 2), 4, memory, 4, 1, 3, stream));
    FAILS(CUSEAM_ERROR_INVALID_ARGUMENT, "past the end",
          cuseam_upload_2d(device, memory, 4, "x-x-x-x-x", 2, 1, 5, stream));
    OK(cuseam_download(device, text, memory, sizeof text, stream));
    cr_assert_str_eq(text, "aba.cdc.efe.");
    OK(cuseam_download_2d(device, text, 2, cuseam_ptr_add(memory, 1), 4, 1, 3, stream));
    cr_assert_str_eq(text, "bbd.fdc.efe.");
}
