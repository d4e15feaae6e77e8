#include "compile/cache/cache.h"

#include "base/list.h"
#include "base/os/process.h"
#include "base/os/store.h"

#include <inttypes.h>
#include <stdatomic.h>
#include <time.h>

#define ENTRY_SUFFIX ".kernel"
#define PARTIAL_SUFFIX ".partial"

enum { KEY_DIGITS = 2 * sizeof(digest), ABANDONED_AFTER_S = 600 };

void cache_init(kernel_cache *cache, const cuseam_instance_options *options) {
    cache->options = options;
    seam_mutex_init(&cache->lock);
}

void cache_free(kernel_cache *cache) {
    free(cache->folder);
    seam_names_free(&cache->reasons);
}

static uint64_t size_limit(const kernel_cache *cache) {
    return cache->options->cache_max_size ? cache->options->cache_max_size : UINT64_C(1) << 30;
}

static bool is_turned_off(const kernel_cache *cache) {
    return cache->options->flags & CUSEAM_INSTANCE_NO_CACHE;
}

static cuseam_status name_folder(const cuseam_instance_options *options, char **folder) {
    if (options->cache_dir && *options->cache_dir) {
        *folder = seam_format("%s", options->cache_dir);
    } else {
        CUSEAM_TRY(seam_environment("CUSEAM_CACHE_DIR", folder));
        if (*folder) return CUSEAM_OK;
        char *parent;
        CUSEAM_TRY(seam_store_user_folder(&parent));
        *folder = seam_format("%s/cuseam", parent);
        free(parent);
    }
    return *folder ? CUSEAM_OK : SEAM_NO_MEMORY("a path");
}

static cuseam_status find_folder(kernel_cache *cache) {
    seam_mutex_lock(&cache->lock);
    const cuseam_status status = cache->folder ? CUSEAM_OK : name_folder(cache->options, &cache->folder);
    seam_mutex_unlock(&cache->lock);
    return status;
}

static void warn_once(kernel_cache *cache, const char *what) {
    seam_mutex_lock(&cache->lock);
    const bool warned = cache->warned;
    cache->warned = true;
    seam_mutex_unlock(&cache->lock);
    if (!warned)
        seam_log(cache->options, CUSEAM_LOG_WARNING, "the kernel cache %s: %s", what, seam_message());
}

bool cache_is_usable(kernel_cache *cache) {
    if (is_turned_off(cache)) return false;
    if (find_folder(cache) == CUSEAM_OK && seam_store_prepare(cache->folder) == CUSEAM_OK) return true;
    warn_once(cache, "is not used");
    return false;
}

static char *path_for(const kernel_cache *cache, digest key, const char *suffix) {
    return seam_format("%s/%s%s", cache->folder, digest_in_hex(key).text, suffix);
}

static bool is_unchanged(const dependency *noted) {
    const seam_file_info info = seam_file_query(noted->path);
    if (!counts_as_header(info.type)) return noted->kind == DEPENDS_ON_ABSENCE;
    if (noted->kind == DEPENDS_ON_ABSENCE) return false;
    if (noted->kind == DEPENDS_ON_PRESENCE || noted->stamp == file_stamp(&info)) return true;
    if (info.type == SEAM_FILE_OTHER) return noted->kind == DEPENDS_ON_NO_ACCESS;
    char *bytes;
    size_t size;
    const cuseam_status status = seam_file_read(noted->path, CUSEAM_MAX_SOURCE_SIZE, &bytes, &size);
    if (status != CUSEAM_OK)
        return noted->kind == DEPENDS_ON_NO_ACCESS && status != CUSEAM_ERROR_OUT_OF_MEMORY;
    const bool same =
        noted->kind == DEPENDS_ON_CONTENTS && digest_equal(digest_of(bytes, size), noted->contents);
    free(bytes);
    return same;
}

bool cache_fetch(const kernel_cache *cache, digest key, cache_entry *entry, char **bytes) {
    char *path = path_for(cache, key, ENTRY_SUFFIX);
    size_t size = 0;
    *bytes = NULL;
    *entry = (cache_entry){0};
    bool valid = path && seam_store_read(path, CUSEAM_MAX_CODE_SIZE, bytes, &size) == CUSEAM_OK &&
                 entry_decode(*bytes, size, entry) == CUSEAM_OK && digest_equal(entry->key, key);
    free(path);
    for (uint32_t i = 0; valid && i < entry->dependency_count; i++) {
        valid = is_unchanged(&entry->dependencies[i]);
        if (!valid)
            seam_log(cache->options, CUSEAM_LOG_DEBUG, "compiling again: %s has changed",
                     entry->dependencies[i].path);
    }
    if (valid) return true;
    entry_free(entry);
    free(*bytes);
    *bytes = NULL;
    return false;
}

/* The entries and partial entries in the cache's folder. */
typedef struct inventory {
    struct stored_file {
        char *path;
        uint64_t size, used_ns;
        bool partial;
    } * files;
    size_t count;
    uint64_t entry_count, size;
} inventory;

static void inventory_free(inventory *found) {
    for (size_t i = 0; i < found->count; i++) free(found->files[i].path);
    free(found->files);
}

static cuseam_status note_file(const char *folder, const char *name, inventory *found) {
    if (strspn(name, "0123456789abcdef") != KEY_DIGITS) return CUSEAM_OK;
    const bool partial = name[KEY_DIGITS] == '.' && seam_ends_with(name, PARTIAL_SUFFIX);
    if (!partial && strcmp(name + KEY_DIGITS, ENTRY_SUFFIX) != 0) return CUSEAM_OK;
    char *path = seam_format("%s/%s", folder, name);
    if (!path) return SEAM_NO_MEMORY("a path");
    const seam_file_info info = seam_file_query(path);
    if (info.type != SEAM_FILE_REGULAR) {
        free(path);
        return CUSEAM_OK;
    }
    found->files[found->count++] = (struct stored_file){path, info.size, info.modified_ns, partial};
    found->entry_count += !partial;
    found->size += partial ? 0 : info.size;
    return CUSEAM_OK;
}

