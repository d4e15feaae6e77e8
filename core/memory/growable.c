/* Memory that grows in place: reserved addresses, the first of which have pieces of memory behind them. */
#include "base/list.h"
#include "device/room.h"
#include "device/wait.h"
#include "memory/memory.h"
#include "stream/stream.h"

/* The driver releases only whole pieces, so a shrink keeps the one that it cuts through. Pieces are therefore
   small beside the memory below them, which still makes few for a large growth. */
enum { LARGEST_PIECE = 64 << 20, BYTES_BELOW_PER_BYTE_OF_PIECE = 16 };

typedef struct piece {
    uint64_t offset, size;
    OpaqueCUmemGenericAllocationHandle block;
    size_t holds; /* pending shrinks whose streams may still use it, and all below it */
} piece;

typedef struct growable {
    seam_memory memory;
    uint64_t max_size, granularity;
    /* It guards the pieces and changes of the size. It is held across calls that do not wait. */
    seam_mutex mutex;
    piece *pieces; /* in order, without gaps */
    size_t piece_count;
} growable;

/* A shrink whose stream has not got there. To the release queue it is a retired child of the memory. */
typedef struct pending_shrink {
    seam_object object;
    size_t held_piece;
} pending_shrink;

static uint64_t committed_size(const growable *self) {
    if (self->piece_count == 0) return 0;
    const piece *last = &self->pieces[self->piece_count - 1];
    return last->offset + last->size;
}

static OpaqueCUdeviceptr address_of(const growable *self, const piece *part) {
    return cuseam_ptr_add(self->memory.info.base, (int64_t)part->offset);
}

static cuseam_status add_piece(cuseam_device *device, growable *self, uint64_t wanted_size) {
    piece *pieces = seam_list_grow(self->pieces, self->piece_count, sizeof *pieces);
    if (!pieces) return SEAM_NO_MEMORY("the record of growable memory");
    self->pieces = pieces;
    piece added = {.offset = committed_size(self)};
    uint64_t size = added.offset / BYTES_BELOW_PER_BYTE_OF_PIECE + 1;
    if (size > LARGEST_PIECE) size = LARGEST_PIECE;
    if (size > wanted_size - added.offset) size = wanted_size - added.offset;
    cuseam_round_up(size, self->granularity, &added.size);
    CUSEAM_TRY(SEAM_CALL(device, memory_commit, address_of(self, &added), added.size, &added.block));
    pieces[self->piece_count++] = added;
    return CUSEAM_OK;
}

static cuseam_status release_piece(cuseam_device *device, const growable *self, const piece *part) {
    return SEAM_CALL_RELEASE(device, &self->memory.span.object, memory_decommit, address_of(self, part),
                             part->size, part->block);
}

/* A piece that cannot be released stays, and serves the next growth. */
static cuseam_status release_unused_pieces(cuseam_device *device, growable *self) {
    for (; self->piece_count; self->piece_count--) {
        const piece *last = &self->pieces[self->piece_count - 1];
        if (last->holds || last->offset < seam_memory_size(&self->memory)) break;
        CUSEAM_TRY(release_piece(device, self, last));
    }
    return CUSEAM_OK;
}

static void set_size(growable *self, uint64_t size) {
    self->memory.usable_end = SEAM_BITS(self->memory.info.base) + size;
    self->memory.span.capacity = size; /* what its release counts for */
}

/* Pieces that a pending shrink has not released yet are simply used again. */
static cuseam_status try_to_grow(cuseam_device *device, growable *self, uint64_t size) {
    cuseam_status status = CUSEAM_OK;
    seam_mutex_lock(&self->mutex);
    while (status == CUSEAM_OK && committed_size(self) < size) status = add_piece(device, self, size);
    if (status != CUSEAM_OK) {
        seam_outcome outcome = {0};
        seam_outcome_add(&outcome, status);
        seam_clean_up_step(device, "a failed growth", release_unused_pieces(device, self), NULL);
        status = seam_outcome_end(&outcome);
    } else if (size > seam_memory_size(&self->memory)) {
        set_size(self, size);
    }
    seam_mutex_unlock(&self->mutex);
    return status;
}

/* The wait for room is outside the mutex, since it may finish a shrink of this very memory. */
static cuseam_status grow(cuseam_device *device, growable *self, uint64_t size) {
    if (size > device->info.memory_size)
        return SEAM_FAIL(CUSEAM_ERROR_OUT_OF_MEMORY,
                         "%s has no room to grow memory to %" PRIu64 " bytes: it has %" PRIu64 " in all",
                         device->info.selector, size, device->info.memory_size);
    if (device->info.vendor == CUSEAM_VENDOR_HOST) seam_make_room_on_host(device);
    seam_shortage shortage = {0};
    cuseam_status status;
    do {
        status = try_to_grow(device, self, size);
    } while (status == CUSEAM_ERROR_OUT_OF_MEMORY && seam_make_room(device, &shortage));
    if (status != CUSEAM_ERROR_OUT_OF_MEMORY) return status;
    return SEAM_FAIL(status,
                     "%s has no room to grow memory from %" PRIu64 " to %" PRIu64
                     " bytes; free some memory or ask for less (%s)",
                     device->info.selector, seam_memory_size(&self->memory), size, seam_message());
}

