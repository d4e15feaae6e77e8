/* What the commands share. They know the library through its public API alone. */
#ifndef SEAM_CLI_COMMAND_H
#define SEAM_CLI_COMMAND_H

#include "output.h"

#include <cuseam/cuseam.h>

/* The oldest GPU that every supported NVRTC can compile for. */
#define DEFAULT_ARCH "sm_75"

typedef struct text_list {
    const char **items;
    size_t count;
} text_list;

/* The command line. What it left out is null, false or empty. */
typedef struct request {
    const char *operand;
    const char *output_path, *depfile_path, *device;
    text_list archs, include_dirs, defines, options;
    bool json, ptx, fatbin, arch_specific;
} request;

/* One run of a command. */
typedef struct invocation {
    request request;
    cuseam_instance *instance;
    seam_text errors; /* what the library logged as errors */
    output out;
} invocation;

/* A command that fails leaves its reason as the library's last error. */
cuseam_status run_info(invocation *run);
cuseam_status run_compile(invocation *run);
cuseam_status run_selftest(invocation *run);
cuseam_status run_cache(invocation *run);

/* `info` shows the cache as `cache info` does. */
void describe_cache(invocation *run, const cuseam_cache_info *cache);

/* Each feature's name in JSON and in the self-test. */
extern const char *const feature_keys[];
cuseam_support support_of(const cuseam_device_info *device, cuseam_feature feature);

/* The command's copy of base/ has a message of its own. These make it the library's. */
#define FROM_BASE(status) cuseam_set_last_error(status, seam_message())
#define FAIL(status, ...) (seam_message_set(__VA_ARGS__), (void)FROM_BASE(status), (cuseam_status)(status))

#endif
