/* The inside of the fake driver. One lock guards all of it; only waits and host functions let go of it. */
#ifndef FAKE_DRIVER_H
#define FAKE_DRIVER_H

#include "base/message.h"
#include "base/os/thread.h"
#include "functions.h"
#include "kernel.h"

#include <cuda.h>
#include <cuseam/os_handle.h>
#include <inttypes.h>
#include <stdatomic.h>

#define TRY(call)                                                                                            \
    do {                                                                                                     \
        const CUresult tried_ = (call);                                                                      \
        if (tried_ != CUDA_SUCCESS) return tried_;                                                           \
    } while (0)

static inline uint64_t round_up(uint64_t size, uint64_t unit) {
    return (size + unit - 1) / unit * unit;
}

static inline uint64_t smaller(uint64_t a, uint64_t b) {
    return a < b ? a : b;
}

/* entry.c */

enum needs {
    STARTED = 0,    /* only cuInit must have run */
    ANY_TIME = 1,   /* not even that */
    CONTEXT = 2,    /* a context that is not ruined must be current */
    UNSAFE = 4,     /* refused during a capture that is not relaxed */
    INFALLIBLE = 8, /* passed over when any function may be made to fail */
    UNLOCKED = 16,  /* touches only the thread's own state */
    QUEUES = 32     /* queues work, and so is held up while another thread freezes the context */
};

#define X(member, name, version, needs, count, types)                                                        \
    CUresult cu_##member(FAKE_PARAMETERS_##count types);                                                     \
    CUresult fake_entry_##member(FAKE_PARAMETERS_##count types);
FAKE_FUNCTIONS(X)
#undef X

enum { FUTURE_VERSION = 14000 };
extern const int fake_version; /* variants/version.c */
extern seam_mutex fake_lock;
extern _Thread_local bool fake_in_host_function;

/* Prints and counts it, and returns `result`. */
CUresult fake_violation(CUresult result, const char *format, ...) SEAM_PRINTF(2, 3);
/* After a failure a caller may have to leave things in an order that would otherwise be a violation. */
bool fake_has_failed_a_call(void);
const struct fake_control *fake_controls(void);
/* The name of the driver function that this thread is in. */
const char *fake_running_call(void);
/* Counts this thread in (1) or out (-1) of those that wait in that function. */
void fake_count_waiting(int change);

/* settings.c */

enum { MAX_GPUS = 8 };

typedef struct fake_settings {
    int gpus, capability, init_result;
    uint64_t memory;
    bool no_peers, mig, no_vmm, no_pools, no_concurrent, refuse_handles, defer, any_handle, mesa_memory;
    bool no_read_only;
    bool has_uuid, zero_uuids;
    CUuuid uuid;
    char hidden[1024]; /* each name between spaces */
} fake_settings;

extern fake_settings settings;
void fake_settings_read(void);
bool fake_is_hidden(const char *name, int version);

/* objects.c: a handle is the address of its object, and is looked up before it is followed. */

/* clang-format off */
#define FAKE_KINDS(X) \
    X(context) X(memory) X(block) X(reservation) X(stream) X(event) X(graph) X(module) X(external) X(image) \
    X(view) X(semaphore) X(function) X(level) X(graph_template) X(node) X(pool) X(graphics) X(link)
/* clang-format on */

#define X(name) KIND_##name,
typedef enum kind { FAKE_KINDS(X) KIND_COUNT } kind;
#undef X

typedef struct context context;

/* The first member of everything that has a handle. */
typedef struct object {
    struct object *next_in_bucket;
    kind kind;
    uint64_t serial;               /* tells it from a later object at the same address */
    context *owner;                /* null if it outlives contexts */
    void (*drop)(struct object *); /* releases what it holds; may be null */
} object;

/* How queued work names an object, which may be gone when the work runs. */
typedef struct reference {
    const void *handle;
    uint64_t serial;
} reference;

static inline reference reference_to(const object *target) {
    return (reference){target, target->serial};
}

extern _Atomic int64_t fake_live_counts[KIND_COUNT];