static cuseam_status finish_shrink(cuseam_device *device, seam_object *object) {
    if (seam_forked(device)) return CUSEAM_OK;
    growable *self = (growable *)object->parent;
    seam_mutex_lock(&self->mutex);
    self->pieces[((pending_shrink *)object)->held_piece].holds--;
    const cuseam_status status = release_unused_pieces(device, self);
    seam_mutex_unlock(&self->mutex);
    return status;
}

static const seam_kind shrink_kind = {
    .name = "the end of growable memory", .is_used_by_work = true, .release = finish_shrink};

static size_t piece_at(const growable *self, uint64_t offset) {
    size_t first = 0;
    for (size_t end = self->piece_count; end - first > 1;) {
        const size_t middle = first + (end - first) / 2;
        *(self->pieces[middle].offset <= offset ? &first : &end) = middle;
    }
    return first;
}

/* A shrink within one piece is queued too: a later one, on another stream, may cut off all of that piece. */
static cuseam_status shrink(cuseam_device *device, growable *self, uint64_t size, OpaqueCUstream stream) {
    seam_stream *found;
    CUSEAM_TRY(seam_stream_get_uncaptured(device, stream, "cuseam_memory_resize to a smaller size", &found));
    CUSEAM_TRY(seam_releases_prepare(device->context));
    pending_shrink *pending = seam_object_new(&shrink_kind, sizeof *pending);
    if (!pending) return CUSEAM_ERROR_OUT_OF_MEMORY;
    OpaqueCUevent mark = {{0}};
    const cuseam_status status = seam_mark_stream(device, stream, &mark);

    seam_mutex_lock(&self->mutex);
    const uint64_t old_size = seam_memory_size(&self->memory);
    const bool shrinks = status == CUSEAM_OK && size < old_size; /* another thread may have come first */
    if (shrinks) {
        pending->held_piece = piece_at(self, old_size - 1);
        self->pieces[pending->held_piece].holds++;
        set_size(self, size);
    }
    seam_mutex_unlock(&self->mutex);
    if (!shrinks) {
        seam_mark_destroy(device, &mark);
        free(pending);
        return status;
    }
    pending->object.parent = &self->memory.span.object;
    pending->object.is_retired_child = true;
    pending->object.parent->retired_children++;
    seam_release_after(device, &pending->object, found->serial, mark);
    return CUSEAM_OK;
}

cuseam_status cuseam_memory_resize(cuseam_device *device, OpaqueCUdeviceptr memory, uint64_t size,
                                   OpaqueCUstream stream) {
    seam_memory *record;
    SEAM_ENTER(device);
    CUSEAM_TRY(seam_memory_get(device, memory, CUSEAM_MEMORY_GROWABLE, "cuseam_alloc_growable", &record));
    if (!seam_stream_get(device, stream)) return CUSEAM_ERROR_INVALID_HANDLE;
    growable *self = (growable *)record;
    if (size > self->max_size)
        return SEAM_INVALID("cuseam_memory_resize: a size of %" PRIu64
                            " bytes is past the max_size of %" PRIu64 " that the memory was made with",
                            size, self->max_size);
    return size < seam_memory_size(record) ? shrink(device, self, size, stream) : grow(device, self, size);
}

cuseam_status cuseam_alloc_growable(cuseam_device *device, uint64_t max_size, OpaqueCUdeviceptr *memory) {
    SEAM_OUTPUT(memory);
    SEAM_ENTER(device);
    CUSEAM_TRY(seam_check_size(max_size, __func__));
    CUSEAM_TRY(seam_device_require(device, CUSEAM_FEATURE_GROWABLE_MEMORY));
    growable *self = seam_object_new(&seam_memory_kind, sizeof *self);
    if (!self) return CUSEAM_ERROR_OUT_OF_MEMORY;
    cuseam_memory_info *info = &self->memory.info;
    *info = (cuseam_memory_info){
        .struct_size = sizeof *info, .kind = CUSEAM_MEMORY_GROWABLE, .allocation_size = max_size};
    self->max_size = max_size;
    seam_mutex_init(&self->mutex);
    const cuseam_status status = SEAM_CALL(device, memory_reserve, info, &self->granularity);
    if (status != CUSEAM_OK) {
        free(self);
        return SEAM_FAIL(status, "%s cannot reserve addresses for %" PRIu64 " bytes: %s",
                         device->info.selector, max_size, seam_message());
    }
    *memory = seam_memory_add(device, &self->memory, NULL);
    return CUSEAM_OK;
}

cuseam_status seam_growable_release(cuseam_device *device, seam_memory *memory) {
    growable *self = (growable *)memory;
    /* A thread that did not survive the fork may have been moving the list of pieces. */
    if (seam_forked(device) && seam_mutex_is_held(&self->mutex)) return CUSEAM_OK;
    seam_outcome outcome = {0};
    for (size_t i = 0; i < self->piece_count; i++)
        seam_outcome_add(&outcome, release_piece(device, self, &self->pieces[i]));
    free(self->pieces);
    seam_outcome_add(&outcome,
                     SEAM_CALL_RELEASE(device, &memory->span.object, memory_destroy, &memory->info));
    return seam_outcome_end(&outcome);
}
