#include "things.h"

#include "busy.h"
#include "open_handles.h"

#ifdef _WIN32
#include "base/os/win32/system.h"

#include <winternl.h>
#endif

enum { ALWAYS = -1, RESULT = 0x600d };

static const struct {
    const char *name;
    int feature;
} kinds[THING_KIND_COUNT] = {
    [THING_DEVICE_MEMORY] = {"device memory", ALWAYS},
    [THING_PINNED_MEMORY] = {"pinned memory", ALWAYS},
    [THING_SMALL_PINNED_MEMORY] = {"small pinned memory", ALWAYS},
    [THING_MANAGED_MEMORY] = {"managed memory", CUSEAM_FEATURE_MANAGED_MEMORY},
    [THING_STREAM_ORDERED_MEMORY] = {"stream-ordered memory", CUSEAM_FEATURE_STREAM_ORDERED_MEMORY},
    [THING_EXPORTABLE_MEMORY] = {"exportable memory", CUSEAM_FEATURE_EXPORTABLE_MEMORY},
    [THING_IMPORTED_MEMORY] = {"imported memory", CUSEAM_FEATURE_EXPORTABLE_MEMORY},
    [THING_MAPPED_BUFFER] = {"a mapped buffer", CUSEAM_FEATURE_EXTERNAL_MEMORY},
    [THING_GRAPH] = {"a graph", CUSEAM_FEATURE_GRAPHS},
    [THING_MODULE] = {"a module", CUSEAM_FEATURE_KERNELS},
    [THING_EXTERNAL_MEMORY] = {"external memory", CUSEAM_FEATURE_EXTERNAL_MEMORY},
    [THING_IMAGE] = {"an image", CUSEAM_FEATURE_EXTERNAL_IMAGES},
    [THING_SURFACE] = {"a surface", CUSEAM_FEATURE_EXTERNAL_IMAGES},
    [THING_TEXTURE] = {"a texture", CUSEAM_FEATURE_EXTERNAL_IMAGES},
    [THING_SEMAPHORE] = {"a semaphore", CUSEAM_FEATURE_EXTERNAL_SEMAPHORES},
    [THING_TIMELINE] = {"a timeline", CUSEAM_FEATURE_TIMELINES}};

thing_sources things_come_from;
static thing_sources *const from = &things_come_from;

/* Each kind's work ends by writing RESULT to its own word of pinned memory. */
static OpaqueCUdeviceptr results, scratch;
static uint32_t *results_on_host;
static OpaqueCUstream making_stream;

static OpaqueCUdeviceptr result_of(thing_kind kind) {
    return cuseam_ptr_add(results, 4 * (int64_t)kind);
}

bool thing_can_be_made(thing_kind kind) {
    const int feature = kinds[kind].feature;
    if (kind == THING_SEMAPHORE && test_is_on_real_gpu()) return false;
    if (feature == CUSEAM_FEATURE_EXTERNAL_MEMORY || feature == CUSEAM_FEATURE_EXTERNAL_IMAGES)
        if (!test_support(CUSEAM_FEATURE_EXPORTABLE_MEMORY)) return false;
    return feature == ALWAYS || test_support((cuseam_feature)feature);
}

static void prepare_sharing(void) {
    OpaqueCUdeviceptr memory;
    from->exported.struct_size = sizeof from->exported;
    OK(cuseam_alloc_exportable(device, 2 * THING_SIZE, CUSEAM_LOCATION_DEVICE, &memory));
    OK(cuseam_memory_export(device, memory, &from->exported));
    from->memory_desc = (cuseam_external_memory_desc){.struct_size = sizeof from->memory_desc,
                                                      .handle = from->exported.handle,
                                                      .allocation_size = from->exported.allocation_size};
    if (thing_can_be_made(THING_EXTERNAL_MEMORY)) from->external = thing_make(THING_EXTERNAL_MEMORY).external;
    if (!thing_can_be_made(THING_IMAGE)) return;
    const thing image = thing_make(THING_IMAGE);
    from->image = image.image;
    from->array = image.array;
}

