/* Pinned memory for the gather kernel's lists of pieces. Freeing it would freeze other threads, so a list is
   kept for later batches until a trim or the close. All of this runs in the relaxed capture mode. */
#ifndef PLUGIN_COPY_GATHER_LISTS_H
#define PLUGIN_COPY_GATHER_LISTS_H

#include "base/os/thread.h"
#include "copy/copy.h"
#include "copy/gather_kernel.h"

/* Each size is twice the one before: from 12 KiB to 12 MiB. */
enum { LIST_SIZES = 11, SHORTEST_LIST = 3 * GATHER_INLINE_PIECES };

typedef struct gather_list {
    gather_piece *pieces;
    CUdeviceptr address;
    uint32_t size_index;
    CUevent finished;    /* follows the launches that read the list */
    bool end_is_unknown; /* recording that event failed, so the list serves no more */
    struct gather_list *next;
} gather_list;

typedef struct gather_lists {
    _Atomic uint64_t pinned_size;
    seam_mutex mutex; /* for the queues, and never held during a driver call */
    struct list_queue {
        gather_list *first, *last;
    } queues[LIST_SIZES];
} gather_lists;

static inline uint32_t gather_list_length(uint32_t size_index) {
    return (uint32_t)SHORTEST_LIST << size_index;
}

/* `self` is zeroed. */
void gather_lists_init(gather_lists *self);
cuseam_status gather_lists_close(const driver *cu, gather_lists *self, close_mode mode);
cuseam_status gather_lists_trim(const driver *cu, gather_lists *self);

/* A list that no launch reads, if possible one that holds `pieces`. Null if none can be had. */
gather_list *gather_list_take(const driver *cu, gather_lists *self, uint64_t pieces);
/* The list is free again once `stream` has done what it holds now. */
CUresult gather_list_give_back(const driver *cu, gather_lists *self, gather_list *list, CUstream stream);

#endif
