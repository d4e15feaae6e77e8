/* A second copy of the plugin, as a program has that loads two libraries which each ship one. */
#include "base/os/file.h"
#include "busy.h"
#include "posix.h"
#include "things.h"

Test(second_plugin, keeps_its_capture_through_our_releases_in_stream_order, .fini = test_close,
     .timeout = TEST_TIMEOUT) {
    char folder[] = "/tmp/cuseam-plugin-XXXXXX", path[64], *bytes;
    size_t size;
    cuseam_instance *second;
    OpaqueCUstream captured;
    OpaqueCUgraphExec graph;
    test_open_with_alarm();
    test_require_cuda();
    things_prepare();
    cr_assert(mkdtemp(folder));
    snprintf(path, sizeof path, "%s/cuseam-cuda.so", folder);
    OK(seam_file_read(test_build_path("lib/cuseam/cuseam-cuda.so"), 1 << 28, &bytes, &size));
    test_write_file(path, bytes, size);
    free(bytes);
    OK(cuseam_instance_create(
        &(cuseam_instance_options){.struct_size = sizeof(cuseam_instance_options), .plugin_path = path},
        &second));
    cuseam_device *other = test_open_another(second);
    cr_assert(test_remove_folder(folder) == 0);
    OK(cuseam_stream_create(other, NULL, &captured));

    const OpaqueCUstream stream = test_new_stream();
    const thing_set set = things_make(thing_is_not_kept);
    OK(cuseam_capture_begin(other, captured));
    things_use(&set, stream);
    things_release_async(&set, stream);
    EXPECT_RECLAIMED(&set);
    OK(cuseam_stream_sync(device, stream));
    things_expect_used(&set);
    OK(cuseam_capture_end(other, captured, &graph));
    OK(cuseam_instance_destroy(second));
}
