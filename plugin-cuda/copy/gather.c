/* Cuts a batch into pieces of like size and launches gather.ptx on them.

   A few pieces travel in the launch's parameters. More are written to a list in pinned memory, which is
   free again once an event behind its launch is reached. Parameters also serve, in more launches, where no
   list can: under capture, since a graph outlives any list, and when all lists wait behind blocked streams.
 */
#include "copy/gather.h"

#include "copy/gather_kernel.h"
#include "copy/past_cache.h"
#include "driver/capture_mode.h"

#include "gather_ptx.inc"

enum { LIST_COUNT = 32, LIST_GROUPS = 32, LIST_PIECES = LIST_GROUPS * GATHER_INLINE_PIECES };

/* With fewer vectors for a thread, blocks spend their time fetching pieces; with more, the last blocks run
   alone for too long. */
enum { MOST_VECTORS_PER_THREAD = 8, MOST_TEAM_SHIFT = 20, RESIDENT_THREADS = 2048 };

typedef struct list {
    atomic_bool taken; /* its taker owns the rest */
    gather_piece *pieces;
    CUdeviceptr address;
    CUevent finished;
} list;

struct gather {
    CUmodule module;
    CUfunction kernel;
    uint32_t multiprocessors;
    list lists[LIST_COUNT];
};

static cuseam_status load_kernel(const driver *cu, struct gather *gather) {
    CUSEAM_TRY(CU(cu, module_load, &gather->module, gather_ptx, 0, NULL, NULL));
    CUSEAM_TRY(CU(cu, module_function, &gather->kernel, gather->module, GATHER_KERNEL_NAME));
    /* Asking about a kernel loads it, also on drivers that have no call for that. */
    int threads = 0;
    return CU(cu, function_attribute, &threads, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, gather->kernel);
}

cuseam_status gather_open(gpu *device) {
    const cuseam_vendor vendor = VENDOR;
    if (vendor != CUSEAM_VENDOR_CUDA) return CUSEAM_OK; /* no other reads PTX */
    struct gather *gather = calloc(1, sizeof *gather);
    if (!gather) return SEAM_NO_MEMORY("the batch copy's state");
    device->gather = gather;
    const int count = device_number(device->cu, device->device, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT);
    gather->multiprocessors = count > 0 ? (uint32_t)count : 1;

    const cuseam_status status = load_kernel(device->cu, gather);
    if (status == CUSEAM_OK || status == CUSEAM_ERROR_DEVICE_LOST) return status;
    seam_log(device->options, CUSEAM_LOG_WARNING,
             "batches of small copies will be slow, because their kernel did not load: %s", seam_message());
    return gather_close(device, CLOSE_NORMALLY);
}

static cuseam_status list_free(const driver *cu, list *self) {
    seam_outcome outcome = {0};
    if (self->finished) seam_outcome_add(&outcome, CU(cu, event_destroy, self->finished));
    if (self->pieces) seam_outcome_add(&outcome, CU(cu, free_pinned, self->pieces));
    self->finished = NULL;
    self->pieces = NULL;
    return seam_outcome_end(&outcome);
}

cuseam_status gather_close(gpu *device, close_mode mode) {
    struct gather *gather = device->gather;
    seam_outcome outcome = {0};
    if (gather && mode == CLOSE_NORMALLY) {
        for (list *each = gather->lists; each < gather->lists + LIST_COUNT; each++)
            seam_outcome_add(&outcome, list_free(device->cu, each));
        if (gather->module) seam_outcome_add(&outcome, CU(device->cu, module_unload, gather->module));
    }
    free(gather);
    device->gather = NULL;
    return seam_outcome_end(&outcome);
}

cuseam_status gather_trim(gpu *device) {
    const driver *cu = device->cu;
    for (size_t i = 0; device->gather && i < LIST_COUNT; i++) {
        list *each = &device->gather->lists[i];
        if (atomic_exchange(&each->taken, true)) continue;
        const bool is_idle = each->finished && cu->event_query(each->finished) == CUDA_SUCCESS;
        const cuseam_status status = is_idle ? list_free(cu, each) : CUSEAM_OK;
        atomic_store(&each->taken, false);
        CUSEAM_TRY(status);
    }
    return CUSEAM_OK;
}

/* Makes what the list still lacks. A failure is no error, since parameters serve without it. */
static bool list_complete(const driver *cu, list *candidate) {
    void *pieces = NULL;
    CUdeviceptr address = 0;
    CUevent finished = NULL;
    if (!candidate->pieces) {
        if (cu->alloc_pinned(&pieces, LIST_PIECES * sizeof(gather_piece), CU_MEMHOSTALLOC_DEVICEMAP))
            return false;
        candidate->pieces = pieces;
    }
    if (cu->pinned_address(&address, candidate->pieces, 0)) return false;
    if (cu->event_create(&finished, CU_EVENT_DISABLE_TIMING)) return false;
    candidate->address = address;
    candidate->finished = finished;
    return true;
}

/* The first free one, so that a program with one batch in flight pins one list. Null if there is none. */
static list *list_take(const gpu *device) {
    const driver *cu = device->cu;
    const relaxed_capture scope = relaxed_capture_enter(cu);
    list *found = NULL;
    for (list *each = device->gather->lists; !found && each < device->gather->lists + LIST_COUNT; each++) {
        if (atomic_exchange(&each->taken, true)) continue;
        const bool is_new = !each->finished;
        if (is_new ? list_complete(cu, each) : cu->event_query(each->finished) == CUDA_SUCCESS) {
            found = each;
        } else {
            atomic_store(&each->taken, false);
            if (is_new) break;
        }
    }
    relaxed_capture_leave(cu, scope);
    return found;
}

