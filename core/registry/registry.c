#include "registry/registry.h"

void seam_registry_init(seam_registry *registry) {
    memset(registry, 0, sizeof *registry);
    seam_mutex_init(&registry->writer);
    registry->buckets = registry->first_buckets;
    registry->bucket_count = SEAM_FIRST_BUCKETS;
}

void seam_registry_fini(seam_registry *registry) {
    if (registry->buckets != registry->first_buckets) free(registry->buckets);
}

static seam_reader *take_slot_after(seam_registry *registry, const seam_reader *tried) {
    const size_t first = (size_t)(tried - registry->readers);
    for (size_t step = 1;; step++) {
        seam_reader *reader = &registry->readers[(first + step) % SEAM_READER_SLOTS];
        if (!atomic_exchange(&reader->taken, true)) return reader;
        if (step % SEAM_READER_SLOTS == 0) seam_thread_yield();
    }
}

/* Only the mutex's holder can be writing, so a reader that takes a slot under it has the way clear. */
seam_reader *seam_registry_read_slowly(seam_registry *registry, seam_reader *tried, bool ours) {
    seam_reader *reader = ours ? tried : take_slot_after(registry, tried);
    if (!atomic_load(&registry->writing)) return reader;
    seam_registry_read_end(reader);
    seam_mutex_lock(&registry->writer);
    reader = take_slot_after(registry, tried);
    seam_mutex_unlock(&registry->writer);
    return reader;
}

static void write_begin(seam_registry *registry) {
    seam_mutex_lock(&registry->writer);
    atomic_store(&registry->writing, true);
    for (size_t i = 0; i < SEAM_READER_SLOTS; i++) {
        if (!atomic_load(&registry->readers[i].taken)) continue;
        const uint64_t began = seam_now_ns();
        while (atomic_load(&registry->readers[i].taken)) seam_back_off(began);
    }
}

static void write_end(seam_registry *registry) {
    atomic_store(&registry->writing, false);
    seam_mutex_unlock(&registry->writer);
}

static seam_object **bucket_of(const seam_registry *registry, uint64_t bits) {
    return &registry->buckets[seam_scatter(bits) & (registry->bucket_count - 1)];
}

static void push_to_bucket(const seam_registry *registry, seam_object *object) {
    seam_object **bucket = bucket_of(registry, object->bits);
    object->next_in_bucket = *bucket;
    *bucket = object;
}

/* Without memory the chains only get longer. */
static void grow(seam_registry *registry) {
    seam_object **old = registry->buckets;
    const size_t old_count = registry->bucket_count;
    seam_object **buckets = calloc(4 * old_count, sizeof(seam_object *));
    if (!buckets) return;
    registry->buckets = buckets;
    registry->bucket_count = 4 * old_count;
    for (size_t i = 0; i < old_count; i++) {
        while (old[i]) {
            seam_object *object = old[i];
            old[i] = object->next_in_bucket;
            push_to_bucket(registry, object);
        }
    }
    if (old != registry->first_buckets) free(old);
}

static void remove_from_lookups(seam_registry *registry, seam_object *object) {
    if (object->stale) return;
    seam_object **link = bucket_of(registry, object->bits);
    while (*link != object) link = &(*link)->next_in_bucket;
    *link = object->next_in_bucket;
    registry->count--;
    if (!object->kind->is_memory) return;
    seam_range_remove(&registry->ranges, &((seam_span *)object)->range);
    memset((void *)registry->hints, 0, sizeof registry->hints); /* no reader is inside */
}

static seam_object **siblings_of(seam_registry *registry, const seam_object *object) {
    return object->parent ? &object->parent->children : &registry->roots;
}

static void insert(seam_registry *registry, seam_object *object, seam_object *parent) {
    if (2 * ++registry->count > registry->bucket_count) grow(registry);
    push_to_bucket(registry, object);
    if (object->kind->is_memory) seam_range_insert(&registry->ranges, &((seam_span *)object)->range);

    object->parent = parent;
    seam_object **siblings = siblings_of(registry, object);
    object->previous = NULL;
    object->next = *siblings;
    if (object->next) object->next->previous = object;
    *siblings = object;
}

seam_object *seam_registry_get(seam_registry *registry, const seam_kind *kind, uint64_t bits) {
    seam_reader *reader = seam_registry_read(registry);
    seam_object *object = seam_registry_find(registry, kind, bits);
    seam_registry_read_end(reader);
    return object;
}

void seam_registry_add(seam_registry *registry, seam_object *object, seam_object *parent) {
    write_begin(registry);
    seam_object *older = seam_registry_find(registry, object->kind, object->bits);
    if (older) {
        remove_from_lookups(registry, older);
        older->stale = older->borrowed = true;
    }
    insert(registry, object, parent);
    write_end(registry);
}

seam_object *seam_registry_add_once(seam_registry *registry, seam_object *object, seam_object *parent) {
    write_begin(registry);
    seam_object *known = seam_registry_find(registry, object->kind, object->bits);
    if (!known) insert(registry, object, parent);
    if (known && object->borrowed) known->loans++;
    write_end(registry);
    return known ? known : object;
}

bool seam_registry_lend(seam_registry *registry, const seam_kind *kind, uint64_t bits) {
    seam_reader *reader = seam_registry_read(registry);
    seam_object *object = seam_registry_find(registry, kind, bits);
    if (object) object->loans++;
    seam_registry_read_end(reader);
    return object != NULL;
}

/* Appends the family of `top`, children first, at `tail`, and returns the new tail. */
static seam_object **take_family(seam_registry *registry, seam_object *top, seam_object **tail) {
    for (;;) {
        seam_object *object = top;
        while (object->children) object = object->children;

        remove_from_lookups(registry, object);
        if (object->next) object->next->previous = object->previous;
        *(object->previous ? &object->previous->next : siblings_of(registry, object)) = object->next;
        object->next = NULL;
        *tail = object;
        tail = &object->next;
        if (object == top) return tail;
    }
}

seam_object *seam_registry_take_unless_lent(seam_registry *registry, const seam_kind *kind, uint64_t bits,
                                            bool *was_lent) {
    seam_object *list = NULL;
    write_begin(registry);
    seam_object *object = seam_registry_find(registry, kind, bits);
    *was_lent = object && object->loans;
    if (*was_lent)
        object->loans--;
    else if (object)
        take_family(registry, object, &list);
    if (list && object->parent) {
        object->is_retired_child = true;
        object->parent->retired_children++;
    }
    write_end(registry);
    return list;
}

seam_object *seam_registry_take(seam_registry *registry, const seam_kind *kind, uint64_t bits) {
    bool was_lent;
    return seam_registry_take_unless_lent(registry, kind, bits, &was_lent);
}

seam_object *seam_registry_take_all(seam_registry *registry) {
    seam_object *list = NULL, **tail = &list;
    while (registry->roots) tail = take_family(registry, registry->roots, tail);
    return list;
}
