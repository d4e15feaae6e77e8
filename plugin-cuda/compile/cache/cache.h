/* The kernel cache: a folder with one file for each key. No failure here fails a compile. */
#ifndef COMPILE_CACHE_H
#define COMPILE_CACHE_H

#include "base/os/thread.h"
#include "compile/cache/entry.h"

typedef struct kernel_cache {
    const cuseam_instance_options *options;
    seam_mutex lock;
    char *folder;       /* set once, on first use */
    seam_names reasons; /* owns the texts that cache_get_info has given out */
    bool warned;
    uint64_t size_estimate; /* of all entries: the last count, and what was stored since */
    uint64_t next_count_ns; /* when the folder may be counted again */
} kernel_cache;

/* `cache` is zeroed. */
void cache_init(kernel_cache *cache, const cuseam_instance_options *options);
void cache_free(kernel_cache *cache);

/* Whether the folder can be used now. If not, the first call logs why. Call it before a fetch or a store. */
bool cache_is_usable(kernel_cache *cache);

/* Gives an entry whose headers are all unchanged, and the bytes that it points into, for free(). */
bool cache_fetch(const kernel_cache *cache, digest key, cache_entry *entry, char **bytes);
void cache_store(kernel_cache *cache, digest key, const void *bytes, size_t size);

cuseam_status cache_get_info(kernel_cache *cache, cuseam_cache_info *info);
cuseam_status cache_remove_entries(kernel_cache *cache);

#endif
