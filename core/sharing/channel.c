#include "device/object.h"
#include "sharing/timeline.h"
#include "sharing/wire.h"

struct cuseam_listener {
    seam_object object;
    seam_server *server;
};

struct cuseam_channel {
    seam_object object;
    seam_socket *connection;
};

static cuseam_status release_listener(cuseam_device *device, seam_object *object) {
    seam_server_close(((cuseam_listener *)object)->server, seam_forked(device));
    return CUSEAM_OK;
}

static cuseam_status release_channel(cuseam_device *device, seam_object *object) {
    (void)device;
    seam_socket_close(((cuseam_channel *)object)->connection);
    return CUSEAM_OK;
}

static const seam_kind listener_kind = {.name = "listener", .release = release_listener};
static const seam_kind channel_kind = {.name = "channel", .release = release_channel};

/* Registers the object if `status` says that it was made, and else frees it. */
static void *keep_if_made(cuseam_device *device, seam_object *object, cuseam_status status) {
    if (status != CUSEAM_OK) {
        free(object);
        return NULL;
    }
    object->bits = (uintptr_t)object;
    seam_registry_add(&device->registry, object, NULL);
    return object;
}

static cuseam_status check_address(const char *address) {
    if (address && *address) return CUSEAM_OK;
    return SEAM_INVALID("`address` is %s; give the path of a socket", address ? "empty" : "null");
}

cuseam_status cuseam_listener_create(cuseam_device *device, const char *address, cuseam_listener **listener) {
    SEAM_OUTPUT(listener);
    SEAM_ENTER(device);
    CUSEAM_TRY(check_address(address));
    cuseam_listener *made = seam_object_new(&listener_kind, sizeof *made);
    if (!made) return SEAM_NO_MEMORY("a listener");
    const cuseam_status status = seam_server_open(address, &made->server);
    *listener = keep_if_made(device, &made->object, status);
    return status;
}

cuseam_status cuseam_listener_accept(cuseam_device *device, cuseam_listener *listener, uint64_t timeout_ns,
                                     cuseam_channel **channel) {
    SEAM_OUTPUT(channel);
    SEAM_ENTER(device);
    if (!seam_object_get(device, &listener_kind, (uintptr_t)listener)) return CUSEAM_ERROR_INVALID_HANDLE;
    cuseam_channel *made = seam_object_new(&channel_kind, sizeof *made);
    if (!made) return SEAM_NO_MEMORY("a channel");
    const cuseam_status status =
        seam_server_accept(listener->server, seam_deadline(timeout_ns), &made->connection);
    *channel = keep_if_made(device, &made->object, status);
    return status;
}

cuseam_status cuseam_listener_poll_handle(cuseam_device *device, cuseam_listener *listener,
                                          cuseam_os_handle *handle) {
    SEAM_NOT_NULL(handle);
    *handle = CUSEAM_OS_HANDLE_NONE;
    SEAM_ENTER(device);
    if (!seam_object_get(device, &listener_kind, (uintptr_t)listener)) return CUSEAM_ERROR_INVALID_HANDLE;
    return seam_server_poll_handle(listener->server, handle);
}

cuseam_status cuseam_listener_destroy(cuseam_device *device, cuseam_listener *listener) {
    return seam_object_destroy(device, &listener_kind, (uintptr_t)listener, __func__);
}

cuseam_status cuseam_channel_connect(cuseam_device *device, const char *address, uint64_t timeout_ns,
                                     cuseam_channel **channel) {
    SEAM_OUTPUT(channel);
    SEAM_ENTER(device);
    CUSEAM_TRY(check_address(address));
    cuseam_channel *made = seam_object_new(&channel_kind, sizeof *made);
    if (!made) return SEAM_NO_MEMORY("a channel");
    const cuseam_status status = seam_socket_connect(address, seam_deadline(timeout_ns), &made->connection);
    *channel = keep_if_made(device, &made->object, status);
    return status;
}

cuseam_status cuseam_channel_adopt(cuseam_device *device, cuseam_os_handle handle, cuseam_channel **channel) {
    SEAM_OUTPUT(channel);
    SEAM_ENTER(device);
    CUSEAM_TRY(seam_check_os_handle(handle));
    cuseam_channel *made = seam_object_new(&channel_kind, sizeof *made);
    if (!made) return SEAM_NO_MEMORY("a channel");
    const cuseam_status status = seam_socket_adopt(handle, &made->connection);
    *channel = keep_if_made(device, &made->object, status);
    return status;
}

cuseam_status cuseam_channel_poll_handle(cuseam_device *device, cuseam_channel *channel,
                                         cuseam_os_handle *handle) {
    SEAM_NOT_NULL(handle);
    *handle = CUSEAM_OS_HANDLE_NONE;
    SEAM_ENTER(device);
    if (!seam_object_get(device, &channel_kind, (uintptr_t)channel)) return CUSEAM_ERROR_INVALID_HANDLE;
    return seam_socket_poll_handle(channel->connection, handle);
}

cuseam_status cuseam_channel_destroy(cuseam_device *device, cuseam_channel *channel) {
    return seam_object_destroy(device, &channel_kind, (uintptr_t)channel, __func__);
}