void things_prepare(void) {
    void *host;
    OK(cuseam_alloc_pinned(device, 4 * THING_KIND_COUNT, &results, &host));
    results_on_host = host;
    scratch = test_alloc(4);
    making_stream = test_new_stream();
    from->image_desc = (cuseam_image_desc){.struct_size = sizeof from->image_desc,
                                           .format = CUSEAM_FORMAT_FLOAT,
                                           .channel_count = 1,
                                           .width = 32,
                                           .height = 32};
    if (thing_can_be_made(THING_EXPORTABLE_MEMORY)) prepare_sharing();
    if (!thing_can_be_made(THING_SEMAPHORE)) return;
    from->semaphore_desc = (cuseam_semaphore_desc){.struct_size = sizeof from->semaphore_desc,
                                                   .type = CUSEAM_SEMAPHORE_TIMELINE};
    OK(seam_shared_memory_create(THING_SMALL_SIZE, &from->semaphore_desc.handle));
}

static cuseam_status make(thing *made) {
    switch (made->kind) {
    case THING_DEVICE_MEMORY: return cuseam_alloc(device, THING_SIZE, &made->memory);
    case THING_PINNED_MEMORY: return cuseam_alloc_pinned(device, THING_SIZE, &made->memory, NULL);
    case THING_SMALL_PINNED_MEMORY: return cuseam_alloc_pinned(device, THING_SMALL_SIZE, &made->memory, NULL);
    case THING_MANAGED_MEMORY: return cuseam_alloc_managed(device, THING_SIZE, &made->memory, NULL);
    case THING_STREAM_ORDERED_MEMORY:
        CUSEAM_TRY(cuseam_alloc_async(device, THING_SIZE, making_stream, &made->memory));
        return cuseam_stream_sync(device, making_stream);
    case THING_EXPORTABLE_MEMORY:
        return cuseam_alloc_exportable(device, THING_SIZE, CUSEAM_LOCATION_DEVICE, &made->memory);
    case THING_IMPORTED_MEMORY: return cuseam_memory_import(device, &from->exported, &made->memory);
    case THING_MAPPED_BUFFER:
        return cuseam_external_memory_map_buffer(device, from->external, THING_SIZE, THING_SIZE,
                                                 &made->memory);
    case THING_GRAPH:
        CUSEAM_TRY(cuseam_capture_begin(device, making_stream));
        CUSEAM_TRY(cuseam_fill(device, result_of(THING_GRAPH), RESULT, 4, 4, making_stream));
        return cuseam_capture_end(device, making_stream, &made->graph);
    case THING_MODULE:
        made->module = test_load_kernels();
        return cuseam_module_function(device, made->module, "test_affine", &made->affine);
    case THING_EXTERNAL_MEMORY:
        return cuseam_external_memory_import(device, &from->memory_desc, &made->external);
    case THING_IMAGE:
        CUSEAM_TRY(
            cuseam_external_memory_map_image(device, from->external, 0, &from->image_desc, &made->image));
        return cuseam_image_level(device, made->image, 0, &made->array);
    case THING_SURFACE: return cuseam_surface_create(device, from->array, &made->surface);
    case THING_TEXTURE: return cuseam_texture_create(device, from->image, NULL, &made->texture);
    case THING_SEMAPHORE: return cuseam_semaphore_import(device, &from->semaphore_desc, &made->semaphore);
    default: return cuseam_timeline_create(device, &made->timeline);
    }
}

thing thing_make(thing_kind kind) {
    thing made = {.kind = kind, .name = kinds[kind].name};
    results_on_host[kind] = 0;
    const cuseam_status status = make(&made);
    cr_assert(status == CUSEAM_OK, "making %s: %s", made.name, cuseam_last_error());
    return made;
}

thing_set things_make(bool (*is_wanted)(thing_kind)) {
    OK(cuseam_device_trim(device));
    thing_set set = {.alive_before = things_alive()};
    for (thing_kind kind = 0; kind < THING_KIND_COUNT; kind++)
        if (thing_can_be_made(kind) && (!is_wanted || is_wanted(kind)))
            set.all[set.count++] = thing_make(kind);
    return set;
}

/* Memory that the host can reach gets its word by way of the device, since a copy between two such places
   waits for its stream. */
static cuseam_status pass_through_memory(OpaqueCUdeviceptr memory, OpaqueCUdeviceptr result,
                                         OpaqueCUstream stream) {
    CUSEAM_TRY(cuseam_fill(device, memory, RESULT, 4, 4, stream));
    CUSEAM_TRY(cuseam_copy(device, scratch, memory, 4, stream));
    return cuseam_copy(device, result, scratch, 4, stream);
}

