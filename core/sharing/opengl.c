/* OpenGL's buffers and images. While a resource is mapped it has a mapping as its child. The mapping's
   children are the buffer or the arrays that were asked for, and theirs the surfaces and textures. */
#include "device/room.h"
#include "device/wait.h"
#include "memory/memory.h"
#include "sharing/external.h"
#include "sharing/image.h"
#include "stream/stream.h"

/* The driver may unregister only on a thread with the OpenGL context, which cuseam's own threads lack. The
   plugin then keeps the resource, and the program's thread finishes it in a call that may wait. */
typedef struct opengl_part {
    seam_part part;
    atomic_uint leaving; /* resources that are retired, and not yet passed to the plugin */
} opengl_part;

typedef struct resource_record {
    seam_object object;
    opengl_part *part;
    uint32_t flags;
    bool is_image, is_mapped, is_leaving;
    seam_range unmapped; /* a buffer's last addresses, while they count as retired; else its size is 0 */
} resource_record;

/* The driver goes on answering for an unmapped buffer's addresses, so they would pass for another library's.
 */
static void set_unmapped(cuseam_device *device, resource_record *resource, uint64_t address, uint64_t size) {
    if (!size && !resource->unmapped.size) return;
    seam_releases *all = &device->context->releases;
    seam_mutex_lock(&device->context->mutex);
    if (resource->unmapped.size) {
        seam_range_remove(&all->ranges, &resource->unmapped);
        all->range_count--;
    }
    resource->unmapped = (seam_range){.address = address, .size = size};
    if (size) {
        seam_range_insert(&all->ranges, &resource->unmapped);
        all->range_count++;
    }
    seam_mutex_unlock(&device->context->mutex);
}

static cuseam_status release_resource(cuseam_device *device, seam_object *object) {
    if (seam_forked(device)) return CUSEAM_OK;
    resource_record *resource = (resource_record *)object;
    OpaqueCUgraphicsResource handle;
    SEAM_SET_BITS(handle, object->bits);
    set_unmapped(device, resource, 0, 0);
    const cuseam_status status =
        SEAM_CALL_RELEASE(device, object, opengl_unregister, handle, resource->is_mapped);
    if (resource->is_leaving) resource->part->leaving--;
    return status == CUSEAM_ERROR_INVALID_STATE ? CUSEAM_OK : status;
}

static const seam_kind resource_kind = {.name = "OpenGL resource",
                                        .is_used_by_work = true,
                                        .cost = SEAM_COST_STALLS,
                                        .release = release_resource};
static const seam_kind mapping_kind = {.name = "OpenGL mapping", .is_used_by_work = true};
static const seam_kind buffer_kind = {.name = "OpenGL buffer", .is_memory = true};

/* Has the plugin unregister what it keeps, unless the driver's wait for the device might not end. */
static void finish_kept(cuseam_device *device) {
    const cuseam_plugin_table *table = device->table;
    if (!table->opengl_finish || table->opengl_finish(device->backend, false) == CUSEAM_OK) return;
    if (seam_any_capture(device) || seam_context_is_blocked(device->context)) return;
    if (!seam_wait_for_streams(device, false, 0) || !seam_gate_try_close(device->context)) return;
    (void)SEAM_CALL(device, opengl_finish, true); /* what is still left waits for the next call */
    seam_gate_open(device->context);
}

/* The program may destroy its OpenGL context next, so this is the last chance for what is pending. */
static void finish_leaving(cuseam_device *device, opengl_part *part) {
    seam_hurry hurry = {0};
    while (part->leaving && !seam_any_capture(device) && !seam_context_is_blocked(device->context) &&
           seam_releases_hurry(device->context, &hurry, true))
        continue;
    finish_kept(device);
}

/* The rest of the close may run on another thread. */
static void finish_part(cuseam_device *device, seam_part *part, bool is_idle) {
    if (!is_idle) return;
    for (seam_object *object = device->registry.roots, *next; object; object = next) {
        next = object->next;
        if (object->kind != &resource_kind || object->stale) continue;
        ((resource_record *)object)->is_leaving = true;
        ((opengl_part *)part)->leaving++;
        seam_release_now(device, seam_registry_take(&device->registry, &resource_kind, object->bits), true,
                         NULL);
    }
    finish_leaving(device, (opengl_part *)part);
}

static const seam_part_kind part_kind = {.size = sizeof(opengl_part), .finish = finish_part};

