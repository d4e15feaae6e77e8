/* Each driver version, and each cap on a newer one, picks its own signatures and gives the same results. */
#include "each_feature.h"

TestSuite(fallbacks, .fini = test_close, .timeout = TEST_TIMEOUT);

enum { THE_HOST = -1, NOWHERE = -2 };

static int hint_of(OpaqueCUdeviceptr memory, int attribute) {
    int value;
    OK(cuseam_context_push(device));
    TEST_DRIVER("cuMemRangeGetAttribute", 8000, (int *, size_t, int, OpaqueCUdeviceptr, size_t), &value,
                sizeof value, attribute, memory, 4);
    OK(cuseam_context_pop(device));
    return value;
}

/* The device is the second GPU, so that its ordinal is neither 0 nor the host's. */
static void check_hints_reach_the_driver(void) {
    enum { PREFERRED = 2, ACCESSED_BY = 3, LAST_PREFETCH = 4 };
    const struct {
        cuseam_location location;
        int ordinal;
    } cases[] = {{CUSEAM_LOCATION_HOST, THE_HOST},
                 {CUSEAM_LOCATION_DEVICE, 1},
                 {CUSEAM_LOCATION_HOST_NUMA_BASE, THE_HOST}};
    OpaqueCUdeviceptr memory;
    OK(cuseam_alloc_managed(device, 4, &memory, NULL));
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        OK(cuseam_memory_advise(device, memory, 4, CUSEAM_ADVICE_SET_PREFERRED_LOCATION, cases[i].location));
        OK(cuseam_memory_advise(device, memory, 4, CUSEAM_ADVICE_SET_ACCESSED_BY, cases[i].location));
        OK(cuseam_memory_prefetch(device, memory, 4, cases[i].location, CUSEAM_DEFAULT_STREAM));
        for (int attribute = PREFERRED; attribute <= LAST_PREFETCH; attribute++)
            cr_assert_eq(hint_of(memory, attribute), cases[i].ordinal);
    }
    OK(cuseam_memory_advise(device, memory, 4, CUSEAM_ADVICE_UNSET_PREFERRED_LOCATION, CUSEAM_LOCATION_HOST));
    cr_assert(hint_of(memory, PREFERRED) == NOWHERE && hint_of(memory, ACCESSED_BY) == THE_HOST);
}

static void check_used(const char *function, bool expected) {
    cr_expect_eq(test_fake()->calls(function) > 0, expected, "%s was %s", function,
                 expected ? "not used" : "used");
}

static void check_version(const char *driver, const char *cap, uint32_t version) {
    test_use_fake(driver, "gpus=2 defer");
    test_set_environment("CUSEAM_TEST_DEVICE", "cuda:1");
    test_set_environment("CUSEAM_TEST_MAX_DRIVER", cap);
    test_open();
    cr_assert_eq(test_device_info().driver_version, version);
    check_features((version < 12020 ? FEATURE(MANAGED_HINTS) : 0) |
                       (version < 12040 ? FEATURE(ARGUMENT_CHECKS) : 0) |
                       (version < 12080 ? FEATURE(COPY_BATCH) : 0),
                   (version < 12020 ? FEATURE(EXPORTABLE_HOST_MEMORY) : 0) |
                       (version < 12080 ? FEATURE(PACKED_10_BIT) : 0));
    use_each_feature();
    check_hints_reach_the_driver();

    check_used("cuMemAdvise@8000", version < 12020);
    check_used("cuMemAdvise@12020", version >= 12020);
    check_used("cuMemPrefetchAsync@8000", version < 12020);
    check_used("cuMemPrefetchAsync@12020", version >= 12020);
    check_used("cuFuncGetParamInfo", version >= 12040);
    check_used("cuFuncLoad", version >= 12040);
    check_used("cuMemcpyAsync", version < 12080);
    check_used("cuMemcpyBatchAsync@12080", version >= 12080 && version < 13000);
    check_used("cuMemcpyBatchAsync@13000", version >= 13000);

    cuseam_native_function function;
    FAILS(CUSEAM_ERROR_NOT_FOUND, "cuMemAlloc",
          cuseam_native_driver_function(device, "cuMemAlloc", version + 10, &function));
}

#define VERSION_TEST(name, driver, cap, version)                                                             \
    Test(fallbacks, suit_##name) {                                                                           \
        check_version(driver, cap, version);                                                                 \
    }

VERSION_TEST(driver_12_0, "12.0", NULL, 12000)
VERSION_TEST(driver_12_2, "12.2", NULL, 12020)
VERSION_TEST(driver_12_4, "12.4", NULL, 12040)
VERSION_TEST(driver_12_8, "12.8", NULL, 12080)
VERSION_TEST(driver_13_0, "13.0", NULL, 13000)
VERSION_TEST(a_future_driver, "future", NULL, 14000)
VERSION_TEST(a_cap_of_12_0, "13.0", "12000", 12000)
VERSION_TEST(a_cap_of_12_1, "13.0", "12010", 12010)
VERSION_TEST(a_cap_of_12_2, "13.0", "12020", 12020)
VERSION_TEST(a_cap_of_12_4, "13.0", "12040", 12040)
VERSION_TEST(a_cap_of_12_8, "13.0", "12080", 12080)
VERSION_TEST(a_cap_of_12_9_on_a_future_driver, "future", "12090", 12090)
VERSION_TEST(a_driver_older_than_the_cap, "12.2", "13000", 12020)
