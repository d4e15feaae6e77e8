/* Every kind of thing that has both a blocking and an `_async` release, behind one set of functions. */
#ifndef TEST_THINGS_H
#define TEST_THINGS_H

#include "work.h"

typedef enum thing_kind {
    THING_DEVICE_MEMORY,
    THING_PINNED_MEMORY,
    THING_SMALL_PINNED_MEMORY,
    THING_MANAGED_MEMORY,
    THING_STREAM_ORDERED_MEMORY,
    THING_EXPORTABLE_MEMORY,
    THING_IMPORTED_MEMORY,
    THING_MAPPED_BUFFER, /* the last kind of memory */
    THING_GRAPH,
    THING_MODULE,
    THING_EXTERNAL_MEMORY,
    THING_IMAGE,
    THING_SURFACE,
    THING_TEXTURE,
    THING_SEMAPHORE,
    THING_TIMELINE,
    THING_KIND_COUNT
} thing_kind;

/* The size of memory. From driver 12.2, pinned memory of the larger size is not kept for reuse. */
enum { THING_SIZE = 2 << 20, THING_SMALL_SIZE = 4096 };

typedef struct thing {
    thing_kind kind;
    const char *name;
    union {
        OpaqueCUdeviceptr memory;
        OpaqueCUgraphExec graph;
        OpaqueCUmodule module;
        OpaqueCUexternalMemory external;
        OpaqueCUmipmappedArray image;
        OpaqueCUsurfObject surface;
        OpaqueCUtexObject texture;
        OpaqueCUexternalSemaphore semaphore;
        cuseam_timeline *timeline;
    };
    OpaqueCUfunction affine; /* of a module */
    OpaqueCUarray array;     /* of an image */
} thing;

/* What things are made from. A graphics API's memory is played by exportable memory. */
typedef struct thing_sources {
    cuseam_exported_memory exported; /* of twice THING_SIZE */
    cuseam_external_memory_desc memory_desc;
    cuseam_semaphore_desc semaphore_desc;
    cuseam_image_desc image_desc;
    OpaqueCUexternalMemory external;
    OpaqueCUmipmappedArray image;
    OpaqueCUarray array;
} thing_sources;
extern thing_sources things_come_from;

/* Makes the sources on `device`. Call it before any other function here. */
void things_prepare(void);

/* A semaphore needs a fake driver, since only a graphics API can make a real one. */
bool thing_can_be_made(thing_kind kind);
thing thing_make(thing_kind kind);

typedef struct thing_set {
    thing all[THING_KIND_COUNT];
    size_t count;
    uint64_t alive_before; /* things_alive, after a trim */
} thing_set;

/* One of each kind that `is_wanted` and that can be made. Null wants all. */
thing_set things_make(bool (*is_wanted)(thing_kind));

/* Queues work that uses the thing, and says later whether that work gave the right result. */
cuseam_status thing_use(const thing *used, OpaqueCUstream stream);
bool thing_was_used(const thing *used);

cuseam_status thing_release(const thing *released);
cuseam_status thing_release_async(const thing *released, OpaqueCUstream stream);

/* The same for each thing of a set. A failure names the thing, and the test goes on. */
void things_use(const thing_set *used, OpaqueCUstream stream);
void things_expect_used(const thing_set *used);
void things_release(const thing_set *released);
void things_release_async(const thing_set *released, OpaqueCUstream stream);

/* Whether the driver frees the kind only by a call that freezes other threads. */
bool thing_freezes(thing_kind kind);

/* How many such things the fake driver has or, on the host device, how many OS handles are open. It is 0 on a
   real GPU. */
uint64_t things_alive(void);
/* Whether the set is back with the driver, as far as can be told: by things_alive, and on a real GPU by
   whether the driver knows the addresses of its memory. */
bool things_are_reclaimed(const thing_set *released);
/* Waits for that, with no call that could help it along, and fails the test if it does not come. */
#define EXPECT_RECLAIMED(set) things_expect_reclaimed(set, __func__, __LINE__)
void things_expect_reclaimed(const thing_set *released, const char *function, int line);

/* Every kind but the pinned memory that is kept for reuse. */
bool thing_is_not_kept(thing_kind kind);

/* OK and FAILS for a call that was given a thing. They name it, and let the test go on. */
#define THING_GIVES(status, each, call) thing_expect(status, each, call, #call, __LINE__)
#define THING_OK(each, call) THING_GIVES(CUSEAM_OK, each, call)
void thing_expect(cuseam_status wanted, const thing *given, cuseam_status got, const char *call, int line);

#endif
