/* Functions of other libraries, from stand-ins that lie as pip lays them out. */
#include "concurrency.h"

#include <cuseam/native.h>
#include <dlfcn.h>

/* As cublas_v2.h renames its functions. */
#define blas_number blas_number_v2
int blas_number(void);
int solver_number(void);

#define ENVIRONMENT "lib/fake/libraries"

static void set_up(void) {
    test_set_environment("CUDA_HOME", NULL);
    test_set_environment("CUDA_PATH", NULL);
    test_set_environment("VIRTUAL_ENV", test_build_path(ENVIRONMENT));
    test_open();
}

TestSuite(libraries, .init = set_up, .fini = test_close, .timeout = TEST_TIMEOUT);

static int (*number)(void);
static cuseam_native_function untyped;

static cuseam_status find_blas(int thread) {
    int (*found)(void);
    CUSEAM_TRY(CUSEAM_LIBRARY_FUNCTION(device, "cublas", thread % 2 ? 12 : 0, blas_number, &found));
    return found() == 12 + 100 ? CUSEAM_OK : test_thread_failed("another cuBLAS was taken");
}

Test(libraries, are_found_in_pips_folders_with_what_they_need_and_in_a_version_that_suits_the_driver) {
    test_run_threads(4, find_blas);
    OK(CUSEAM_LIBRARY_FUNCTION(device, "cusolver", 11, solver_number, &number));
    cr_assert_eq(number(), 1000 + 12 + 100);
    FAILS(CUSEAM_ERROR_NOT_FOUND, "too new for the driver",
          CUSEAM_LIBRARY_FUNCTION(device, "cublas", 19, blas_number, &number));
    cr_assert(!number);
    FAILS(CUSEAM_ERROR_NOT_FOUND, "libcublas.so.12 has no function \"blas_number\"",
          cuseam_native_library_function(device, "cublas", 12, "blas_number", &untyped));
}

Test(libraries, that_the_process_has_loaded_come_first) {
    cr_assert(dlopen(test_build_path(ENVIRONMENT "/elsewhere/libcublas.so.12"), RTLD_NOW), "%s", dlerror());
    OK(CUSEAM_LIBRARY_FUNCTION(device, "cublas", 0, blas_number, &number));
    cr_assert_eq(number(), 7);
}

Test(libraries, that_are_missing_or_broken_give_the_cause_and_the_folders) {
    FAILS(CUSEAM_ERROR_NOT_FOUND, "site-packages/nvidia/cusolver/lib",
          cuseam_native_library_function(device, "absent", 0, "f", &untyped));
    FAILS(CUSEAM_ERROR_NOT_FOUND, "libbroken.so.3 is not a shared library",
          cuseam_native_library_function(device, "broken", 3, "f", &untyped));
    const char *const paths[] = {"", "../cublas", "libcublas.so.12"};
    for (size_t i = 0; i < sizeof paths / sizeof *paths; i++)
        FAILS(CUSEAM_ERROR_INVALID_ARGUMENT, "such as \"cublas\"",
              cuseam_native_library_function(device, paths[i], 0, "f", &untyped));

    cuseam_device *host;
    OK(cuseam_device_open(instance, "host", &host));
    FAILS(CUSEAM_ERROR_WRONG_DEVICE, "CUDA",
          CUSEAM_LIBRARY_FUNCTION(host, "cublas", 0, blas_number, &number));
    FAILS(CUSEAM_ERROR_UNSUPPORTED, "", cuseam_native_library_function(host, "cublas", 0, "f", &untyped));
}
