/* How tests steer the fake driver. This header needs no SDK.

   The build has lib/fake/cuda-VERSION/libcuda.so.1 for 11.8, 12.0, 12.2, 12.4, 12.8, 13.0 and future, and
   lib/fake/cuda-stub/libcuda.so. Point CUSEAM_DRIVER at one, or call test_use_fake (support.h).

   CUSEAM_FAKE holds settings, apart by spaces or commas, and is read at the first call of the driver:

   gpus=N         N devices, up to 8 (default 1); with 0, cuInit gives NO_DEVICE
   no_peers       the devices cannot reach each other's memory
   mig            the devices are instances of one GPU: one PCI address, no peers
   uuid=HEX       the first device's UUID, 32 digits (dashes are skipped); uuid=0 makes every UUID zero
   cc=N           the compute capability, as 90 (the default) or 75
   memory=N       each device's memory in MiB (default 4096)
   no_vmm         no virtual memory management
   no_pools       no stream-ordered allocation
   no_concurrent  no concurrent managed access
   no_read_only   host memory cannot be registered for reading only
   refuse_handles claims the OS handle type and then refuses it
   hide=NAME      lookup does not find cuNAME; hide=NAME@VERSION hides just that signature; may be repeated
   init=CODE      cuInit gives CODE, such as 803, 804 or 100
   defer          work never runs inside the call that queues it, and runs late unless someone waits for it
   any_handle     external imports take what is not the fake's own descriptor, backed by private memory
   mesa_memory    external imports take lavapipe's descriptors, and skip their header

   External memory is shared memory from seam_shared_memory_create, or the fake's own exportable memory. An
   external semaphore is such memory too, whose first 8 bytes are the value (0 or 1 for a binary one).

   Beside queued work the fake stalls as the real driver does:

   waits for all of the context's work, and freezes other threads' calls that queue work
                  cuMemFree (but not of stream-ordered memory), cuMemFreeHost, cuMemHostUnregister,
                  cuArrayDestroy, cuMipmappedArrayDestroy, cuDestroyExternalSemaphore, loading a module,
                  cuCtxSetLimit to a new value, a launch that needs more stack (PTX: .local) than the context
                  has, and the creation of the 36th, 79th, 122nd, 164th ... live stream, once each
   waits for all of it, and holds up only its caller
                  cuCtxSynchronize, cuModuleUnload (which then freezes for what was queued meanwhile),
                  cuGraphicsUnregisterResource, a reset, and a context's
                  last release
   waits for its own stream
                  a launch, copy or fill behind 1020 others, a copy from host to host, a pageable download,
                  and a pageable upload of over 1 MiB or behind 4 MiB of them
   returns at once, but is a barrier: later work on any stream waits for all earlier work
                  a kernel's first cuModuleGetFunction, and its first launch if it uses printf or malloc; any
                  launch that is the first after the stack has changed

   To keep a stream busy, make it wait for a value, or launch `spin(int milliseconds)` (kernels/spin.c).

   Where cuda.h promises nothing, the fake gives the least. A pool grows in steps of 2 MiB, and keeps what is
   under its threshold also when another allocation fails. Pointer queries know a graph's allocation only from
   a launch until it is freed. A refused free under capture ruins the capture. Mapping, unmapping and
   unregistering an OpenGL object need a current OpenGL context.

   A violation is a call that a real driver may punish with a crash, a hang or wrong data: a wrong
   signature, no current context, an unknown handle or one from before a reset, a range outside an allocation,
   a write to read-only memory, a synchronize during capture, a first launch of a kernel that is not loaded,
   queued work that outlives its memory or module. It is printed and counted, and test_close fails on it. */
#ifndef FAKE_CONTROL_H
#define FAKE_CONTROL_H

#include <stdbool.h>
#include <stdint.h>

#define FAKE_SETTINGS_VARIABLE "CUSEAM_FAKE"

