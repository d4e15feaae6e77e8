/* One of everything that a device can own, all used once. What the device lacks stays null. */
#ifndef TEST_THINGS_H
#define TEST_THINGS_H

#include <cuseam/cuseam.h>

/* Enough for a staged transfer. */
enum { THINGS_SIZE = 3 << 20 };

typedef struct things {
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
} things;

/* THINGS_SIZE bytes of pageable memory. */
extern unsigned char things_bytes[];

/* Both abort on a failure. */
void things_make(things *all, cuseam_instance *instance, const char *selector);
/* One by one, leaving the device open. */
void things_destroy(const things *all);

/* Makes a call of each part, and returns the first that does not give `status` and a message with `text`, or
   null. */
const char *things_all_refuse(const things *all, cuseam_status status, const char *text);

#endif