cuseam_status thing_use(const thing *used, OpaqueCUstream stream) {
    const cuseam_array_region pixel = {.struct_size = sizeof pixel, .extent = {1, 1, 1}};
    const OpaqueCUdeviceptr result = result_of(used->kind);
    if (used->kind <= THING_MAPPED_BUFFER) return pass_through_memory(used->memory, result, stream);
    switch (used->kind) {
    case THING_GRAPH: return cuseam_graph_launch(device, used->graph, stream);
    case THING_MODULE: return test_launch_affine(used->affine, result, 1, 0, RESULT, stream);
    case THING_IMAGE:
        CUSEAM_TRY(cuseam_fill(device, scratch, RESULT, 4, 4, stream));
        CUSEAM_TRY(cuseam_copy_to_array(device, used->array, scratch, &pixel, stream));
        return cuseam_copy_from_array(device, result, used->array, &pixel, stream);
    case THING_SEMAPHORE:
        CUSEAM_TRY(
            cuseam_semaphore_signal_async(device, &(cuseam_semaphore_value){used->semaphore, 1}, 1, stream));
        break;
    case THING_TIMELINE: CUSEAM_TRY(cuseam_timeline_signal_async(device, used->timeline, 1, stream)); break;
    default: break; /* no kernel here reads the other kinds, so only things_alive shows an early release */
    }
    return cuseam_fill(device, result, RESULT, 4, 4, stream);
}

bool thing_was_used(const thing *used) {
    return results_on_host[used->kind] == RESULT;
}

cuseam_status thing_release(const thing *released) {
    switch (released->kind) {
    case THING_GRAPH: return cuseam_graph_destroy(device, released->graph);
    case THING_MODULE: return cuseam_module_destroy(device, released->module);
    case THING_EXTERNAL_MEMORY: return cuseam_external_memory_destroy(device, released->external);
    case THING_IMAGE: return cuseam_image_destroy(device, released->image);
    case THING_SURFACE: return cuseam_surface_destroy(device, released->surface);
    case THING_TEXTURE: return cuseam_texture_destroy(device, released->texture);
    case THING_SEMAPHORE: return cuseam_semaphore_destroy(device, released->semaphore);
    case THING_TIMELINE: return cuseam_timeline_destroy(device, released->timeline);
    default: return cuseam_free(device, released->memory);
    }
}

cuseam_status thing_release_async(const thing *released, OpaqueCUstream stream) {
    switch (released->kind) {
    case THING_GRAPH: return cuseam_graph_destroy_async(device, released->graph, stream);
    case THING_MODULE: return cuseam_module_destroy_async(device, released->module, stream);
    case THING_EXTERNAL_MEMORY:
        return cuseam_external_memory_destroy_async(device, released->external, stream);
    case THING_IMAGE: return cuseam_image_destroy_async(device, released->image, stream);
    case THING_SURFACE: return cuseam_surface_destroy_async(device, released->surface, stream);
    case THING_TEXTURE: return cuseam_texture_destroy_async(device, released->texture, stream);
    case THING_SEMAPHORE: return cuseam_semaphore_destroy_async(device, released->semaphore, stream);
    case THING_TIMELINE: return cuseam_timeline_destroy_async(device, released->timeline, stream);
    default: return cuseam_free_async(device, released->memory, stream);
    }
}

void things_use(const thing_set *used, OpaqueCUstream stream) {
    for (size_t i = 0; i < used->count; i++) THING_OK(&used->all[i], thing_use(&used->all[i], stream));
}

void things_expect_used(const thing_set *used) {
    for (size_t i = 0; i < used->count; i++)
        cr_expect(thing_was_used(&used->all[i]), "the work on %s gave no result", used->all[i].name);
}

void things_release(const thing_set *released) {
    for (size_t i = 0; i < released->count; i++)
        THING_OK(&released->all[i], thing_release(&released->all[i]));
}

void things_release_async(const thing_set *released, OpaqueCUstream stream) {
    for (size_t i = 0; i < released->count; i++)
        THING_OK(&released->all[i], thing_release_async(&released->all[i], stream));
}

