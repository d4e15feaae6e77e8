/* Calls a function again and again with one argument wrong, and at last with all of them right.

   Each argument is written with a macro that says what it is, and so in which ways it can be wrong. A wrong
   call must give that way's status and a message, and leave its outputs null. The right one must succeed. */
#ifndef TEST_MISUSE_H
#define TEST_MISUSE_H

#include "handles.h"

#define MISUSE(function, ...) MISUSE_AFTER(CUSEAM_OK, function, __VA_ARGS__)
/* `first` is a call that must come before the function can succeed. */
#define MISUSE_AFTER(first, function, ...)                                                                   \
    for (misuse_begin(#function), OK(first); misuse_next();) misuse_check_result(function(__VA_ARGS__))

void misuse_begin(const char *function);
bool misuse_next(void);
void misuse_check_result(cuseam_status status);
/* For a function that has a test of its own. */
void misuse_mark_covered(const char *function);
/* Fails for each export of the core that was neither misused nor marked as covered. */
void misuse_expect_all_exports(void);

/* The ways to be wrong, as bits. */
enum {
    NULL_POINTER = 1 << 0, /* a null pointer */
    NULL_HANDLE = 1 << 1,  /* a null handle */
    DESTROYED = 1 << 2,    /* or closed, or freed */
    FOREIGN = 1 << 3,      /* another device's handle */
    OTHER_KIND = 1 << 4,
    LAST_BYTES = 1 << 5, /* so near the allocation's end that the range passes it */
    ZERO = 1 << 6,
    ONE_PAST = 1 << 7, /* just above the right number */
    NEAR_LARGEST = 1 << 8,
    LARGEST = 1 << 9,
    PAST_LIMIT = 1 << 10, /* the largest again, where that gives CUSEAM_ERROR_LIMIT */
    NO_SIZE = 1 << 11,    /* this and the next four are about `struct_size` */
    SHORT_SIZE = 1 << 12,
    ODD_SIZE = 1 << 13,
    HUGE_SIZE = 1 << 14,
    POINTER_SIZE = 1 << 15,
    UNKNOWN_BITS = 1 << 16,
    ANY_HANDLE = NULL_HANDLE | DESTROYED | FOREIGN | OTHER_KIND,
    ANY_SIZE = NO_SIZE | SHORT_SIZE | ODD_SIZE | HUGE_SIZE | POINTER_SIZE
};

void *misuse_handle(const char *name, unsigned ways, size_t offset);
void *misuse_pointer(const char *name, const void *right);
void *misuse_struct(const char *name, unsigned ways, const void *right, size_t size);
void *misuse_output(const char *name, unsigned ways, size_t size);
uint64_t misuse_number(const char *name, unsigned ways, uint64_t right);

#define SOME_HANDLE(ways, field)                                                                             \
    (*(__typeof__(live.field) *)misuse_handle(#field, ways, offsetof(handles, field)))
#define INSTANCE SOME_HANDLE(NULL_POINTER, instance)
#define DEVICE SOME_HANDLE(NULL_POINTER | DESTROYED, device)
#define HANDLE(field) SOME_HANDLE(ANY_HANDLE, field)
/* Where null does nothing, or is the default stream. */
#define HANDLE_OR_NULL(field) SOME_HANDLE(ANY_HANDLE & ~NULL_HANDLE, field)
#define STREAM HANDLE_OR_NULL(stream)
/* The start of a range, which may be another device's. */
#define RANGE(field) SOME_HANDLE(NULL_HANDLE | DESTROYED | LAST_BYTES, field)

#define POINTER(right) misuse_pointer(#right, right)
#define OPTIONS(type)                                                                                        \
    (type *)misuse_struct(#type, ANY_SIZE, &(type){.struct_size = sizeof(type)}, sizeof(type))
#define INFO(type)                                                                                           \
    (type *)misuse_struct(#type, NULL_POINTER | ANY_SIZE, &(type){.struct_size = sizeof(type)}, sizeof(type))
#define INPUT_STRUCT(right)                                                                                  \
    (__typeof__(right) *)misuse_struct(#right, NULL_POINTER | ANY_SIZE, &(right), sizeof(right))
#define OUT(type) (type *)misuse_output(#type, NULL_POINTER, sizeof(type))
#define OPTIONAL_OUT(type) (type *)misuse_output(#type, 0, sizeof(type))

#define NUMBER(ways, right) misuse_number(#right, ways, right)
#define NEW_SIZE NUMBER(ZERO | NEAR_LARGEST | LARGEST, ALLOCATION_SIZE)
#define RANGE_SIZE NUMBER(ONE_PAST | NEAR_LARGEST | LARGEST, ALLOCATION_SIZE)
#define ENUM(right) ((uint32_t)NUMBER(LARGEST, right))
#define OS_HANDLE(right) ((cuseam_os_handle)NUMBER(NEAR_LARGEST | LARGEST, (uint64_t)(right)))
#define FLAGS ((uint32_t)NUMBER(UNKNOWN_BITS, 0))
#define INDEX NUMBER(NEAR_LARGEST | LARGEST, 0)

#endif
