/* The set of live objects, by handle. */
#include "driver.h"

#define X(name) #name,
static const char *const kind_names[] = {FAKE_KINDS(X)};
#undef X

enum { BUCKET_BITS = 16 };

_Atomic int64_t fake_live_counts[KIND_COUNT];
static object *buckets[1 << BUCKET_BITS];
static uint64_t last_serial;
static bool is_resetting;
/* What resets destroyed. It is never freed, so that an old handle names no new object. */
static object *remains;

static object **bucket_of(const void *handle) {
    return &buckets[(uint64_t)(uintptr_t)handle * UINT64_C(0x9e3779b97f4a7c15) >> (64 - BUCKET_BITS)];
}

void *object_create(kind kind, size_t size, context *owner, void (*drop)(object *)) {
    object *created = calloc(1, size);
    if (!created) return NULL;
    *created = (object){*bucket_of(created), kind, ++last_serial, owner, drop};
    *bucket_of(created) = created;
    fake_live_counts[kind]++;
    return created;
}

void object_destroy(void *handle) {
    object *target = handle, **link = bucket_of(target);
    while (*link != target) link = &(*link)->next_in_bucket;
    *link = target->next_in_bucket;
    fake_live_counts[target->kind]--;
    if (target->drop) target->drop(target);
    if (!is_resetting) {
        free(target);
        return;
    }
    target->next_in_bucket = remains;
    remains = target;
}

void *object_find(kind kind, const void *handle) {
    object *found = *bucket_of(handle);
    while (found && found != handle) found = found->next_in_bucket;
    return found && found->kind == kind ? found : NULL;
}

void *object_follow(kind kind, reference reference) {
    object *found = object_find(kind, reference.handle);
    return found && found->serial == reference.serial ? found : NULL;
}

void *object_require(kind kind, const void *handle) {
    void *found = object_find(kind, handle);
    if (found) return found;
    const object *old = remains;
    while (old && old != handle) old = old->next_in_bucket;
    fake_violation(CUDA_ERROR_INVALID_HANDLE, "%p is no live %s%s", handle, kind_names[kind],
                   old ? ": it is from before a reset" : "");
    return NULL;
}

CUresult object_destroy_handle(kind kind, void *handle) {
    if (!object_require(kind, handle)) return CUDA_ERROR_INVALID_HANDLE;
    object_destroy(handle);
    return CUDA_SUCCESS;
}

bool objects_are_being_reset(void) {
    return is_resetting;
}

static bool is_spared(const object *each) {
    return is_resetting && each->kind == KIND_memory && ((const range *)each)->kind == RANGE_POOL;
}

static object *first_owned(object *each, const context *owner, kind kind) {
    while (each && (each->owner != owner || each->kind != kind || is_spared(each)))
        each = each->next_in_bucket;
    return each;
}

/* Registered resources, modules and images go first, and take their parts with them. */
void objects_sweep(const context *owner, sweep why) {
    const kind order[] = {KIND_graphics,       KIND_module,   KIND_view,     KIND_image,
                          KIND_memory,         KIND_stream,   KIND_event,    KIND_graph,
                          KIND_graph_template, KIND_external, KIND_semaphore};
    is_resetting = why == SWEEP_BY_RESET;
    for (const kind *now = order; now < order + SEAM_LENGTH(order); now++) {
        for (size_t i = 0; fake_live_counts[*now] > 0 && i < SEAM_LENGTH(buckets); i++) {
            /* NOLINTNEXTLINE(clang-analyzer-unix.Malloc): a destroyed object has left its bucket */
            for (object *found; (found = first_owned(buckets[i], owner, *now));) {
                object_destroy(found);
                fake_live_counts[*now] += why == SWEEP_LEAKS;
            }
        }
    }
    is_resetting = false;
}

uint64_t fake_live(const char *kind_name) {
    int64_t count = 0;
    for (int i = 0; i < KIND_COUNT; i++)
        if (!kind_name || strcmp(kind_name, kind_names[i]) == 0) count += fake_live_counts[i];
    return (uint64_t)count;
}