/* One batch on its way into launches. */
typedef struct launcher {
    const gpu *device;
    CUstream stream;
    uint32_t team_shift, most_blocks;
    uint64_t piece_size;
    uint64_t launches_without_list;           /* to make before looking for one */
    list *list;                               /* of the next launch, or null */
    uint32_t listed;                          /* pieces in it */
    gather_piece group[GATHER_INLINE_PIECES]; /* cut pieces, and the launch's own parameter */
} launcher;

/* A team suits the mean copy, and longer copies are cut to twice that. So whatever the mix of sizes, there
   are at most half again as many pieces as copies, and few threads find nothing to do. */
static void plan(launcher *self, gather_share share, bool crosses_bus) {
    const uint32_t multiprocessors = self->device->gather->multiprocessors;
    uint64_t vectors =
        1 + share.total_size / ((uint64_t)multiprocessors * RESIDENT_THREADS * GATHER_VECTOR_SIZE);
    if (vectors > MOST_VECTORS_PER_THREAD) vectors = MOST_VECTORS_PER_THREAD;
    const uint64_t thread_size = vectors * GATHER_VECTOR_SIZE, mean_size = share.total_size / share.count;
    self->team_shift = GATHER_LEAST_TEAM_SHIFT;
    while (self->team_shift < MOST_TEAM_SHIFT && thread_size << self->team_shift < mean_size)
        self->team_shift++;
    self->piece_size = 2 * thread_size << self->team_shift;
    /* One block on each multiprocessor fills the bus, and leaves room for the program's own kernels. */
    self->most_blocks = crosses_bus ? multiprocessors : INT32_MAX;
}

static cuseam_status launch(launcher *self, uint64_t list_address, uint32_t count) {
    const uint64_t wanted = (((uint64_t)count << self->team_shift) - 1) / GATHER_BLOCK_THREADS + 1;
    const unsigned blocks = wanted < self->most_blocks ? (unsigned)wanted : self->most_blocks;
    void *arguments[] = {&list_address, &count, &self->team_shift, self->group};
    return CU(self->device->cu, launch, self->device->gather->kernel, blocks, 1, 1, GATHER_BLOCK_THREADS, 1,
              1, 0, self->stream, arguments, NULL);
}

static cuseam_status launch_list(launcher *self) {
    list *full = self->list;
    past_cache_fence();
    const cuseam_status status = launch(self, (uint64_t)full->address, self->listed);
    self->list = NULL;
    self->listed = 0;
    /* Without the record nothing tells when the kernel has read the list, so it then stays taken. */
    if (status == CUSEAM_OK) CUSEAM_TRY(CU(self->device->cu, event_record, full->finished, self->stream));
    atomic_store(&full->taken, false);
    return status;
}

static cuseam_status pass_group_on(launcher *self, const void *pieces, size_t count, bool is_last) {
    if (self->launches_without_list) {
        self->launches_without_list--;
    } else if (!self->list && !is_last) {
        self->list = list_take(self->device);
        if (!self->list) self->launches_without_list = LIST_GROUPS;
    }
    if (!self->list) {
        if (pieces != self->group) memcpy(self->group, pieces, count * sizeof(gather_piece));
        return launch(self, 0, (uint32_t)count);
    }
    copy_past_cache((char *)(self->list->pieces + self->listed), pieces, count * sizeof(gather_piece));
    self->listed += (uint32_t)count;
    return is_last || self->listed == LIST_PIECES ? launch_list(self) : CUSEAM_OK;
}

_Static_assert(sizeof(gather_piece) == sizeof(cuseam_copy_range) &&
                   offsetof(gather_piece, src) == offsetof(cuseam_copy_range, src) &&
                   offsetof(gather_piece, size) == offsetof(cuseam_copy_range, size),
               "a range that needs no cut serves as a piece");

static cuseam_status pass_whole_ranges_on(launcher *self, const cuseam_plugin_batch *batch) {
    size_t at = 0;
    for (; batch->count - at > GATHER_INLINE_PIECES; at += GATHER_INLINE_PIECES)
        CUSEAM_TRY(pass_group_on(self, batch->ranges + at, GATHER_INLINE_PIECES, false));
    return pass_group_on(self, batch->ranges + at, batch->count - at, true);
}

static cuseam_status cut_and_pass_on(launcher *self, const cuseam_plugin_batch *batch, uint64_t size_limit) {
    const uint64_t piece_size = self->piece_size;
    size_t count = 0;
    for (const cuseam_copy_range *range = batch->ranges, *end = range + batch->count; range < end; range++) {
        const uint64_t dst = SEAM_BITS(range->dst), src = SEAM_BITS(range->src), size = range->size;
        if (size >= size_limit) continue;
        for (uint64_t at = 0; at < size; at += piece_size) {
            if (count == GATHER_INLINE_PIECES) {
                CUSEAM_TRY(pass_group_on(self, self->group, count, false));
                count = 0;
            }
            self->group[count++] =
                (gather_piece){dst + at, src + at, size - at < piece_size ? size - at : piece_size};
        }
    }
    return pass_group_on(self, self->group, count, true);
}

cuseam_status gather_queue(gpu *device, const cuseam_plugin_batch *batch, gather_share share, CUstream stream,
                           bool capturing) {
    launcher self = {.device = device, .stream = stream, .launches_without_list = capturing ? UINT64_MAX : 0};
    plan(&self, share, (batch->dst_places | batch->src_places) != 0);
    return share.count == batch->count && batch->max_size <= self.piece_size
               ? pass_whole_ranges_on(&self, batch)
               : cut_and_pass_on(&self, batch, share.size_limit);
}
