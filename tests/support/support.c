#include "support.h"

#include "base/os/file.h"
#include "base/os/library.h"
#include "base/text.h"

cuseam_instance *instance;
cuseam_device *device;

void test_expect(cuseam_status wanted, const char *text, cuseam_status got, const char *call,
                 const char *file, int line) {
    cr_assert(got == wanted && strstr(cuseam_last_error(), text), "%s:%d: %s gave %s \"%s\", not %s \"%s\"",
              file, line, call, cuseam_status_name(got), got == CUSEAM_OK ? "" : cuseam_last_error(),
              cuseam_status_name(wanted), text);
}

const char *test_selector(void) {
    const char *selector = getenv("CUSEAM_TEST_DEVICE");
    return selector ? selector : "host";
}

cuseam_instance_options test_options(void) {
    const char *cap = getenv("CUSEAM_TEST_MAX_DRIVER");
    return (cuseam_instance_options){.struct_size = sizeof(cuseam_instance_options),
                                     .max_driver_version = cap ? (uint32_t)strtoul(cap, NULL, 10) : 0};
}

void test_open(void) {
    const cuseam_instance_options options = test_options();
    OK(cuseam_instance_create(&options, &instance));
    OK(cuseam_device_open(instance, test_selector(), &device));
}

void test_close(void) {
    OK(cuseam_instance_destroy(instance));
    instance = NULL;
    device = NULL;
}

void test_require(cuseam_feature feature) {
#define X(name, value, key) [value] = (key),
    static const char *const keys[] = {CUSEAM_FEATURE_LIST(X)};
#undef X
    cuseam_support support;
    OK(cuseam_device_feature(device, feature, &support));
    if (support == CUSEAM_SUPPORT_ABSENT)
        cr_skip_test("device \"%s\" lacks %s", test_selector(), keys[feature]);
}

const char *test_build_path(const char *relative) {
    static char *kept[256];
    static size_t count;
    char *program;
    cr_assert(count < SEAM_LENGTH(kept) && seam_program_path(&program) == CUSEAM_OK);
    const int root_length = (int)(seam_path_name(program) - program) - (int)strlen("bin/");
    kept[count] = seam_format("%.*s%s", root_length, program, relative);
    free(program);
    return kept[count++];
}
