/* The objects that a device or an instance owns, found by kind and bits, or by address.

   Readers on different threads write to different cache lines and so never contend; a writer waits for
   them to leave. Sections are short and call no plugin. An object that was found stays valid after the
   section, because the API forbids destroying a handle during a call that uses it. */
#ifndef SEAM_REGISTRY_REGISTRY_H
#define SEAM_REGISTRY_REGISTRY_H

#include "base/os/thread.h"
#include "base/range_tree.h"

#include <cuseam/label.h>
#include <stdatomic.h>

typedef struct seam_object seam_object;

/* What the driver's call that releases a thing does beside a busy device. */
typedef enum seam_cost {
    SEAM_COST_NONE,      /* it returns at once */
    SEAM_COST_WHEN_IDLE, /* as the next, and the thing is small, so it is kept until the device is idle */
    SEAM_COST_STALLS,    /* it waits for all queued work, and holds up every other thread meanwhile */
    SEAM_COST_KEEP       /* the same, and the thing can be used again instead */
} seam_cost;

/* All that the core knows of one kind of handle. */
typedef struct seam_kind {
    const char *name;     /* for messages: "stream" */
    const char *hint;     /* optional: what to do about an unknown handle */
    bool is_memory;       /* the object is a seam_span, and is found by address too */
    bool is_used_by_work; /* so its release comes after a wait for that work */
    seam_cost cost;
    /* Optional: the cost, where it differs from object to object. */
    seam_cost (*cost_of)(cuseam_device *device, const seam_object *object);
    /* Optional: the memory that an object holds, unless it is memory. */
    uint64_t (*size_of)(const seam_object *object);
    /* Optional, at close and before the wait for the device: ends whatever could block that. */
    void (*interrupt)(cuseam_device *device, seam_object *object);
    /* Releases all that the object holds, but not the object's own block, whatever it returns. It may run on
       any thread. After a fork (seam_forked) it calls no plugin, takes no lock and joins no thread. Optional.
     */
    cuseam_status (*release)(cuseam_device *device, seam_object *object);
} seam_kind;

/* The first member of a block from malloc. Zero it, then set `kind` and `bits`. */
struct seam_object {
    const seam_kind *kind;
    uint64_t bits;
    bool borrowed;          /* its owner is elsewhere, so nothing waits for it and its bits may be reused */
    bool stale;             /* its bits now name a newer object, so no lookup finds it */
    _Atomic uint64_t loans; /* borrows of it while it was known, each of which a destroy ends in its place */
    bool must_release_before_return; /* the caller's own memory, which is theirs again when the destroy
                                        returns */
    seam_object *parent, *children;  /* children go first when their parent is destroyed */
    seam_object *next, *previous;    /* siblings, newest first */
    seam_object *next_in_bucket;
    atomic_uint retired_children; /* taken out but not yet released; the object must outlast them */
    bool is_retired_child;        /* it counts in its parent's `retired_children` */
    struct seam_release *release; /* in the object's block, if work uses its kind */
};

typedef struct seam_label {
    char text[CUSEAM_MAX_LABEL_SIZE + 1];
} seam_label;

typedef struct seam_span {
    seam_object object;
    seam_range range;
    uint64_t capacity; /* the bytes that its release gives back */
    uint32_t places;   /* CUSEAM_PLACE_ bits */
    seam_label label;
} seam_span;

enum { SEAM_READER_SLOTS = 32, SEAM_FIRST_BUCKETS = 64, SEAM_SPAN_HINTS = 64, SEAM_CACHE_LINE = 64 };

/* A slot has one reader at a time, so leaving it is a plain store. */
typedef struct seam_reader {
    char before[SEAM_CACHE_LINE - sizeof(atomic_bool)];
    atomic_bool taken;
} seam_reader;