bool thing_freezes(thing_kind kind) {
    if (test_is_on_host()) return false;
    const bool has_pools = test_device_info().vendor == CUSEAM_VENDOR_CUDA &&
                           test_support(CUSEAM_FEATURE_STREAM_ORDERED_MEMORY) == CUSEAM_SUPPORT_NATIVE;
    switch (kind) {
    case THING_DEVICE_MEMORY: return !has_pools || test_has_first_plugin();
    case THING_STREAM_ORDERED_MEMORY: return !has_pools;
    case THING_PINNED_MEMORY:
        return !test_support(CUSEAM_FEATURE_EXPORTABLE_HOST_MEMORY) || test_has_first_plugin();
    case THING_SMALL_PINNED_MEMORY:
    case THING_MODULE:
    case THING_MANAGED_MEMORY:
    case THING_MAPPED_BUFFER:
    case THING_IMAGE:
    case THING_SEMAPHORE:
    case THING_TIMELINE: return true;
    default: return false;
    }
}

#ifdef _WIN32
/* Threads and their sleeps have handles too, and come and go. A thing holds sections and pipes. The handles
   are listed in one call, since under Wine it takes too long to try each number. */
static uint64_t handles_of_things(void) {
    enum { LIST_SIZE = 16 << 20 };
    SYSTEM_HANDLE_INFORMATION *list = malloc(LIST_SIZE);
    uint64_t count = 0;
    if (!list || NtQuerySystemInformation(SystemHandleInformation, list, LIST_SIZE, NULL) != 0) abort();
    for (const SYSTEM_HANDLE_ENTRY *each = list->Handle; each < list->Handle + list->Count; each++) {
        if ((USHORT)each->OwnerPid != (USHORT)GetCurrentProcessId()) continue;
        HANDLE handle = seam_to_handle(each->HandleValue);
        void *view = MapViewOfFile(handle, FILE_MAP_READ, 0, 0, 1);
        count += view || GetFileType(handle) == FILE_TYPE_PIPE;
        if (view) UnmapViewOfFile(view);
    }
    free(list);
    return count;
}
#else
static uint64_t handles_of_things(void) {
    return test_open_handles();
}
#endif

uint64_t things_alive(void) {
    static const char *const counted[] = {"memory",   "block", "reservation", "graph",    "module",
                                          "external", "image", "view",        "semaphore"};
    if (test_is_on_host()) return handles_of_things();
    const fake_control *fake = test_fake();
    uint64_t count = 0;
    for (size_t i = 0; fake && i < sizeof counted / sizeof *counted; i++) count += fake->live(counted[i]);
    return count;
}

static bool is_known_to_real_driver(const thing *released) {
    if (released->kind > THING_MAPPED_BUFFER || released->kind == THING_STREAM_ORDERED_MEMORY ||
        !test_is_on_real_gpu() || test_device_info().vendor != CUSEAM_VENDOR_CUDA)
        return false;
    enum { MEMORY_TYPE = 2 };
    int (*const ask)(unsigned *, int, uint64_t) =
        (int (*)(unsigned *, int, uint64_t))test_driver_function("cuPointerGetAttribute", 4000);
    unsigned type = 0;
    OK(cuseam_context_push(device));
    const bool is_known = ask(&type, MEMORY_TYPE, cuseam_ptr_address(released->memory)) == 0 && type != 0;
    OK(cuseam_context_pop(device));
    return is_known;
}

bool things_are_reclaimed(const thing_set *released) {
    for (const thing *each = released->all; each < released->all + released->count; each++)
        if (is_known_to_real_driver(each)) return false;
    return things_alive() <= released->alive_before;
}

void things_expect_reclaimed(const thing_set *released, const char *function, int line) {
    const uint64_t deadline = seam_deadline(test_patience());
    while (!things_are_reclaimed(released) && seam_now_ns() < deadline) seam_sleep_ns(CUSEAM_MILLISECONDS(2));
    for (const thing *each = released->all; each < released->all + released->count; each++)
        cr_expect(!is_known_to_real_driver(each), "%s, line %d: %s was not reclaimed", function, line,
                  each->name);
    cr_expect(things_alive() <= released->alive_before, "%s, line %d: %d things were not reclaimed", function,
              line, (int)(things_alive() - released->alive_before));
}

bool thing_is_not_kept(thing_kind kind) {
    return kind != THING_SMALL_PINNED_MEMORY && !(kind == THING_PINNED_MEMORY && thing_freezes(kind));
}

void thing_expect(cuseam_status wanted, const thing *given, cuseam_status got, const char *call, int line) {
    cr_expect(got == wanted, "line %d: for %s, %s gave %s \"%s\"", line, given->name, call,
              cuseam_status_name(got), got == CUSEAM_OK ? "" : cuseam_last_error());
}
