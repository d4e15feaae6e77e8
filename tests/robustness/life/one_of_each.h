/* One handle of each kind that a device can own, each used once. What the device lacks stays null. */
#ifndef TEST_ONE_OF_EACH_H
#define TEST_ONE_OF_EACH_H

#include <cuseam/cuseam.h>

/* Enough for a staged transfer. */
enum { STAGED_SIZE = 3 << 20 };

typedef struct one_of_each {
    cuseam_device *device;
    OpaqueCUstream stream;
    OpaqueCUevent event;
    OpaqueCUdeviceptr memory, pinned, managed, registered, pooled, exportable, imported;
    OpaqueCUmodule module;
    OpaqueCUfunction affine;
    OpaqueCUgraphExec graph;
    cuseam_timeline *timeline, *received;
    cuseam_listener *listener;
    cuseam_channel *near_end, *far_end;
    char address[64];
} one_of_each;

/* STAGED_SIZE bytes of pageable memory. */
extern unsigned char pageable_bytes[];

/* Opens a device and makes the handles. This function and the next abort on a failure. */
void one_of_each_create(one_of_each *all, cuseam_instance *instance, const char *selector);
/* Destroys the handles one by one, leaving the device open. */
void one_of_each_destroy(const one_of_each *all);

/* Makes a call of each part, and returns the first that does not give `status` and a message with `text`, or
   null. */
const char *first_call_not_refused(const one_of_each *all, cuseam_status status, const char *text);

#endif
