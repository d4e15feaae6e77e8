/* Allocation and release. */
#include "memory/memory.h"

#include "device/label.h"
#include "device/room.h"
#include "memory/pool.h"

enum { MAX_NUMA_NODES = 1024 };

static cuseam_status release_memory(cuseam_device *device, seam_object *object) {
    seam_memory *memory = (seam_memory *)object;
    if (memory->info.kind == CUSEAM_MEMORY_GROWABLE) return seam_growable_release(device, memory);
    return SEAM_CALL_RELEASE(device, object, memory_destroy, &memory->info);
}

seam_cost seam_memory_cost(cuseam_device *device, const cuseam_memory_info *info) {
    const bool stalls = device->table->memory_destroy_stalls
                            ? device->table->memory_destroy_stalls(device->backend, info)
                            : device->info.vendor != CUSEAM_VENDOR_HOST && device->table->device_sync &&
                                  info->kind != CUSEAM_MEMORY_EXPORTABLE &&
                                  info->kind != CUSEAM_MEMORY_IMPORTED &&
                                  info->kind != CUSEAM_MEMORY_GROWABLE;
    if (!stalls) return SEAM_COST_NONE;
    return info->kind == CUSEAM_MEMORY_PINNED ? SEAM_COST_KEEP : SEAM_COST_STALLS;
}

static seam_cost cost_of_memory(cuseam_device *device, const seam_object *object) {
    return seam_memory_cost(device, &((const seam_memory *)object)->info);
}

const seam_kind seam_memory_kind = {
    .name = "memory",
    .hint = "pass the first byte of memory that this device allocated, and free it only once",
    .is_memory = true,
    .is_used_by_work = true,
    .cost_of = cost_of_memory,
    .release = release_memory};

seam_memory *seam_memory_new(cuseam_memory_kind kind, uint64_t size) {
    seam_memory *memory = seam_object_new(&seam_memory_kind, sizeof *memory);
    if (memory)
        memory->info = (cuseam_memory_info){
            .struct_size = sizeof memory->info, .kind = kind, .size = size, .allocation_size = size};
    return memory;
}

void seam_memory_set_span(seam_memory *memory) {
    const cuseam_memory_info *info = &memory->info;
    memory->span.object.bits = memory->span.range.address = SEAM_BITS(info->base);
    memory->span.range.size = info->kind == CUSEAM_MEMORY_GROWABLE ? info->allocation_size : info->size;
    memory->usable_end = SEAM_BITS(info->base) + info->size;
    if (memory->span.capacity < info->size) memory->span.capacity = info->size;
    if (info->location != CUSEAM_LOCATION_DEVICE) memory->span.places = CUSEAM_PLACE_HOST;
    if (info->kind == CUSEAM_MEMORY_MANAGED) memory->span.places = CUSEAM_PLACE_MANAGED;
    if (info->flags & CUSEAM_MEMORY_FLAG_READ_ONLY) memory->span.places |= CUSEAM_PLACE_READ_ONLY;
}

OpaqueCUdeviceptr seam_memory_add(cuseam_device *device, seam_memory *memory, seam_object *parent) {
    const OpaqueCUdeviceptr base = memory->info.base;
    seam_memory_set_span(memory);
    seam_registry_add(&device->registry, &memory->span.object, parent);
    return base;
}

cuseam_status seam_memory_keep(cuseam_device *device, seam_memory *record, cuseam_status status,
                               OpaqueCUdeviceptr *memory) {
    if (status == CUSEAM_OK) {
        *memory = seam_memory_add(device, record, NULL);
        return CUSEAM_OK;
    }
    if (status == CUSEAM_ERROR_OUT_OF_MEMORY)
        seam_message_set("%s has no room for %" PRIu64 " bytes; free some memory or ask for less (%s)",
                         device->info.selector, record->info.size, seam_message());
    free(record);
    return status;
}

/* The kind is read inside the section, so that racing releases are safe. */
cuseam_memory_kind seam_memory_kind_at(cuseam_device *device, OpaqueCUdeviceptr pointer,
                                       seam_memory **found) {
    seam_reader *reader = seam_registry_read(&device->registry);
    seam_memory *memory =
        (seam_memory *)seam_registry_find(&device->registry, &seam_memory_kind, SEAM_BITS(pointer));
    const cuseam_memory_kind kind = memory ? memory->info.kind : 0;
    seam_registry_read_end(reader);
    if (found) *found = memory;
    return kind;
}

