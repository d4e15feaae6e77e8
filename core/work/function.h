/* A kernel, with all that a launch is checked against. */
#ifndef SEAM_WORK_FUNCTION_H
#define SEAM_WORK_FUNCTION_H

#include "device/object.h"

typedef struct seam_function {
    seam_object object;
    int32_t parameter_count; /* -1 if unknown */
    uint32_t max_block_threads, max_shared_size;
    _Atomic uint32_t shared_size; /* what it has been opted into */
    _Atomic uint64_t serial;      /* tells it from a later kernel with its bits; 0 until it is captured */
    const char *name;             /* in this block, after the sizes */
    uint32_t parameter_sizes[];
} seam_function;

extern const seam_kind seam_function_kind;

#endif
