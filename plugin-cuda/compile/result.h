/* What compiling and linking share. */
#ifndef COMPILE_RESULT_H
#define COMPILE_RESULT_H

#include "base/fork_guard.h"
#include "compile/cache/cache.h"
#include "compile/find/search.h"
#include "device/backend.h"

struct compilers {
    compiler_search search;
    kernel_cache cache;
    seam_fork_guard callers; /* of any slot, since each takes the locks of the two above */
};

/* Fresh or cached, a result is the bytes of a cache entry. Start it as {0}. */
typedef struct compiled {
    cuseam_plugin_binary binary; /* first, so that its address is this struct's */
    cuseam_binary_info info;
    cache_entry entry;
    char *bytes;
    seam_names files;
    /* A link's inputs, into which its names point, and their logs with its own. */
    struct compiled *parts;
    size_t part_count;
    char *joined_log;
} compiled;

/* Frees all that it holds, and zeroes it. */
void compiled_clear(compiled *result);

/* Fills in the entry, the files, and what `info` says of the cache and the compiler. */
cuseam_status compile_source(cuseam_backend *backend, const cuseam_source *source, const compile_goal *goal,
                             compiled *result);

typedef struct binary_order {
    const char *name;
    compile_goal goal;
    bool is_arch_specific;
    cuseam_status (*make)(const void *argument, const compile_goal *goal, compiled *result);
    const void *argument;
} binary_order;

/* Does all of a slot but for the order's `make`. */
cuseam_status make_binary(cuseam_backend *backend, const binary_order *order,
                          const cuseam_plugin_binary **binary);

#endif
