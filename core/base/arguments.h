/* Checks of what callers pass. */
#ifndef SEAM_ARGUMENTS_H
#define SEAM_ARGUMENTS_H

#include "base/message.h"

#include <cuseam/os_handle.h>
#include <inttypes.h>

#define SEAM_INVALID(...) SEAM_FAIL(CUSEAM_ERROR_INVALID_ARGUMENT, __VA_ARGS__)

#define SEAM_NOT_NULL(pointer)                                                                               \
    do {                                                                                                     \
        if (!(pointer)) return SEAM_INVALID("%s: `%s` is null", __func__, #pointer);                         \
    } while (0)

/* Checks an output and zeroes it. It comes before all other checks, so that outputs are null on failure. */
#define SEAM_OUTPUT(pointer)                                                                                 \
    do {                                                                                                     \
        SEAM_NOT_NULL(pointer);                                                                              \
        memset(pointer, 0, sizeof *(pointer)); /* NOLINT(bugprone-sizeof-expression) */                      \
    } while (0)

cuseam_status seam_struct_check(const void *theirs, size_t our_size, size_t minimum, size_t alignment,
                                const char *type);
cuseam_status seam_struct_read(void *ours, size_t size, const void *theirs, size_t minimum, size_t alignment,
                               const char *type);
void seam_struct_write(void *theirs, const void *ours, size_t size);

#define SEAM_SIZE_THROUGH(type, field) (offsetof(type, field) + sizeof(((type *)0)->field))

/* A field that a struct from an older caller or core may lack, or else 0. */
#define SEAM_FIELD_OR_ZERO(type, pointer, field)                                                             \
    ((pointer)->struct_size >= SEAM_SIZE_THROUGH(type, field) ? (pointer)->field : 0)

/* Copies the caller's struct, of any age, to `ours`; null gives all zero. It must reach through `field`,
   the last one without a default. */
#define SEAM_STRUCT_READ(type, field, ours, theirs)                                                          \
    seam_struct_read(ours, sizeof(type), theirs, SEAM_SIZE_THROUGH(type, field), _Alignof(type), #type)
/* Checks an output struct before the work. It must reach through `field`. */
#define SEAM_STRUCT_CHECK(type, field, theirs)                                                               \
    seam_struct_check(theirs, sizeof(type), SEAM_SIZE_THROUGH(type, field), _Alignof(type), #type)
/* Fills a checked output struct, as far as the caller knows it. */
#define SEAM_STRUCT_WRITE(theirs, ours) seam_struct_write(theirs, ours, sizeof *(ours))

/* Refuses bits outside `known`. A `reserved` field has none known. */
cuseam_status seam_check_flags(uint32_t flags, uint32_t known, const char *field);
cuseam_status seam_check_os_handle(cuseam_os_handle handle);

#endif
