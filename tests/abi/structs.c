/* A program that is older or newer than the core, and so passes shorter or longer structs. */
#include "support.h"

TestSuite(structs, .init = test_open, .fini = test_close, .timeout = TEST_TIMEOUT);

enum { UNKNOWN = 0xa5 };

static bool untouched(const void *bytes, size_t from, size_t to) {
    while (from < to && ((const unsigned char *)bytes)[from] == UNKNOWN) from++;
    return from == to;
}

Test(structs, shorter_options_take_defaults_for_the_rest) {
    cuseam_instance_options options;
    memset(&options, UNKNOWN, sizeof options);
    options.struct_size = offsetof(cuseam_instance_options, log_user);
    options.log = NULL;
    options.flags = CUSEAM_INSTANCE_NO_CACHE;
    cuseam_instance *older;
    cuseam_device *host;
    OK(cuseam_instance_create(&options, &older));
    OK(cuseam_device_open(older, "host", &host));
    OK(cuseam_instance_destroy(older));

    options.flags = 1u << 31;
    FAILS(CUSEAM_ERROR_UNSUPPORTED, "flags", cuseam_instance_create(&options, &older));
}

Test(structs, longer_options_are_accepted_while_the_unknown_part_is_zero) {
    struct {
        cuseam_stream_options known;
        uint64_t newer[3];
    } options = {.known.struct_size = sizeof options};
    OpaqueCUstream stream;
    OK(cuseam_stream_create(device, &options.known, &stream));
    cr_assert(!CUSEAM_IS_NULL(stream));

    options.newer[2] = 1;
    FAILS(CUSEAM_ERROR_UNSUPPORTED, "cuseam_stream_options",
          cuseam_stream_create(device, &options.known, &stream));
    cr_assert(CUSEAM_IS_NULL(stream));
}

Test(structs, a_source_of_release_1_0_has_no_flags) {
    cuseam_source source = {.struct_size = offsetof(cuseam_source, flags), .flags = ~0U};
    cuseam_binary *binary;
    FAILS(CUSEAM_ERROR_INVALID_ARGUMENT, "neither", cuseam_compile(instance, &source, NULL, &binary));
    source.reserved = 1;
    FAILS(CUSEAM_ERROR_UNSUPPORTED, "reserved", cuseam_compile(instance, &source, NULL, &binary));
}

Test(structs, a_size_of_zero_is_refused) {
    const cuseam_stream_options options = {0};
    cuseam_device_info info = {0};
    OpaqueCUstream stream;
    FAILS(CUSEAM_ERROR_INVALID_ARGUMENT, "struct_size", cuseam_stream_create(device, &options, &stream));
    FAILS(CUSEAM_ERROR_INVALID_ARGUMENT, "struct_size", cuseam_device_get_info(device, &info));
}

Test(structs, a_shorter_output_is_filled_only_as_far_as_it_goes) {
    cuseam_device_info info;
    memset(&info, UNKNOWN, sizeof info);
    info.struct_size = offsetof(cuseam_device_info, name);
    OK(cuseam_device_get_info(device, &info));
    cr_assert_eq(info.struct_size, offsetof(cuseam_device_info, name));
    cr_assert_eq(info.vendor, CUSEAM_VENDOR_HOST);
    cr_assert(untouched(&info, info.struct_size, sizeof info));
}

Test(structs, a_longer_output_gets_zero_for_the_unknown_part) {
    struct {
        cuseam_device_info known;
        uint64_t newer, beyond;
    } info;
    memset(&info, UNKNOWN, sizeof info);
    info.known.struct_size = sizeof info.known + sizeof info.newer;
    OK(cuseam_device_get_info(device, &info.known));
    cr_assert_eq(info.known.vendor, CUSEAM_VENDOR_HOST);
    cr_assert_eq(info.newer, 0);
    cr_assert(untouched(&info.beyond, 0, sizeof info.beyond));
}