typedef struct seam_registry {
    seam_reader readers[SEAM_READER_SLOTS];
    char after_readers[SEAM_CACHE_LINE];
    atomic_bool writing;
    seam_mutex writer;
    seam_object **buckets;
    size_t bucket_count, count;
    seam_object *roots;
    seam_range *ranges;
    _Atomic(seam_span *) hints[SEAM_SPAN_HINTS]; /* recent answers of seam_registry_find_span */
    seam_object *first_buckets[SEAM_FIRST_BUCKETS];
} seam_registry;

static inline uint64_t seam_scatter(uint64_t bits) {
    return (bits * UINT64_C(0x9E3779B97F4A7C15)) >> 32;
}

void seam_registry_init(seam_registry *registry);
/* The registry must be empty. */
void seam_registry_fini(seam_registry *registry);

/* The way in when `tried` is another thread's, or when it is `ours` but a writer is at work. */
seam_reader *seam_registry_read_slowly(seam_registry *registry, seam_reader *tried, bool ours);

/* Threads have different stacks, so a local's address picks a slot without thread-local storage. */
static inline seam_reader *seam_registry_read(seam_registry *registry) {
    seam_reader *reader;
    reader = &registry->readers[seam_scatter((uintptr_t)&reader >> 16) % SEAM_READER_SLOTS];
    const bool ours = !atomic_exchange(&reader->taken, true);
    return ours && !atomic_load(&registry->writing) ? reader
                                                    : seam_registry_read_slowly(registry, reader, ours);
}

static inline void seam_registry_read_end(seam_reader *reader) {
    atomic_store_explicit(&reader->taken, false, memory_order_release);
}

/* Inside a section. */
static inline seam_object *seam_registry_find(const seam_registry *registry, const seam_kind *kind,
                                              uint64_t bits) {
    seam_object *object = registry->buckets[seam_scatter(bits) & (registry->bucket_count - 1)];
    while (object && (object->bits != bits || object->kind != kind)) object = object->next_in_bucket;
    return object;
}

/* Inside a section. */
static inline seam_span *seam_registry_find_span(seam_registry *registry, uint64_t address) {
    _Atomic(seam_span *) *hint = &registry->hints[seam_scatter(address >> 8) % SEAM_SPAN_HINTS];
    seam_span *span = atomic_load_explicit(hint, memory_order_relaxed);
    if (span && seam_range_holds(&span->range, address)) return span;
    seam_range *range = seam_range_find(registry->ranges, address);
    if (!range) return NULL;
    span = (seam_span *)(void *)((char *)range - offsetof(seam_span, range));
    atomic_store_explicit(hint, span, memory_order_relaxed);
    return span;
}

/* The rest are whole sections of their own. */

seam_object *seam_registry_get(seam_registry *registry, const seam_kind *kind, uint64_t bits);

/* Adds an object that was just made; `parent` may be null. It cannot fail. An older object with the same
   bits was destroyed behind our back, and from now on counts as borrowed and stale. */
void seam_registry_add(seam_registry *registry, seam_object *object, seam_object *parent);
/* Adds the object unless its kind and bits are known already, and returns the one that is in. A borrowed
   object that is known counts as a loan of that one. */
seam_object *seam_registry_add_once(seam_registry *registry, seam_object *object, seam_object *parent);

/* Counts a loan of the object, if it is known. */
bool seam_registry_lend(seam_registry *registry, const seam_kind *kind, uint64_t bits);

/* Takes an object of a kind that is never lent, and its descendants, out. Returns them as a list through
 * `next`, children first. */
seam_object *seam_registry_take(seam_registry *registry, const seam_kind *kind, uint64_t bits);
/* The same for any kind, but if the object has a loan it ends one and returns null. */
seam_object *seam_registry_take_unless_lent(seam_registry *registry, const seam_kind *kind, uint64_t bits,
                                            bool *was_lent);
/* The same for every object, newest first. It takes no lock: no other thread may be using the registry. */
seam_object *seam_registry_take_all(seam_registry *registry);

#endif
