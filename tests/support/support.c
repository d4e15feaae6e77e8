#include "support.h"

#include "base/os/file.h"
#include "base/os/library.h"
#include "base/os/platform.h"
#include "base/text.h"

#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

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
    test_check_fake();
}

void test_check_fake(void) {
    const fake_control *fake = test_fake();
    if (!fake) return;
    char first[256];
    const uint64_t violations = fake->take_violations(first);
    cr_assert(violations == 0, "the fake driver saw %d violations; the first: %s", (int)violations, first);
    cr_assert(fake->live(NULL) == 0 || fake->failures() > 0, "%d driver objects were leaked",
              (int)fake->live(NULL));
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

void test_set_environment(const char *name, const char *value) {
    cr_assert((value ? setenv(name, value, 1) : unsetenv(name)) == 0);
}

void test_use_fake(const char *version, const char *settings) {
    char relative[64];
    snprintf(relative, sizeof relative, "lib/fake/cuda-%s/%s", version,
             SEAM_WINDOWS ? "nvcuda.dll" : "libcuda.so.1");
    test_set_environment("CUSEAM_DRIVER", test_build_path(relative));
    test_set_environment(FAKE_SETTINGS_VARIABLE, settings);
    test_set_environment("CUSEAM_TEST_DEVICE", "cuda");
}

void test_open_fake(const char *version, const char *settings) {
    test_use_fake(version, settings);
    test_open();
}

const fake_control *test_fake(void) {
    const char *variable = "CUSEAM_DRIVER";
    if (seam_starts_with(test_selector(), "hip")) variable = "CUSEAM_HIP_DRIVER";
    if (seam_starts_with(test_selector(), "musa")) variable = "CUSEAM_MUSA_DRIVER";
    const char *path = getenv(variable);
    seam_library *library;
    if (!path || seam_library_open(path, &library) != CUSEAM_OK) return NULL;
    const fake_control_getter get = (fake_control_getter)seam_library_function(library, FAKE_CONTROL_SYMBOL);
    const fake_control *control = get ? get() : NULL;
    /* A fake stays loaded, so that its counts last. */
    if (control) {
        static seam_library *_Atomic kept;
        seam_library *before = atomic_exchange(&kept, library);
        if (before) seam_library_close(before);
    } else {
        seam_library_close(library);
    }
    return control;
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