static cuseam_status send_with_timeline(cuseam_device *device, cuseam_channel *channel,
                                        seam_wire_message *wire, cuseam_timeline *timeline,
                                        uint64_t deadline_ns) {
    seam_timeline_offer offer = {0};
    seam_packet packet;
    if (timeline) CUSEAM_TRY(seam_timeline_offer_begin(device, timeline, &offer));
    wire->has_timeline = timeline != NULL;
    wire->page = offer.page;
    wire->lifeline = offer.lifeline;
    seam_wire_encode(wire, &packet);
    const cuseam_status status = seam_socket_send(channel->connection, &packet, deadline_ns);
    if (timeline) seam_timeline_offer_end(&offer, status == CUSEAM_OK);
    return status;
}

static cuseam_status add_handles(seam_wire_message *wire, const cuseam_os_handle *handles, size_t count) {
    if (count > CUSEAM_MAX_OS_HANDLE_COUNT)
        return SEAM_FAIL(CUSEAM_ERROR_LIMIT,
                         "the message has %zu OS handles, but CUSEAM_MAX_OS_HANDLE_COUNT is %d; send the "
                         "rest in another",
                         count, CUSEAM_MAX_OS_HANDLE_COUNT);
    if (count && !handles) return SEAM_INVALID("`handles` is null, but `handle_count` is %zu", count);
    for (size_t i = 0; i < count; i++) {
        CUSEAM_TRY(seam_check_os_handle(handles[i]));
        wire->handles[wire->handle_count++] = handles[i];
    }
    return CUSEAM_OK;
}

/* To the export, another library's memory and a pointer into an allocation are only unknown handles. */
static cuseam_status export_memory(cuseam_device *device, OpaqueCUdeviceptr memory,
                                   cuseam_exported_memory *exported) {
    const cuseam_status status = cuseam_memory_export(device, memory, exported);
    if (status != CUSEAM_ERROR_INVALID_ARGUMENT && status != CUSEAM_ERROR_INVALID_HANDLE) return status;
    return SEAM_FAIL(status,
                     "memory 0x%" PRIx64
                     " cannot be sent: it is not the start of a live allocation that this "
                     "device made with cuseam_alloc_exportable. Allocate with that call, or send another "
                     "API's memory with cuseam_channel_send_with_handles",
                     SEAM_BITS(memory));
}

static cuseam_status send_message(cuseam_device *device, cuseam_channel *channel,
                                  const cuseam_message *message, const cuseam_os_handle *handles,
                                  size_t handle_count, uint64_t timeout_ns) {
    cuseam_message ours;
    CUSEAM_TRY(SEAM_STRUCT_READ(cuseam_message, tag, &ours, message));
    if (!seam_object_get(device, &channel_kind, (uintptr_t)channel)) return CUSEAM_ERROR_INVALID_HANDLE;
    if (ours.tag_size > CUSEAM_MAX_TAG_SIZE)
        return SEAM_FAIL(CUSEAM_ERROR_LIMIT,
                         "the tag has %" PRIu32
                         " bytes, but CUSEAM_MAX_TAG_SIZE is %d; put the rest in the memory",
                         ours.tag_size, CUSEAM_MAX_TAG_SIZE);

    const uint64_t deadline_ns = seam_deadline(timeout_ns);
    seam_wire_message wire = {.has_memory = !CUSEAM_IS_NULL(ours.memory),
                              .memory = {.struct_size = sizeof wire.memory, .handle = CUSEAM_OS_HANDLE_NONE},
                              .tag_size = ours.tag_size};
    memcpy(wire.tag, ours.tag, ours.tag_size);
    CUSEAM_TRY(add_handles(&wire, handles, handle_count));
    if (wire.has_memory) CUSEAM_TRY(export_memory(device, ours.memory, &wire.memory));
    const cuseam_status status = send_with_timeline(device, channel, &wire, ours.timeline, deadline_ns);
    cuseam_os_handle_close(&wire.memory.handle);
    return status;
}

cuseam_status cuseam_channel_send(cuseam_device *device, cuseam_channel *channel,
                                  const cuseam_message *message, uint64_t timeout_ns) {
    SEAM_ENTER(device);
    SEAM_NOT_NULL(message);
    return send_message(device, channel, message, NULL, 0, timeout_ns);
}

cuseam_status cuseam_channel_send_with_handles(cuseam_device *device, cuseam_channel *channel,
                                               const cuseam_message *message, const cuseam_os_handle *handles,
                                               size_t handle_count, uint64_t timeout_ns) {
    SEAM_ENTER(device);
    SEAM_NOT_NULL(message);
    return send_message(device, channel, message, handles, handle_count, timeout_ns);
}

/* A wrong argument to an import is the peer's doing, not the caller's. */
static cuseam_status import_result(cuseam_status status, const char *part) {
    if (status == CUSEAM_OK) return status;
    return SEAM_FAIL(status == CUSEAM_ERROR_INVALID_ARGUMENT ? CUSEAM_ERROR_INVALID_MESSAGE : status,
                     "cannot import the message's %s: %s", part, seam_message());
}

