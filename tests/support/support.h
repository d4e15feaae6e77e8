/* What every suite shares. Criterion runs each test in a process of its own. */
#ifndef TEST_SUPPORT_H
#define TEST_SUPPORT_H

#include "fakes/control.h"

#include <criterion/criterion.h>
#include <cuseam/cuseam.h>

#define OK(call) test_expect(CUSEAM_OK, "", (call), #call, __FILE__, __LINE__)
/* The call must give `status` and a message that holds `text`. */
#define FAILS(status, text, call) test_expect(status, text, (call), #call, __FILE__, __LINE__)

void test_expect(cuseam_status wanted, const char *text, cuseam_status got, const char *call,
                 const char *file, int line);

/* The fixture: TestSuite(name, .init = test_open, .fini = test_close, .timeout = TEST_TIMEOUT).
   CUSEAM_TEST_DEVICE selects the device (default "host"), and CUSEAM_TEST_MAX_DRIVER caps its driver. */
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
   is for CUSEAM_FAKE (fake/control.h). Call it before anything loads the driver. It selects "cuda". */
void test_use_fake(const char *version, const char *settings);

/* The controls of the driver that the selected vendor's variable (CUSEAM_DRIVER) names, or null if that is no
 * fake. */
const fake_control *test_fake(void);

/* Fails if a fake driver saw a violation or, unless a call was made to fail, still has objects. test_close
   does this too. */
void test_check_fake(void);

/* A null `value` removes the variable. */
void test_set_environment(const char *name, const char *value);

/* A path below the build tree, such as "lib/cuseam". The text lasts as long as the process. */
const char *test_build_path(const char *relative);

#endif
