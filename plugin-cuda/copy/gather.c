/* Cuts a batch into pieces of like size and launches gather.ptx on them.

   A few pieces travel in the launch's parameters, and more in a list in pinned memory. Parameters also
   serve, in many launches, where no list can: under capture, since a graph outlives any list, and when no
   more can be pinned. */
#include "copy/gather.h"

#include "copy/gather_lists.h"
#include "copy/past_cache.h"

#include "gather_ptx.inc"

/* On an idle stream the kernel starts on one part of a long batch while the next is written. Behind other
   work that gains nothing, and would fill the stream's queue sooner. */
enum { PART_LEAST_GROUPS = 32, MOST_PARTS = 32 };

/* With fewer vectors for a thread, blocks spend their time fetching pieces; with more, the last blocks run
   alone for too long. */
enum { MOST_VECTORS_PER_THREAD = 8, MOST_TEAM_SHIFT = 20, RESIDENT_THREADS = 2048 };

struct gather {
    CUmodule module;
    CUfunction kernel;
    uint32_t multiprocessors;
    gather_lists lists;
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
    gather_lists_init(&gather->lists);
    device->gather = gather;
    const int count = device_number(device->cu, device->device, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT);
    gather->multiprocessors = count > 0 ? (uint32_t)count : 1;

    const cuseam_status status = load_kernel(device->cu, gather);
    if (status == CUSEAM_OK || status == CUSEAM_ERROR_DEVICE_LOST) return status;
    seam_log(device->options, CUSEAM_LOG_WARNING,
             "batches of small copies will be slow, because their kernel did not load: %s", seam_message());
    return gather_close(device, CLOSE_NORMALLY);
}

cuseam_status gather_close(gpu *device, close_mode mode) {
    struct gather *gather = device->gather;
    if (!gather) return CUSEAM_OK;
    seam_outcome outcome = {0};
    seam_outcome_add(&outcome, gather_lists_close(device->cu, &gather->lists, mode));
    if (gather->module && mode == CLOSE_NORMALLY)
        seam_outcome_add(&outcome, CU(device->cu, module_unload, gather->module));
    free(gather);
    device->gather = NULL;
    return seam_outcome_end(&outcome);
}

cuseam_status gather_trim(gpu *device) {
    return device->gather ? gather_lists_trim(device->cu, &device->gather->lists) : CUSEAM_OK;
}

/* One batch on its way into launches. Pieces are passed on in groups, of which only the last may be short. */
typedef struct launcher {
    const gpu *device;
    CUstream stream;
    uint32_t team_shift, most_blocks;
    uint64_t piece_size;
    uint64_t most_pieces;           /* that are not passed on yet */
    uint64_t part_length;           /* listed pieces that make a launch, even if the list holds more */
    uint64_t launches_without_list; /* to make before looking for one */
    gather_list *list;              /* of the next launch, or null */
    uint32_t listed, launched;      /* pieces in it */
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

cuseam_status gather_launch_empty(const gpu *device, CUstream stream) {
    launcher self = {
        .device = device, .stream = stream, .team_shift = GATHER_LEAST_TEAM_SHIFT, .most_blocks = 1};
    return device->gather ? launch(&self, 0, 1) : CUSEAM_OK;
}

/* Launches what is new in the list, and gives the list back if that fails or `ends_list`. */
static cuseam_status launch_listed(launcher *self, bool ends_list) {
    const driver *cu = self->device->cu;
    past_cache_fence();
    const cuseam_status status = launch(self, self->list->address + self->launched * sizeof(gather_piece),
                                        self->listed - self->launched);
    self->launched = self->listed;
    if (status == CUSEAM_OK && !ends_list) return CUSEAM_OK;
    const CUresult recorded =
        gather_list_give_back(cu, &self->device->gather->lists, self->list, self->stream);
    self->list = NULL;
    self->listed = self->launched = 0;
    return status == CUSEAM_OK ? driver_check(cu, recorded, driver_name_event_record) : status;
}

static cuseam_status pass_group_on(launcher *self, const void *pieces, size_t count, bool is_last) {
    if (self->launches_without_list) {
        self->launches_without_list--;
    } else if (!self->list && !is_last) {
        self->list = gather_list_take(self->device->cu, &self->device->gather->lists, self->most_pieces);
        if (!self->list) self->launches_without_list = PART_LEAST_GROUPS;
    }
    self->most_pieces -= count;
    if (!self->list) {
        if (pieces != self->group) memcpy(self->group, pieces, count * sizeof(gather_piece));
        return launch(self, 0, (uint32_t)count);
    }
    copy_past_cache((char *)(self->list->pieces + self->listed), pieces, count * sizeof(gather_piece));
    self->listed += (uint32_t)count;
    const bool ends_list = is_last || self->listed == gather_list_length(self->list->size_index);
    return ends_list || self->listed - self->launched >= self->part_length ? launch_listed(self, ends_list)
                                                                           : CUSEAM_OK;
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
    const bool needs_no_cut = share.count == batch->count && batch->max_size <= self.piece_size;
    self.most_pieces = share.count + (needs_no_cut ? 0 : share.total_size / self.piece_size);

    const uint64_t shortest_part = (uint64_t)PART_LEAST_GROUPS * GATHER_INLINE_PIECES,
                   even_part = self.most_pieces / MOST_PARTS;
    bool in_parts = false;
    if (!capturing && self.most_pieces > shortest_part)
        CUSEAM_TRY(stream_is_idle(device->cu, stream, &in_parts));
    self.part_length = UINT64_MAX;
    if (in_parts) self.part_length = even_part > shortest_part ? even_part : shortest_part;
    return needs_no_cut ? pass_whole_ranges_on(&self, batch)
                        : cut_and_pass_on(&self, batch, share.size_limit);
}