/* The memory comes last, because freeing it again would wait for streams that may be blocked. */
static cuseam_status import_parts(cuseam_device *device, const seam_wire_message *wire,
                                  cuseam_message *message) {
    seam_outcome outcome = {0};
    if (wire->has_timeline)
        CUSEAM_TRY(import_result(seam_timeline_import(device, wire->page, wire->lifeline, &message->timeline),
                                 "timeline"));
    if (wire->has_memory)
        seam_outcome_add(
            &outcome, import_result(cuseam_memory_import(device, &wire->memory, &message->memory), "memory"));
    if (outcome.status != CUSEAM_OK) seam_timeline_discard(device, message->timeline);
    return seam_outcome_end(&outcome);
}

static cuseam_status check_room(const seam_wire_message *wire, const cuseam_receive_options *options) {
    if (wire->handle_count <= options->handle_capacity) return CUSEAM_OK;
    return SEAM_FAIL(CUSEAM_ERROR_INVALID_MESSAGE,
                     "the message has %" PRIu32 " OS handles, but the receive has room for %zu; give "
                     "cuseam_channel_receive_with_options enough",
                     wire->handle_count, options->handle_capacity);
}

static cuseam_status receive_message(cuseam_device *device, cuseam_channel *channel,
                                     const cuseam_receive_options *options, uint64_t timeout_ns,
                                     cuseam_message *message) {
    cuseam_message ours = {.struct_size = sizeof ours};
    seam_packet packet;
    seam_wire_message wire;
    if (!seam_object_get(device, &channel_kind, (uintptr_t)channel)) return CUSEAM_ERROR_INVALID_HANDLE;

    CUSEAM_TRY(seam_socket_receive(channel->connection, seam_deadline(timeout_ns), &packet));
    cuseam_status status = seam_wire_decode(&packet, &wire);
    wire.memory.flags = options->memory_flags;
    if (status == CUSEAM_OK) status = check_room(&wire, options);
    if (status == CUSEAM_OK) status = import_parts(device, &wire, &ours);
    if (status == CUSEAM_OK) packet.handle_count -= wire.handle_count; /* the last ones go to the caller */
    seam_packet_close_handles(&packet);
    CUSEAM_TRY(status);
    for (uint32_t i = 0; i < wire.handle_count; i++) options->handles[i] = wire.handles[i];
    ours.memory_size = wire.memory.size;
    ours.tag_size = wire.tag_size;
    memcpy(ours.tag, wire.tag, sizeof ours.tag);
    SEAM_STRUCT_WRITE(message, &ours);
    return CUSEAM_OK;
}

static cuseam_status clear_message(cuseam_message *message) {
    const cuseam_message empty = {.struct_size = sizeof empty};
    CUSEAM_TRY(SEAM_STRUCT_CHECK(cuseam_message, tag, message));
    SEAM_STRUCT_WRITE(message, &empty);
    return CUSEAM_OK;
}

cuseam_status cuseam_channel_receive(cuseam_device *device, cuseam_channel *channel, uint64_t timeout_ns,
                                     cuseam_message *message) {
    SEAM_NOT_NULL(message);
    CUSEAM_TRY(clear_message(message));
    SEAM_ENTER(device);
    return receive_message(device, channel, &(cuseam_receive_options){0}, timeout_ns, message);
}

/* Also empties the caller's places for handles, so that closing all of them is right after any receive. */
static cuseam_status read_options(const cuseam_receive_options *theirs, cuseam_receive_options *ours) {
    enum { LARGEST_CAPACITY = 256 }; /* above what any message will have: more is an uninitialised field */
    CUSEAM_TRY(SEAM_STRUCT_READ(cuseam_receive_options, memory_flags, ours, theirs));
    if (ours->handle_capacity > (ours->handles ? LARGEST_CAPACITY : 0))
        return SEAM_INVALID("cuseam_receive_options.handle_capacity is %zu%s; give the length of `handles`",
                            ours->handle_capacity, ours->handles ? "" : ", but `handles` is null");
    for (size_t i = 0; i < ours->handle_capacity; i++) ours->handles[i] = CUSEAM_OS_HANDLE_NONE;
    return seam_check_flags(ours->memory_flags, CUSEAM_MEMORY_FLAG_READ_ONLY,
                            "cuseam_receive_options.memory_flags");
}

cuseam_status cuseam_channel_receive_with_options(cuseam_device *device, cuseam_channel *channel,
                                                  const cuseam_receive_options *options, uint64_t timeout_ns,
                                                  cuseam_message *message) {
    cuseam_receive_options ours;
    seam_outcome outcome = {0};
    seam_outcome_add(&outcome, read_options(options, &ours));
    seam_outcome_add(&outcome, clear_message(message));
    CUSEAM_TRY(seam_outcome_end(&outcome));
    SEAM_ENTER(device);
    if (ours.memory_flags) CUSEAM_TRY(seam_device_require(device, CUSEAM_FEATURE_READ_ONLY_IMPORT));
    return receive_message(device, channel, &ours, timeout_ns, message);
}