cuseam_status cuseam_opengl_find_device(cuseam_instance *instance, cuseam_device_info *info) {
    SEAM_ENTER_INSTANCE(instance);
    CUSEAM_TRY(SEAM_STRUCT_CHECK(cuseam_device_info, vendor, info));
    CUSEAM_TRY(seam_plugins_find(instance));
    seam_outcome refusals = {0};
    for (seam_plugin *plugin = instance->plugins; plugin; plugin = plugin->next) {
        if (!plugin->loaded || !plugin->table.opengl_device) continue;
        uint32_t index = 0;
        cuseam_device_info ours;
        cuseam_status status = seam_plugin_ready(instance, plugin);
        if (status == CUSEAM_OK)
            status = seam_plugin_result(plugin, plugin->table.opengl_device(plugin->backend, &index));
        if (status == CUSEAM_OK) status = seam_plugin_describe(plugin, index, &ours);
        if (status == CUSEAM_OK) {
            SEAM_STRUCT_WRITE(info, &ours);
            return CUSEAM_OK;
        }
        seam_outcome_add(&refusals, status);
    }
    CUSEAM_TRY(seam_outcome_end(&refusals));
    return seam_plugins_missing(instance, "OpenGL");
}

static cuseam_status register_object(cuseam_device *device, uint32_t name, uint32_t target, uint32_t flags,
                                     OpaqueCUgraphicsResource *resource) {
    CUSEAM_TRY(seam_check_flags(
        flags, CUSEAM_OPENGL_READ_ONLY | CUSEAM_OPENGL_WRITE_DISCARD | CUSEAM_OPENGL_SURFACES, "flags"));
    if (flags & CUSEAM_OPENGL_READ_ONLY && flags & CUSEAM_OPENGL_WRITE_DISCARD)
        return SEAM_INVALID("an object is CUSEAM_OPENGL_READ_ONLY or CUSEAM_OPENGL_WRITE_DISCARD, not both");
    if (flags & CUSEAM_OPENGL_SURFACES && !target)
        return SEAM_INVALID("CUSEAM_OPENGL_SURFACES is for images, not buffers");
    if (name == 0) return SEAM_INVALID("the OpenGL object's name is 0; did the call that makes it fail?");
    CUSEAM_TRY(seam_device_require(device, CUSEAM_FEATURE_OPENGL));
    opengl_part *part = seam_part_get(device, &part_kind);
    resource_record *record = part ? seam_object_new(&resource_kind, sizeof *record) : NULL;
    if (!record) return SEAM_NO_MEMORY("an OpenGL resource");
    record->part = part;
    record->flags = flags;
    record->is_image = target != 0;
    finish_kept(device);
    cuseam_status status;
    SEAM_CALL_WITH_ROOM(status, device, opengl_register, name, target, flags, resource);
    return seam_external_keep(device, status, &record->object, resource->bytes, NULL);
}

cuseam_status cuseam_opengl_register_buffer(cuseam_device *device, uint32_t buffer, uint32_t flags,
                                            OpaqueCUgraphicsResource *resource) {
    SEAM_OUTPUT(resource);
    SEAM_ENTER(device);
    return register_object(device, buffer, 0, flags, resource);
}

cuseam_status cuseam_opengl_register_image(cuseam_device *device, uint32_t image, uint32_t target,
                                           uint32_t flags, OpaqueCUgraphicsResource *resource) {
    SEAM_OUTPUT(resource);
    SEAM_ENTER(device);
    if (target == 0) return SEAM_INVALID("the image's `target` is 0; give GL_TEXTURE_2D or the like");
    return register_object(device, image, target, flags, resource);
}

/* Counts a resource that the registry has just given up. It is the last of `objects`. */
static opengl_part *note_leaving(seam_object *objects) {
    while (objects->next) objects = objects->next;
    resource_record *resource = (resource_record *)objects;
    resource->is_leaving = true;
    resource->part->leaving++;
    return resource->part;
}

static cuseam_status unregister(cuseam_device *device, OpaqueCUgraphicsResource resource, const char *call) {
    seam_object *objects;
    CUSEAM_TRY(seam_object_retire(device, &resource_kind, SEAM_BITS(resource), call, &objects));
    if (!device || !objects) return CUSEAM_OK;
    opengl_part *part = note_leaving(objects);
    seam_outcome outcome = {0};
    seam_release_now(device, objects, false, &outcome);
    finish_leaving(device, part);
    return seam_outcome_end(&outcome);
}

cuseam_status cuseam_opengl_unregister(cuseam_device *device, OpaqueCUgraphicsResource resource) {
    return unregister(device, resource, __func__);
}

