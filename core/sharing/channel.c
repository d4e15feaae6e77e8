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

cuseam_status cuseam_channel_send(cuseam_device *device, cuseam_channel *channel,
                                  const cuseam_message *message, uint64_t timeout_ns) {
    cuseam_message ours;
    SEAM_ENTER(device);
    SEAM_NOT_NULL(message);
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
    if (wire.has_memory) CUSEAM_TRY(cuseam_memory_export(device, ours.memory, &wire.memory));
    const cuseam_status status = send_with_timeline(device, channel, &wire, ours.timeline, deadline_ns);
    cuseam_os_handle_close(&wire.memory.handle);
    return status;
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
    if (outcome.status != CUSEAM_OK) (void)cuseam_timeline_destroy(device, message->timeline);
    return seam_outcome_end(&outcome);
}

cuseam_status cuseam_channel_receive(cuseam_device *device, cuseam_channel *channel, uint64_t timeout_ns,
                                     cuseam_message *message) {
    cuseam_message ours = {.struct_size = sizeof ours};
    seam_packet packet;
    seam_wire_message wire;
    SEAM_NOT_NULL(message);
    CUSEAM_TRY(SEAM_STRUCT_CHECK(cuseam_message, tag, message));
    SEAM_STRUCT_WRITE(message, &ours);
    SEAM_ENTER(device);
    if (!seam_object_get(device, &channel_kind, (uintptr_t)channel)) return CUSEAM_ERROR_INVALID_HANDLE;

    CUSEAM_TRY(seam_socket_receive(channel->connection, seam_deadline(timeout_ns), &packet));
    cuseam_status status = seam_wire_decode(&packet, &wire);
    if (status == CUSEAM_OK) status = import_parts(device, &wire, &ours);
    seam_packet_close_handles(&packet);
    CUSEAM_TRY(status);
    ours.memory_size = wire.memory.size;
    ours.tag_size = wire.tag_size;
    memcpy(ours.tag, wire.tag, sizeof ours.tag);
    SEAM_STRUCT_WRITE(message, &ours);
    return CUSEAM_OK;
}