cuseam_status seam_memory_get(cuseam_device *device, OpaqueCUdeviceptr pointer, cuseam_memory_kind kind,
                              const char *maker, seam_memory **memory) {
    if (seam_memory_kind_at(device, pointer, memory) == kind) return CUSEAM_OK;
    if (!*memory) {
        seam_object_unknown(&seam_memory_kind, SEAM_BITS(pointer));
        return CUSEAM_ERROR_INVALID_HANDLE;
    }
    return seam_label_memory_failure(device, SEAM_BITS(pointer),
                                     SEAM_INVALID("memory 0x%" PRIx64
                                                  " is of the wrong kind: this call needs memory from %s",
                                                  SEAM_BITS(pointer), maker));
}

cuseam_status seam_refuse_read_only(cuseam_device *device, const char *what, uint64_t address) {
    return seam_label_memory_failure(
        device, address,
        SEAM_INVALID("the %s 0x%" PRIx64 " is read-only memory; copy it to memory that can be written", what,
                     address));
}

cuseam_status seam_memory_check_writable(cuseam_device *device, OpaqueCUdeviceptr pointer, uint64_t size,
                                         const char *what, uint32_t *places) {
    uint32_t found;
    CUSEAM_TRY(seam_memory_check(device, pointer, size, what, &found));
    if (found & CUSEAM_PLACE_READ_ONLY) return seam_refuse_read_only(device, what, SEAM_BITS(pointer));
    if (places) *places = found;
    return CUSEAM_OK;
}

cuseam_status seam_check_size(uint64_t size, const char *call) {
    if (size == 0) return SEAM_INVALID("%s: the size is 0", call);
    /* No address space is this large, and below it no rounding overflows. */
    if (size > UINT64_C(1) << 62)
        return SEAM_INVALID("%s: a size of %" PRIu64 " bytes would overflow; is it a negative number?", call,
                            size);
    return CUSEAM_OK;
}

cuseam_status seam_check_location(cuseam_location location) {
    if (location == CUSEAM_LOCATION_DEVICE || location == CUSEAM_LOCATION_HOST ||
        location - CUSEAM_LOCATION_HOST_NUMA_BASE < MAX_NUMA_NODES)
        return CUSEAM_OK;
    return SEAM_INVALID("%" PRIu32 " is not a cuseam_location", location);
}

cuseam_status seam_memory_create(cuseam_device *device, cuseam_memory_info *info) {
    const bool is_on_host = info->location != CUSEAM_LOCATION_DEVICE || info->kind == CUSEAM_MEMORY_MANAGED ||
                            device->info.vendor == CUSEAM_VENDOR_HOST;
    if (info->size > (is_on_host ? seam_memory_total() : device->info.memory_size))
        return SEAM_CALL(device, memory_create, info); /* no release can make room for this */
    if (is_on_host && info->kind != CUSEAM_MEMORY_REGISTERED) seam_make_room_on_host(device);
    cuseam_status status;
    SEAM_CALL_WITH_ROOM(status, device, memory_create, info);
    return status;
}

static bool reuse_pinned(cuseam_device *device, uint64_t size, OpaqueCUdeviceptr *memory, void **host) {
    seam_memory *record = (seam_memory *)seam_release_reuse(device, &seam_memory_kind, size);
    if (!record) return false;
    record->info.size = record->info.allocation_size = size;
    record->span.label = (seam_label){0};
    if (host) *host = record->info.host;
    *memory = seam_memory_add(device, record, NULL);
    return true;
}

/* `host` takes the new memory's address, or is null. */
static cuseam_status create(cuseam_device *device, cuseam_memory_kind kind, uint64_t size,
                            OpaqueCUdeviceptr *memory, void **host) {
    if (kind == CUSEAM_MEMORY_PINNED && reuse_pinned(device, size, memory, host)) return CUSEAM_OK;
    seam_memory *record = seam_memory_new(kind, size);
    if (!record) return CUSEAM_ERROR_OUT_OF_MEMORY;
    if (kind == CUSEAM_MEMORY_PINNED) record->info.location = CUSEAM_LOCATION_HOST;
    const cuseam_status status = seam_memory_create(device, &record->info);
    if (status == CUSEAM_OK && host) *host = record->info.host;
    return seam_memory_keep(device, record, status, memory);
}

cuseam_status cuseam_alloc(cuseam_device *device, uint64_t size, OpaqueCUdeviceptr *memory) {
    SEAM_OUTPUT(memory);
    SEAM_ENTER(device);
    CUSEAM_TRY(seam_check_size(size, __func__));
    return create(device, CUSEAM_MEMORY_DEVICE, size, memory, NULL);
}