/* Gives the records of resources that are all mapped, or all unmapped. */
static cuseam_status find_all(cuseam_device *device, const OpaqueCUgraphicsResource *resources, size_t count,
                              bool mapped, resource_record **records) {
    if (count > CUSEAM_MAX_OPENGL_COUNT)
        return SEAM_FAIL(CUSEAM_ERROR_LIMIT, "one call takes at most %d OpenGL resources, not %zu",
                         CUSEAM_MAX_OPENGL_COUNT, count);
    if (count && !resources) return SEAM_INVALID("`resources` is null");
    for (size_t i = 0; i < count; i++) {
        records[i] = seam_object_get(device, &resource_kind, SEAM_BITS(resources[i]));
        if (!records[i])
            return SEAM_FAIL(CUSEAM_ERROR_INVALID_HANDLE, "resources[%zu]: %s", i, seam_message());
        if (records[i]->is_mapped != mapped)
            return SEAM_FAIL(CUSEAM_ERROR_INVALID_STATE, "resources[%zu] is %s", i,
                             mapped ? "not mapped" : "mapped already");
        for (size_t earlier = 0; earlier < i; earlier++)
            if (records[earlier] == records[i])
                return SEAM_INVALID("resources[%zu] and resources[%zu] are the same", earlier, i);
    }
    return CUSEAM_OK;
}

cuseam_status cuseam_opengl_map(cuseam_device *device, const OpaqueCUgraphicsResource *resources,
                                size_t count, OpaqueCUstream stream) {
    SEAM_ENTER(device);
    resource_record *records[CUSEAM_MAX_OPENGL_COUNT];
    CUSEAM_TRY(find_all(device, resources, count, false, records));
    CUSEAM_TRY(seam_stream_get_uncaptured(device, stream, __func__, NULL));
    if (count) CUSEAM_TRY(SEAM_CALL(device, opengl_map, resources, count, true, stream));
    for (size_t i = 0; i < count; i++) {
        records[i]->is_mapped = true;
        set_unmapped(device, records[i], 0, 0);
    }
    return CUSEAM_OK;
}

/* Retires what was asked of a mapping. Surfaces and textures among it wait for the stream. */
static void end_mapping(cuseam_device *device, resource_record *resource, const seam_stream *found,
                        OpaqueCUstream stream) {
    resource->is_mapped = false;
    seam_object *objects = seam_registry_take(&device->registry, &mapping_kind, resource->object.bits);
    bool must_wait = false;
    for (seam_object *object = objects; object; object = object->next) {
        must_wait |= object->kind->release || object->retired_children;
        if (object->kind != &buffer_kind) continue;
        const seam_range *range = &((seam_span *)object)->range;
        set_unmapped(device, resource, range->address, range->size);
    }
    OpaqueCUevent mark = {{0}};
    if (!must_wait)
        seam_objects_release(device, objects, NULL);
    else if (seam_mark_stream(device, stream, &mark) == CUSEAM_OK)
        seam_release_after(device, objects, found->serial, mark);
    else
        seam_release_later(device, objects);
}

static cuseam_status unmap(cuseam_device *device, const OpaqueCUgraphicsResource *resources, size_t count,
                           OpaqueCUstream stream, const char *call) {
    resource_record *records[CUSEAM_MAX_OPENGL_COUNT];
    seam_stream *found;
    CUSEAM_TRY(find_all(device, resources, count, true, records));
    CUSEAM_TRY(seam_stream_get_uncaptured(device, stream, call, &found));
    if (count) CUSEAM_TRY(SEAM_CALL(device, opengl_map, resources, count, false, stream));
    for (size_t i = 0; i < count; i++) end_mapping(device, records[i], found, stream);
    return CUSEAM_OK;
}

cuseam_status cuseam_opengl_unmap(cuseam_device *device, const OpaqueCUgraphicsResource *resources,
                                  size_t count, OpaqueCUstream stream) {
    SEAM_ENTER(device);
    return unmap(device, resources, count, stream, __func__);
}