/* Free the inventory whatever this returns. */
static cuseam_status take_inventory(const char *folder, inventory *found) {
    seam_names names;
    *found = (inventory){0};
    cuseam_status status = seam_folder_list(folder, &names);
    if (status != CUSEAM_OK) return status == CUSEAM_ERROR_NOT_FOUND ? CUSEAM_OK : status;
    found->files = calloc(names.count + 1, sizeof *found->files);
    if (!found->files) status = SEAM_NO_MEMORY("the list of cache entries");
    for (size_t i = 0; status == CUSEAM_OK && i < names.count; i++)
        status = note_file(folder, names.items[i], found);
    seam_names_free(&names);
    return status;
}

static int by_last_use(const void *a, const void *b) {
    const struct stored_file *first = a, *second = b;
    return (first->used_ns > second->used_ns) - (first->used_ns < second->used_ns);
}

/* Gives the size that is left. A full cache is cut to below its limit, so that the next entries need no cut.
 */
static uint64_t evict(const kernel_cache *cache, const char *newest) {
    const uint64_t limit = size_limit(cache), now_s = (uint64_t)time(NULL);
    inventory found;
    if (take_inventory(cache->folder, &found) == CUSEAM_OK && found.count > 0) {
        const uint64_t goal = found.size > limit ? limit - limit / 16 : limit;
        qsort(found.files, found.count, sizeof *found.files, by_last_use);
        for (const struct stored_file *file = found.files; file < found.files + found.count; file++) {
            const bool is_evicted = file->partial ? file->used_ns / 1000000000 + ABANDONED_AFTER_S < now_s
                                                  : found.size > goal && strcmp(file->path, newest) != 0;
            if (is_evicted && seam_store_remove(file->path) == CUSEAM_OK && !file->partial)
                found.size -= file->size;
        }
    }
    inventory_free(&found);
    return found.size;
}

/* Other processes write here too, so the files are counted anew, but for at most a twentieth of the time. */
static void keep_within_limit(kernel_cache *cache, const char *newest, uint64_t added) {
    const uint64_t began = seam_now_ns();
    seam_mutex_lock(&cache->lock);
    cache->size_estimate += added;
    const bool due = cache->size_estimate > size_limit(cache) || began >= cache->next_count_ns;
    seam_mutex_unlock(&cache->lock);
    if (!due) return;
    const uint64_t size = evict(cache, newest);
    seam_mutex_lock(&cache->lock);
    cache->size_estimate = size;
    cache->next_count_ns = began + 20 * (seam_now_ns() - began);
    seam_mutex_unlock(&cache->lock);
}

void cache_store(kernel_cache *cache, digest key, const void *bytes, size_t size) {
    static atomic_uint writers;
    if (size > size_limit(cache)) return;
    /* Containers that share the folder may have the same process ids, so the clock is in the name too. */
    char suffix[80];
    (void)snprintf(suffix, sizeof suffix, ".%" PRIx64 "-%x-%" PRIx64 PARTIAL_SUFFIX, seam_process_id(),
                   atomic_fetch_add(&writers, 1), seam_now_ns());
    char *path = path_for(cache, key, ENTRY_SUFFIX), *partial = path_for(cache, key, suffix);
    if (path && partial) {
        if (seam_store_publish(path, partial, bytes, size) == CUSEAM_OK)
            keep_within_limit(cache, path, size);
        else
            warn_once(cache, "cannot be written");
    }
    free(partial);
    free(path);
}

static cuseam_status keep_reason(kernel_cache *cache, const char *reason, const char **kept) {
    seam_mutex_lock(&cache->lock);
    const cuseam_status status = seam_names_keep(&cache->reasons, reason, kept);
    seam_mutex_unlock(&cache->lock);
    return status;
}

cuseam_status cache_get_info(kernel_cache *cache, cuseam_cache_info *info) {
    cuseam_status status = find_folder(cache);
    info->path = status == CUSEAM_OK ? cache->folder : "";
    info->reason = is_turned_off(cache) ? "the instance's options turn it off" : "";
    info->max_size = size_limit(cache);
    if (status == CUSEAM_OK && !is_turned_off(cache)) status = seam_store_prepare(cache->folder);
    if (status == CUSEAM_ERROR_OUT_OF_MEMORY) return status;
    if (status != CUSEAM_OK) return keep_reason(cache, seam_message(), &info->reason);
    inventory found;
    status = take_inventory(cache->folder, &found);
    info->enabled = !is_turned_off(cache);
    info->entry_count = found.entry_count;
    info->size = found.size;
    inventory_free(&found);
    return status;
}

cuseam_status cache_remove_entries(kernel_cache *cache) {
    const cuseam_status status = find_folder(cache);
    if (status != CUSEAM_OK) return status == CUSEAM_ERROR_NOT_FOUND ? CUSEAM_OK : status;
    inventory found;
    seam_outcome outcome = {0};
    seam_outcome_add(&outcome, take_inventory(cache->folder, &found));
    for (size_t i = 0; i < found.count; i++)
        seam_outcome_add(&outcome, seam_store_remove(found.files[i].path));
    inventory_free(&found);
    return seam_outcome_end(&outcome);
}