cuseam_status cuseam_alloc_pinned(cuseam_device *device, uint64_t size, OpaqueCUdeviceptr *memory,
                                  void **host) {
    if (host) *host = NULL;
    SEAM_OUTPUT(memory);
    SEAM_ENTER(device);
    CUSEAM_TRY(seam_check_size(size, __func__));
    return create(device, CUSEAM_MEMORY_PINNED, size, memory, host);
}

cuseam_status cuseam_alloc_managed(cuseam_device *device, uint64_t size, OpaqueCUdeviceptr *memory,
                                   void **host) {
    if (host) *host = NULL;
    SEAM_OUTPUT(memory);
    SEAM_ENTER(device);
    CUSEAM_TRY(seam_check_size(size, __func__));
    CUSEAM_TRY(seam_device_require(device, CUSEAM_FEATURE_MANAGED_MEMORY));
    return create(device, CUSEAM_MEMORY_MANAGED, size, memory, host);
}

static cuseam_status register_host(cuseam_device *device, void *host, uint64_t size, uint32_t flags,
                                   OpaqueCUdeviceptr *memory) {
    seam_memory *record = seam_memory_new(CUSEAM_MEMORY_REGISTERED, size);
    if (!record) return CUSEAM_ERROR_OUT_OF_MEMORY;
    record->span.object.must_release_before_return = true;
    record->info.host = host;
    record->info.location = CUSEAM_LOCATION_HOST;
    record->info.flags = flags;
    return seam_memory_keep(device, record, seam_memory_create(device, &record->info), memory);
}

cuseam_status cuseam_memory_register(cuseam_device *device, void *host, uint64_t size,
                                     OpaqueCUdeviceptr *memory) {
    SEAM_OUTPUT(memory);
    SEAM_ENTER(device);
    SEAM_NOT_NULL(host);
    CUSEAM_TRY(seam_check_size(size, __func__));
    CUSEAM_TRY(seam_device_require(device, CUSEAM_FEATURE_REGISTERED_MEMORY));
    return register_host(device, host, size, 0, memory);
}

cuseam_status cuseam_memory_register_read_only(cuseam_device *device, const void *host, uint64_t size,
                                               OpaqueCUdeviceptr *memory) {
    SEAM_OUTPUT(memory);
    SEAM_ENTER(device);
    SEAM_NOT_NULL(host);
    CUSEAM_TRY(seam_check_size(size, __func__));
    CUSEAM_TRY(seam_device_require(device, CUSEAM_FEATURE_READ_ONLY_REGISTRATION));
    return register_host(device, (void *)host, size, CUSEAM_MEMORY_FLAG_READ_ONLY, memory);
}

cuseam_status cuseam_free(cuseam_device *device, OpaqueCUdeviceptr memory) {
    seam_object *objects;
    seam_outcome outcome = {0};
    CUSEAM_TRY(seam_object_retire(device, &seam_memory_kind, SEAM_BITS(memory), __func__, &objects));
    if (!objects) return CUSEAM_OK;
    const cuseam_memory_info *info = &((seam_memory *)objects)->info;
    if (info->kind == CUSEAM_MEMORY_STREAM_ORDERED) seam_pool_count_release(device, info->size);
    if (objects->borrowed)
        seam_objects_release(device, objects, &outcome);
    else
        seam_release_now(device, objects, false, &outcome);
    return seam_outcome_end(&outcome);
}

cuseam_status cuseam_memory_get_info(cuseam_device *device, OpaqueCUdeviceptr pointer,
                                     cuseam_memory_info *info) {
    SEAM_ENTER(device);
    CUSEAM_TRY(SEAM_STRUCT_CHECK(cuseam_memory_info, kind, info));
    seam_reader *reader = seam_registry_read(&device->registry);
    const seam_memory *memory = (seam_memory *)seam_registry_find_span(&device->registry, SEAM_BITS(pointer));
    cuseam_memory_info ours = {0};
    if (memory) {
        ours = memory->info;
        ours.size = seam_memory_size(memory);
    }
    seam_registry_read_end(reader);
    const uint64_t offset = SEAM_BITS(pointer) - SEAM_BITS(ours.base);
    if (memory && (offset == 0 || offset < ours.size)) {
        SEAM_STRUCT_WRITE(info, &ours);
        return CUSEAM_OK;
    }
    return SEAM_FAIL(CUSEAM_ERROR_INVALID_HANDLE,
                     "0x%" PRIx64 " is in no allocation of this device: it was freed, or made elsewhere",
                     SEAM_BITS(pointer));
}