/* Zeroed, or null when out of memory. */
void *object_create(kind kind, size_t size, context *owner, void (*drop)(object *));
void object_destroy(void *handle);
void *object_find(kind kind, const void *handle);
void *object_follow(kind kind, reference reference);
/* Counts a violation if it gives null. */
void *object_require(kind kind, const void *handle);
/* Checks the handle first. */
CUresult object_destroy_handle(kind kind, void *handle);

typedef enum sweep {
    SWEEP_LEAKS,   /* the objects stay in the live counts */
    SWEEP_RUINS,   /* they could not have been destroyed, so they are no leaks */
    SWEEP_BY_RESET /* memory from pools stays, and no later object gets one of the handles */
} sweep;

/* Destroys what a context owns. */
void objects_sweep(const context *owner, sweep why);
bool objects_are_being_reset(void);
uint64_t fake_live(const char *kind_name);

/* Declares `name` as the object behind a handle, or returns. */
#define REQUIRE(type, name, kind, handle)                                                                    \
    type *name = object_require(KIND_##kind, (const void *)(uintptr_t)(handle));                             \
    if (!name) return CUDA_ERROR_INVALID_HANDLE

/* device.c */

enum { MULTIPROCESSORS = 16, DEFAULT_SHARED = 49152, MAX_BLOCK_THREADS = 1024, GRANULARITY = 2 << 20 };

bool device_exists(CUdevice device);
bool devices_are_peers(CUdevice a, CUdevice b);
/* 0 if it is unknown. */
int device_attribute(CUdevice_attribute attribute);
bool device_take_memory(CUdevice device, uint64_t size);
void device_return_memory(CUdevice device, uint64_t size);

/* context.c */

typedef struct stream stream;

/* A point in a queue. */
typedef struct ticket {
    uint64_t queue, position;
} ticket;

struct context {
    CUdevice device;
    unsigned users;
    uint64_t id;    /* 0: it does not exist now, though after a reset it may have users */
    unsigned peers; /* a bit for each device */
    CUresult ruin;
    stream *default_stream;
    struct queue *records; /* of the events that are recorded on the whole context */
    ticket barrier;        /* all new work waits for it */
    unsigned freezers, held_up, streams, stream_tables;
    uint64_t stack_size;
    bool stack_has_changed; /* since the last launch */
};

context *context_current(void);
CUresult context_check_current(void);
/* A null handle means the current one. Counts a violation unless it exists. */
CUresult context_require(CUcontext handle, context **found);
void contexts_ruin(CUresult code);

/* stalls.c: what waits here lets go of the lock. */

enum { FIRST_STACK_SIZE = 1024 };

/* Waits for all queued work, and meanwhile lets no other thread queue more. */
CUresult context_freeze(context *context);
void context_wait_for_thaw(context *context);
/* Does not wait, but all work that is queued from now on waits for all that is queued now. */
CUresult context_add_barrier(context *context);
CUresult context_make_room_for_stream(context *context);
CUresult context_set_stack(context *context, uint64_t size);
void context_return_stack(context *context);
uint64_t fake_barriers(void);
uint64_t fake_freezes(void);
const char *fake_last_freeze(void);

/* ranges.c: device addresses, and the host bytes behind them. */

typedef enum range_kind {
    RANGE_DEVICE,
    RANGE_POOL,
    RANGE_PINNED,
    RANGE_REGISTERED,
    RANGE_MANAGED,
    RANGE_MAPPED,
    RANGE_EXTERNAL,
    RANGE_GLOBAL,
    RANGE_GRAPH,
    RANGE_GRAPHICS,
    RANGE_RESERVATION
} range_kind;

enum { HOST_ACCESS = 1 << MAX_GPUS };
#define MOST_HOST_MEMORY (UINT64_C(16) << 30)

typedef struct range {
    object object;
    struct range *children[2];
    range_kind kind;
    uint64_t base, size;
    unsigned char *bytes;
    CUdevice device;
    unsigned access;            /* of a mapping: a bit for each device, and HOST_ACCESS */
    unsigned read_only;         /* those bits of `access` that cannot write; all, if it was registered so */
    struct pool *pool;          /* that it came from */
    struct graph_memory *graph; /* of a graph's allocation */
    struct pages *pages;        /* of a mapping or an external buffer */
    struct hints *hints;        /* of managed memory */
    bool on_host, is_freed;     /* the second: freed in stream order, which has yet to happen */
} range;

/* With a `base` of 0 it gets addresses that the host cannot use. `drop` must call range_remove. */
range *range_create(range_kind kind, uint64_t base, uint64_t size, context *owner, void (*drop)(object *));
void range_remove(range *range);
/* The first passes over a graph's allocation that is only an address for now. */
range *range_find(uint64_t address);
range *range_find_any(uint64_t address);
range *reservation_find(uint64_t address);
bool ranges_overlap(uint64_t base, uint64_t size);
/* Whether an address in no range could be the host's pageable memory. */
bool address_is_pageable(uint64_t address);
/* Counts a violation unless the range is in one allocation, or in mappings that lie side by side. */
CUresult range_check(uint64_t address, uint64_t size);
/* As range_check, and no part may be read-only for the device. */
CUresult range_check_writable(uint64_t address, uint64_t size, CUdevice device);
/* Whether a kernel in the context may touch it. Copies reach other GPUs' memory in any case. */
bool range_is_reached(const range *range, const context *context);
/* The bytes at an address, and in `size` how many of them follow in one piece. A pageable address is its
   own bytes. Null if it is neither. */
unsigned char *address_bytes(uint64_t address, uint64_t *size);

/* copy.c */

/* False if it met an address that is not memory. */
bool copy_bytes(uint64_t to, uint64_t from, uint64_t size);
/* Tells pageable memory, pinned memory and the memory of each device apart. */
uint64_t memory_place(uint64_t address);
/* For work that finds what it needs gone: counts a violation, ruins the context and returns true. */
bool work_lost(context *context, const char *what);

/* memory.c */

/* Device memory, which starts out as rubbish. Null when there is none left. */
range *memory_create(range_kind kind, uint64_t size);
/* The same, but the caller accounts for it. `drop` must call memory_remove. */
range *memory_create_uncharged(range_kind kind, uint64_t size, void (*drop)(object *));
void memory_remove(range *memory);
/* Counts a violation unless cuMemFree would take the address. */
CUresult memory_find_to_free(uint64_t address, range **memory);

/* pools.c */

/* For a caller that has seen work end, on the queue with this id or with 0 on all of the context's. What
   cuMemFreeAsync has freed there returns to its pool. Only a synchronize gives memory back to the device. */
void memory_give_back(const context *context, uint64_t queue, bool is_sync);
bool pool_is_reached(const struct pool *pool, CUdevice device);

/* pages.c: memory that processes share, alive while anything holds it. */

typedef struct pages {
    unsigned holders;
    cuseam_os_handle handle;
    unsigned char *bytes, *mapped;
    uint64_t size, mapped_size;
    bool is_block, on_host, is_charged; /* the first: cuMemCreate made it, in whichever process */
    CUdevice device;
} pages;

CUresult pages_create(uint64_t size, CUdevice device, bool on_host, pages **created);
/* Device memory that is never shared, and so takes no OS handle. */
CUresult pages_create_private(uint64_t size, CUdevice device, pages **created);
/* Leaves `handle` open. Gives INVALID_VALUE if it is not open, and UNKNOWN if it is no shared memory. */
CUresult pages_open(cuseam_os_handle handle, pages **opened);
bool pages_contain(const pages *pages, uint64_t offset, uint64_t size);
void pages_release(pages *pages);

/* queue.c */

/* Work is plain bytes and a function that runs them. It returns false if it must be tried again later. */
typedef bool (*work_function)(context *context, const void *data);

/* One for each sort of work. */
typedef struct work_kind {
    work_function run;
    CUgraphNodeType type;
    /* A digest of what a graph's update cannot change. May be null. */
    uint64_t (*fixed_part)(const void *data);
} work_kind;

enum { MAX_DEPENDENCIES = 64 };

typedef struct node_set {
    size_t count;
    CUgraphNode nodes[MAX_DEPENDENCIES];
} node_set;

struct stream {
    object object;
    struct queue *queue; /* outlives a destroyed stream until its work is done */
    struct capture *capture;
    uint64_t buffered; /* bytes of pageable uploads, up to `last_buffered` */
    ticket last_buffered;
    stream *next_capturing;
    node_set last_nodes; /* of its capture: the next node depends on them */
    bool is_unjoined, is_blocking;
};

struct queue *queue_create(context *context, bool is_default, bool is_blocking);
void queue_abandon(struct queue *queue);
/* It never waits. If the launch queue is now too full, the call waits as it ends, in queues_wait_for_room. */
CUresult queue_submit(struct queue *queue, work_function run, const void *data, size_t size, bool takes_slot);
/* The work of an event's record. */
bool run_record(context *owner, const void *data);
/* Makes the queue wait for all work that its context has now. */
CUresult queue_follow_context(struct queue *queue);
/* For work that is running: its queue stays busy for this long. */
void queue_take_time(uint64_t nanoseconds);
ticket queue_end(const struct queue *queue);
bool ticket_is_reached(ticket ticket);
bool run_ticket_wait(context *context, const void *data);

typedef struct host_call {
    CUhostFn function;
    void *argument;
} host_call;
bool run_host_call(context *context, const void *data);

/* These let go of the lock while they wait, and give the context's ruin. */
CUresult ticket_wait(const context *context, ticket ticket);
CUresult context_wait(const context *context);
void queues_wait_for_room(void);
/* Lets go of the lock until something may have changed. */
void queues_pause_call(void);
void queues_wake_calls(void);
bool context_has_work(const context *context);
uint64_t fake_thread_waits(void);
void queues_start(void);
void queues_stop_threads(void);
/* No work runs from now on. Takes the lock itself. */
void queues_halt(void);
/* What is queued now never runs. */
void queues_drop_work(void);

/* stream.c */

stream *stream_create(context *context, bool is_default, bool is_blocking);
/* Counts a violation if it gives null. */
stream *stream_require(CUstream handle);
/* Queues the work, or records it if the stream is capturing. */
CUresult stream_submit(stream *stream, const work_kind *kind, const void *data, size_t size);
CUresult stream_submit_wait(stream *stream, ticket ticket);
CUresult stream_wait(stream *stream);

#define REQUIRE_STREAM(name, handle)                                                                         \
    stream *name = stream_require(handle);                                                                   \
    if (!name) return CUDA_ERROR_INVALID_HANDLE

/* capture.c */

CUresult capture_record(stream *stream, const work_kind *kind, const void *data, size_t size);
/* Ruins the stream's capture, counts a violation and returns `result`. */
CUresult capture_break(stream *stream, CUresult result, const char *why);
/* These fail, and ruin the capture, if one forbids the call. */
CUresult captures_allow_unsafe_call(void);
CUresult captures_allow_wait(const context *context);
CUresult captures_allow_use(const stream *stream);
uint64_t capture_id(const stream *stream);
/* Makes `waiter` part of a capture, behind nodes that `recorder` has captured. */
CUresult capture_join(stream *waiter, uint64_t id, reference recorder, const node_set *behind);
void capture_leave(stream *stream);

/* graph.c */

typedef struct graph graph;

/* Null when out of memory. */
graph *graph_create(context *context);
/* Adds a node behind `last`, which is then that node alone. */
CUresult graph_add(graph *graph, const work_kind *kind, const void *data, size_t size, node_set *last);

/* A node's work, in a graph or in an instance of one. */
typedef struct step {
    const work_kind *kind;
    void *data;
    size_t size;
    uint64_t edges, fixed_part; /* digests */
} step;

/* Counts a violation if it gives null. */
const step *node_require(CUgraphNode handle);

/* graph_memory.c */

CUresult graph_memory_capture_alloc(stream *stream, uint64_t size, CUdeviceptr *address);
CUresult graph_memory_capture_free(stream *stream, uint64_t address);
/* Frees what a launch has left allocated: in stream order, or with a null stream at once. */
CUresult graph_memory_free(range *memory, stream *stream);
bool graph_memory_is_there(const range *memory);
/* These do nothing for a step that neither allocates nor frees. */
void graph_memory_hold(const step *step);
void graph_memory_let_go(const step *step);
void graph_memory_note_launch(const step *step);
/* Whether the steps can be launched now, and the memory for it. */
CUresult graph_memory_check_launch(const step *steps, size_t count, bool frees_on_launch);
CUresult graph_memory_reserve(const step *steps, size_t count, CUdevice device);

/* launch.c */

/* Gives a launch's work with other parameters and the same attributes. It lasts while the lock is held. */
CUresult launch_change(const void *job, const CUDA_KERNEL_NODE_PARAMS *parameters, const void **changed,
                       size_t *size);
uint64_t launch_stack_size(const void *job);
uint64_t fake_programmatic_launches(void);

/* images.c: images are stored row by row with no padding, one mip level after another. */

typedef struct level {
    object object;
    struct image *image;
    CUDA_ARRAY3D_DESCRIPTOR format;
    unsigned char *bytes;
    uint64_t texel_size, width, height, depth;
} level;

/* 0 if the driver does not take the format or the count of levels. */
uint64_t image_size(const CUDA_ARRAY3D_DESCRIPTOR *format, unsigned level_count);
/* The image holds the pages. One that is borrowed is not for cuMipmappedArrayDestroy. */
CUresult image_create_on(pages *pages, uint64_t offset, const CUDA_ARRAY3D_DESCRIPTOR *format,
                         unsigned level_count, bool is_borrowed, CUmipmappedArray *created);

/* external.c */

/* Device addresses for a part of the pages, which it holds. Null when out of memory. */
range *buffer_create_on(pages *pages, uint64_t offset, uint64_t size, range_kind kind);

/* opengl.c: the controls of these names. */

void fake_gl_make_current(int gpu);
unsigned fake_gl_create_buffer(uint64_t size);
unsigned fake_gl_create_texture(unsigned internal_format, uint32_t width, uint32_t height, unsigned levels);
void *fake_gl_bytes(unsigned name);
void fake_gl_delete(unsigned name);

/* module.c, and the readers of code */

enum { MAX_PARAMETERS = 512, MAX_PARAMETER_BYTES = 32768 };

typedef struct kernel_shape {
    uint32_t parameter_count, static_shared, stack_size, max_threads, cluster[3];
    uint16_t offsets[MAX_PARAMETERS], sizes[MAX_PARAMETERS];
    bool calls_driver; /* by printf or malloc */
} kernel_shape;

typedef struct fake_function {
    object object;
    struct module *module;
    struct fake_function *next;
    kernel_shape shape;
    const fake_twin *twin;
    uint32_t max_dynamic_shared;
    bool was_looked_up, was_launched, is_loaded, allows_large_clusters;
    char name[];
} function;

typedef struct module {
    object object;
    function *functions;
    struct global *globals;
    char problem[160]; /* for the error log */
} module;

CUresult module_add_kernel(module *module, const char *name, size_t length, const kernel_shape *shape);
/* Gives its bytes, zeroed, or null when out of memory. */
unsigned char *module_add_global(module *module, const char *name, size_t length, uint64_t size);
CUresult module_read_ptx(module *module, const char *text);
CUresult module_read_cubin(module *module, const unsigned char *image);

/* os/ */

/* Addresses that nothing else will take and that the host cannot use, or null. */
void *os_reserve(uint64_t size, uint64_t alignment);
void os_unreserve(void *address, uint64_t size);
/* Lets the host use shared memory at reserved addresses, and undoes that. */
bool os_expose(void *address, uint64_t size, cuseam_os_handle handle);
void os_conceal(void *address, uint64_t size);
bool os_is_writable(void *address);
/* 0 if it cannot be told. */
uint64_t os_shared_memory_size(cuseam_os_handle handle);

#endif
