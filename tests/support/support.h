/* What every suite shares. Criterion runs each test in a process of its own. */
#ifndef TEST_SUPPORT_H
#define TEST_SUPPORT_H

#include "fakes/control.h"

#include <criterion/criterion.h>
#include <cuseam/cuseam.h>

#define OK(call) test_expect(CUSEAM_OK, "", (call), #call, __FILE__, __LINE__)
/* The call must give `status` and a message that holds `text`. */
#define FAILS(status, text, call) test_expect(status, text, (call), #call, __FILE__, __LINE__)

/* Aborts on a failure. It serves where Criterion does not look: in a forked child, or a program of its own.
 */
#define MUST CUSEAM_ASSERT_OK

/* Time limits: one for what is sure to happen, and one that is meant to run out. */
#define LONG_WAIT CUSEAM_MILLISECONDS(60000)
#define SHORT_WAIT CUSEAM_MILLISECONDS(20)

void test_expect(cuseam_status wanted, const char *text, cuseam_status got, const char *call,
                 const char *file, int line);

/* Most suites are TestSuite(name, .init = test_open, .fini = test_close, .timeout = TEST_TIMEOUT), which
   opens `instance` and `device`. CUSEAM_TEST_DEVICE selects the device (default "host"), and
   CUSEAM_TEST_MAX_DRIVER caps its driver's version. */
enum { TEST_TIMEOUT = 120 };
extern cuseam_instance *instance;
extern cuseam_device *device;
void test_open(void);
void test_close(void);
const char *test_selector(void);
cuseam_instance_options test_options(void);

/* Skips the test, saying why, if the device lacks the feature. */
void test_require(cuseam_feature feature);

/* Makes this process, and those that it starts, use a fake driver: `version` is as "13.0", and `settings`
   is for CUSEAM_FAKE (fakes/control.h). Call it before anything loads the driver. It selects "cuda". */
void test_use_fake(const char *version, const char *settings);

/* test_use_fake, and then test_open. */
void test_open_fake(const char *version, const char *settings);

/* The fake driver's controls, or null if the selected vendor's driver is not a fake. */
const fake_control *test_fake(void);

/* Results for the fake's `fail`. They have the values of CUDA_ERROR_..., so that a test needs no SDK. */
enum {
    RESULT_INVALID_VALUE = 1,
    RESULT_OUT_OF_MEMORY = 2,
    RESULT_DEVICE_UNAVAILABLE = 46,
    RESULT_INVALID_DEVICE = 101,
    RESULT_INVALID_PTX = 218,
    RESULT_OPERATING_SYSTEM = 304,
    RESULT_ILLEGAL_ADDRESS = 700,
    RESULT_NOT_SUPPORTED = 801,
    RESULT_UNKNOWN = 999
};

/* The toolkit that holds the fake NVRTC, for test_build_path. */
#define TEST_FAKE_TOOLKIT "lib/fake/toolkit"
#define TEST_FAKE_NVRTC TEST_FAKE_TOOLKIT "/lib64/libnvrtc.so.12"

/* Fails if a fake driver saw a violation or, unless a call was made to fail, still has objects. test_close
   does this too. */
void test_check_fake(void);

/* A null `value` removes the variable. */
void test_set_environment(const char *name, const char *value);

/* A path below the build tree, such as "lib/cuseam". The text lasts as long as the process. */
const char *test_build_path(const char *relative);

#endif
