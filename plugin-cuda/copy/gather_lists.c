#include "copy/gather_lists.h"

enum {
    /* Room for the longest batch, however it is cut into pieces. It bounds a program that queues batches
       faster than the device runs them. */
    MOST_PINNED_SIZE = 1 << 30,
    /* Lists to ask the driver about before pinning another. Busy ones go to the back of their queue, so
       those behind a blocked stream hide no free one for long. */
    MOST_TRIES = 8
};

static uint64_t list_size(uint32_t size_index) {
    return gather_list_length(size_index) * sizeof(gather_piece);
}

static void push(gather_lists *self, gather_list *list) {
    struct list_queue *queue = &self->queues[list->size_index];
    list->next = NULL;
    seam_mutex_lock(&self->mutex);
    *(queue->first ? &queue->last->next : &queue->first) = list;
    queue->last = list;
    seam_mutex_unlock(&self->mutex);
}

static void push_front(gather_lists *self, gather_list *list) {
    struct list_queue *queue = &self->queues[list->size_index];
    seam_mutex_lock(&self->mutex);
    list->next = queue->first;
    if (!queue->first) queue->last = list;
    queue->first = list;
    seam_mutex_unlock(&self->mutex);
}

static gather_list *pop(gather_lists *self, uint32_t size_index) {
    seam_mutex_lock(&self->mutex);
    gather_list *list = self->queues[size_index].first;
    if (list) self->queues[size_index].first = list->next;
    seam_mutex_unlock(&self->mutex);
    return list;
}

static gather_list *pop_all(gather_lists *self, uint32_t size_index) {
    seam_mutex_lock(&self->mutex);
    gather_list *first = self->queues[size_index].first;
    self->queues[size_index].first = NULL;
    seam_mutex_unlock(&self->mutex);
    return first;
}

static bool is_free(const driver *cu, const gather_list *list) {
    return !list->end_is_unknown && cu->event_query(list->finished) == CUDA_SUCCESS;
}

/* Destroys a chain of lists. */
static cuseam_status destroy(const driver *cu, gather_lists *self, gather_list *list, close_mode mode) {
    seam_outcome outcome = {0};
    for (gather_list *next; list; list = next) {
        next = list->next;
        if (mode == CLOSE_NORMALLY) {
            seam_outcome_add(&outcome, CU(cu, event_destroy, list->finished));
            seam_outcome_add(&outcome, CU(cu, free_pinned, list->pieces));
        }
        self->pinned_size -= list_size(list->size_index);
        free(list);
    }
    return seam_outcome_end(&outcome);
}

void gather_lists_init(gather_lists *self) {
    seam_mutex_init(&self->mutex);
}

cuseam_status gather_lists_close(const driver *cu, gather_lists *self, close_mode mode) {
    if (mode == CLOSE_AFTER_FORK && seam_mutex_is_held(&self->mutex)) return CUSEAM_OK;
    seam_outcome outcome = {0};
    for (uint32_t i = 0; i < LIST_SIZES; i++)
        seam_outcome_add(&outcome, destroy(cu, self, pop_all(self, i), mode));
    return seam_outcome_end(&outcome);
}

cuseam_status gather_lists_trim(const driver *cu, gather_lists *self) {
    gather_list *unused = NULL;
    for (uint32_t i = 0; i < LIST_SIZES; i++) {
        for (gather_list *list = pop_all(self, i), *next; list; list = next) {
            next = list->next;
            if (is_free(cu, list)) {
                list->next = unused;
                unused = list;
            } else {
                push(self, list);
            }
        }
    }
    return destroy(cu, self, unused, CLOSE_NORMALLY);
}

static gather_list *take_kept(const driver *cu, gather_lists *self, uint32_t size_index) {
    for (int tries = 1; tries <= MOST_TRIES; tries++) {
        gather_list *list = pop(self, size_index);
        if (!list || is_free(cu, list)) return list;
        /* The new list then follows fewer than MOST_TRIES busy ones, so the queue's next round finds it. */
        (tries < MOST_TRIES ? push : push_front)(self, list);
    }
    return NULL;
}

/* Pinning comes last, since undoing it would freeze other threads. */
static gather_list *create(const driver *cu, uint32_t size_index) {
    gather_list *list = calloc(1, sizeof *list);
    void *pieces = NULL;
    if (list && cu->event_create(&list->finished, CU_EVENT_DISABLE_TIMING) == CUDA_SUCCESS) {
        if (cu->alloc_pinned(&pieces, list_size(size_index), CU_MEMHOSTALLOC_DEVICEMAP) == CUDA_SUCCESS) {
            list->pieces = pieces;
            list->size_index = size_index;
            return list;
        }
        (void)cu->event_destroy(list->finished);
    }
    free(list);
    return NULL;
}

static gather_list *take_new(const driver *cu, gather_lists *self, uint32_t size_index) {
    const uint64_t size = list_size(size_index);
    const bool fits = atomic_fetch_add(&self->pinned_size, size) + size <= MOST_PINNED_SIZE;
    gather_list *list = fits ? create(cu, size_index) : NULL;
    if (!list) self->pinned_size -= size;
    return list;
}

gather_list *gather_list_take(const driver *cu, gather_lists *self, uint64_t pieces) {
    uint32_t size_index = 0;
    while (size_index + 1 < LIST_SIZES && gather_list_length(size_index) < pieces) size_index++;
    gather_list *list = take_kept(cu, self, size_index);
    if (!list) list = take_new(cu, self, size_index);
    for (uint32_t i = LIST_SIZES; !list && i-- > 0;) list = take_kept(cu, self, i);
    if (!list || list->address || cu->pinned_address(&list->address, list->pieces, 0) == CUDA_SUCCESS)
        return list;
    list->address = 0;
    push(self, list);
    return NULL;
}

CUresult gather_list_give_back(const driver *cu, gather_lists *self, gather_list *list, CUstream stream) {
    const CUresult result = cu->event_record(list->finished, stream);
    list->end_is_unknown = result != CUDA_SUCCESS;
    push(self, list);
    return result;
}
