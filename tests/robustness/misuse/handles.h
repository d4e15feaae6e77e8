/* Three sets with one handle of every kind: live ones, destroyed ones and another device's. */
#ifndef TEST_MISUSE_HANDLES_H
#define TEST_MISUSE_HANDLES_H

#include "work.h"

enum { ALLOCATION_SIZE = 4096 }; /* of each allocation */

typedef struct handles {
    cuseam_instance *instance;
    cuseam_device *device;
    OpaqueCUdeviceptr memory, second_memory, managed, pinned, ordered, exportable, growable;
    OpaqueCUstream stream;
    OpaqueCUevent event;
    OpaqueCUmodule module;
    OpaqueCUfunction function;
    OpaqueCUgraphExec graph;
    cuseam_binary *binary;
    OpaqueCUexternalMemory external;
    OpaqueCUexternalSemaphore semaphore;
    OpaqueCUmipmappedArray image;
    OpaqueCUarray array;
    OpaqueCUgraphicsResource gl_buffer, gl_image;
    OpaqueCUsurfObject surface;
    OpaqueCUtexObject texture;
    cuseam_timeline *timeline;
    cuseam_listener *listener;
    cuseam_channel *channel; /* two messages wait in it, and a connection at the listener */
    char address[64];
} handles;

/* `destroyed` were the live device's, but for their `device`, which is another that was closed. `foreign` are
   of a second GPU in a second instance. */
extern handles live, destroyed, foreign;

/* Descriptions that the library accepts. */
extern cuseam_source valid_source;
extern cuseam_external_memory_desc valid_memory_desc;
extern cuseam_semaphore_desc valid_semaphore_desc;
extern const cuseam_image_desc valid_image_desc;

enum { GL_TEXTURE_2D = 0x0de1, GL_RGBA8 = 0x8058 };
extern unsigned gl_buffer_name, gl_image_name;

void handles_create(void);
void handles_destroy(void);

#endif