enum { FAKE_GL_NO_CONTEXT = -1, FAKE_GL_OTHER_VENDOR = -2 };

/* Names are as in "cuMemAlloc", without a suffix such as _v2. */
typedef struct fake_control {
    /* Calls so far. Null counts all, lookups too. "cuMemAdvise@12020" counts one signature of a name. */
    uint64_t (*calls)(const char *name);

    /* Makes the `nth` call from now (1 is the next) of `name` give `code` and do nothing; with `from_then_on`
       all later ones too. An `nth` of 0 ends it. A null name means any function but those that cannot fail
       on a live driver: the names of errors, cuCtxGetCurrent, cuCtxGetId, cuCtxPopCurrent and the capture
       mode. A lasting ILLEGAL_ADDRESS or MPS_CLIENT_TERMINATED (810) also drops the queued work, as a real
       one does. */
    void (*fail)(const char *name, uint64_t nth, int code, bool from_then_on);
    /* How many calls have been made to fail since a fault was last set, and the name of the first (or ""). */
    uint64_t (*failures)(void);
    const char *(*first_failure)(void);

    /* Driver objects alive. Null counts all. The kinds are "context" (each retain), "memory", "block",
       "reservation", "stream", "event", "graph", "module", "external", "image", "view", "semaphore",
       "pool", "graph_template" (a CUgraph), "graphics" (a registered resource). What
       the last release of a context takes with it stays counted, as a leak, unless the context was ruined.
       What a reset or cuCtxDestroy takes does not. */
    uint64_t (*live)(const char *kind);

    /* Gives the count since the last call and starts again at 0. `first` gets the first one's text. */
    uint64_t (*take_violations)(char first[256]);

    /* Ruins every context, as an illegal access does. Its device then never opens again in this process. */
    void (*lose_device)(void);

    /* From now on every call gives DEINITIALIZED. The fake does this by itself in an atexit handler that it
       adds in cuInit, so a handler that was added earlier meets a driver that has shut down. */
    void (*shut_down)(void);

    /* As lose_device, but calls give `code` from then on. */
    void (*lose_device_with)(int code);

    /* How many calls have frozen a context that had work queued, and the name of the last (or ""). */
    uint64_t (*freezes)(void);
    const char *(*last_freeze)(void);
    /* How many calls have put a barrier behind queued work. */
    uint64_t (*barriers)(void);

    /* How many threads are waiting or frozen in a call of `name` now. Null means in any call. */
    uint64_t (*waiting)(const char *name);
    /* Grows whenever a call of this thread has to wait for unfinished work, or is frozen. */
    uint64_t (*thread_waits)(void);

    /* Sets each device's memory, in bytes. What is allocated stays, also if it is more. */
    void (*set_memory)(uint64_t size);

    /* Launches so far that allowed programmatic stream serialization. */
    uint64_t (*programmatic_launches)(void);

    /* A pretend OpenGL. Gives this thread a context on the GPU with that ordinal, or one of FAKE_GL_*. */
    void (*gl_make_current)(int gpu);
    /* These give the name of a new, zeroed object, or 0. A texture is a GL_TEXTURE_2D, and its format is
       OpenGL's number, as 0x8058 for GL_RGBA8. */
    unsigned (*gl_create_buffer)(uint64_t size);
    unsigned (*gl_create_texture)(unsigned internal_format, uint32_t width, uint32_t height, unsigned levels);
    /* The object's bytes, with no padding. As OpenGL does, it waits for the work before the last unmap.
       Asking while the object is mapped is a violation. */
    void *(*gl_bytes)(unsigned name);
    void (*gl_delete)(unsigned name);
} fake_control;

/* The fake exports `const fake_control *fake_driver_control(void)`. Suites use test_fake (support.h). */
#define FAKE_CONTROL_SYMBOL "fake_driver_control"
typedef const fake_control *(*fake_control_getter)(void);

#endif