cuseam_status cuseam_opengl_unregister_async(cuseam_device *device, OpaqueCUgraphicsResource resource,
                                             OpaqueCUstream stream) {
    if (CUSEAM_IS_NULL(resource) || !device || device->state != SEAM_DEVICE_OPEN || seam_forked(device) ||
        seam_callback_depth)
        return unregister(device, resource, __func__);
    const resource_record *record = seam_object_get(device, &resource_kind, SEAM_BITS(resource));
    if (!record) return CUSEAM_ERROR_INVALID_HANDLE;
    seam_stream *found = NULL;
    seam_object *objects = NULL;
    OpaqueCUevent mark = {{0}};
    cuseam_status status = seam_stream_get_uncaptured(device, stream, __func__, &found);
    if (status == CUSEAM_OK) status = seam_releases_prepare(device->context);
    if (status == CUSEAM_OK && record->is_mapped) status = unmap(device, &resource, 1, stream, __func__);
    if (status == CUSEAM_OK) status = seam_mark_stream(device, stream, &mark);
    /* This may be the first call to meet the loss, as at exit. */
    if (status == CUSEAM_ERROR_DEVICE_LOST) return unregister(device, resource, __func__);
    if (status == CUSEAM_OK)
        status = seam_object_retire(device, &resource_kind, SEAM_BITS(resource), __func__, &objects);
    if (!objects) {
        seam_mark_destroy(device, &mark);
        return status;
    }
    note_leaving(objects);
    seam_release_after(device, objects, found->serial, mark);
    return CUSEAM_OK;
}

/* The mapping is made when it is first needed, so that a map cannot fail halfway. */
static cuseam_status find_mapping(cuseam_device *device, OpaqueCUgraphicsResource resource, bool is_image,
                                  seam_object **mapping) {
    resource_record *record = seam_object_get(device, &resource_kind, SEAM_BITS(resource));
    if (!record) return CUSEAM_ERROR_INVALID_HANDLE;
    if (record->is_image != is_image)
        return SEAM_INVALID("the OpenGL resource is %s", is_image ? "a buffer; use cuseam_opengl_buffer"
                                                                  : "an image; use cuseam_opengl_array");
    if (!record->is_mapped)
        return SEAM_FAIL(CUSEAM_ERROR_INVALID_STATE,
                         "the OpenGL resource is not mapped; call cuseam_opengl_map first");
    seam_object *made = seam_object_new(&mapping_kind, sizeof *made);
    if (!made) return CUSEAM_ERROR_OUT_OF_MEMORY;
    made->bits = record->object.bits;
    *mapping = seam_registry_add_once(&device->registry, made, &record->object);
    if (*mapping != made) free(made);
    return CUSEAM_OK;
}

cuseam_status cuseam_opengl_buffer(cuseam_device *device, OpaqueCUgraphicsResource resource,
                                   OpaqueCUdeviceptr *memory, uint64_t *size) {
    if (size) *size = 0;
    SEAM_OUTPUT(memory);
    SEAM_ENTER(device);
    seam_object *mapping = NULL;
    cuseam_memory_info info = {.struct_size = sizeof info, .kind = CUSEAM_MEMORY_OPENGL};
    CUSEAM_TRY(find_mapping(device, resource, false, &mapping));
    CUSEAM_TRY(SEAM_CALL(device, opengl_buffer, resource, &info.base, &info.size));
    info.allocation_size = info.size;
    if (((resource_record *)mapping->parent)->flags & CUSEAM_OPENGL_READ_ONLY)
        info.flags = CUSEAM_MEMORY_FLAG_READ_ONLY;
    seam_memory *record = seam_object_new(&buffer_kind, sizeof *record);
    if (!record) return CUSEAM_ERROR_OUT_OF_MEMORY;
    record->info = info;
    record->span.object.borrowed =
        true; /* so that a pending release does not claim the next map's addresses */
    seam_memory_set_span(record);
    if (seam_registry_add_once(&device->registry, &record->span.object, mapping) != &record->span.object)
        free(record);
    *memory = info.base;
    if (size) *size = info.size;
    return CUSEAM_OK;
}

cuseam_status cuseam_opengl_array(cuseam_device *device, OpaqueCUgraphicsResource resource, uint32_t layer,
                                  uint32_t level, OpaqueCUarray *array) {
    SEAM_OUTPUT(array);
    SEAM_ENTER(device);
    seam_object *mapping = NULL;
    OpaqueCUarray found = {{0}};
    CUSEAM_TRY(find_mapping(device, resource, true, &mapping));
    CUSEAM_TRY(SEAM_CALL(device, opengl_array, resource, layer, level, &found));
    const uint32_t flags = ((resource_record *)mapping->parent)->flags;
    seam_array record = {.is_read_only = flags & CUSEAM_OPENGL_READ_ONLY,
                         .refuses_surfaces = !(flags & CUSEAM_OPENGL_SURFACES)};
    CUSEAM_TRY(seam_array_describe(device, found, &record.desc));
    CUSEAM_TRY(seam_array_add(device, found, &record, mapping));
    *array = found;
    return CUSEAM_OK;
}
