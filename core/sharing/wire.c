#include "sharing/wire.h"

#include "base/message.h"

#include <inttypes.h>

/* Only a message with plain OS handles has the second version, so that release 1.0 reads all others. */
enum { VERSION_PLAIN = 1, VERSION_WITH_HANDLES = 2, NEWEST_VERSION = VERSION_WITH_HANDLES };
enum { PART_MEMORY = 1, PART_TIMELINE = 2, NUMA_NODES = 1024 };

/* The first three fields stay where they are in every version. */
enum {
    AT_MAGIC = 0,
    AT_VERSION = 4,
    AT_MESSAGE_SIZE = 8,
    AT_PARTS = 12,
    AT_TAG_SIZE = 16,
    AT_LOCATION = 20,
    AT_SIZE = 24,
    AT_ALLOCATION_SIZE = 32,
    AT_UUID = 40,
    AT_HANDLE_COUNT = 56, /* zero in version 1 */
    AT_RESERVED = 60,
    AT_TAG = 64
};
_Static_assert(AT_TAG + CUSEAM_MAX_TAG_SIZE == SEAM_PACKET_SIZE, "a message fills a packet");
_Static_assert(3 + CUSEAM_MAX_OS_HANDLE_COUNT == SEAM_PACKET_HANDLES, "memory takes 1, and a timeline 2");

static const uint8_t magic[4] = {'S', 'E', 'A', 'M'};

#define REFUSE(...) SEAM_FAIL(CUSEAM_ERROR_INVALID_MESSAGE, __VA_ARGS__)

static void put(uint8_t *bytes, size_t width, uint64_t value) {
    for (size_t i = 0; i < width; i++) bytes[i] = (uint8_t)(value >> (8 * i));
}

static uint32_t get32(const uint8_t *bytes) {
    return bytes[0] | (uint32_t)bytes[1] << 8 | (uint32_t)bytes[2] << 16 | (uint32_t)bytes[3] << 24;
}

static uint64_t get64(const uint8_t *bytes) {
    return get32(bytes) | (uint64_t)get32(bytes + 4) << 32;
}

static bool all_zero(const uint8_t *bytes, size_t from, size_t to) {
    while (from < to && bytes[from] == 0) from++;
    return from == to;
}

void seam_wire_encode(const seam_wire_message *message, seam_packet *packet) {
    uint8_t *bytes = packet->bytes;
    *packet = (seam_packet){.size = SEAM_PACKET_SIZE};
    memcpy(bytes + AT_MAGIC, magic, sizeof magic);
    put(bytes + AT_VERSION, 4, message->handle_count ? VERSION_WITH_HANDLES : VERSION_PLAIN);
    put(bytes + AT_MESSAGE_SIZE, 4, SEAM_PACKET_SIZE);
    put(bytes + AT_PARTS, 4,
        (message->has_memory ? PART_MEMORY : 0U) | (message->has_timeline ? PART_TIMELINE : 0U));
    put(bytes + AT_TAG_SIZE, 4, message->tag_size);
    memcpy(bytes + AT_TAG, message->tag, message->tag_size);
    if (message->has_memory) {
        put(bytes + AT_LOCATION, 4, message->memory.location);
        put(bytes + AT_SIZE, 8, message->memory.size);
        put(bytes + AT_ALLOCATION_SIZE, 8, message->memory.allocation_size);
        memcpy(bytes + AT_UUID, &message->memory.device_uuid, sizeof(cuseam_uuid));
        packet->handles[packet->handle_count++] = message->memory.handle;
    }
    if (message->has_timeline) {
        packet->handles[packet->handle_count++] = message->page;
        packet->handles[packet->handle_count++] = message->lifeline;
    }
    put(bytes + AT_HANDLE_COUNT, 4, message->handle_count);
    for (uint32_t i = 0; i < message->handle_count; i++)
        packet->handles[packet->handle_count++] = message->handles[i];
}

/* A newer message is named as such whatever its size. */
static cuseam_status check_frame(const seam_packet *packet) {
    const uint8_t *bytes = packet->bytes;
    if (packet->size >= AT_PARTS) {
        const uint32_t version = get32(bytes + AT_VERSION), size = get32(bytes + AT_MESSAGE_SIZE);
        if (memcmp(bytes + AT_MAGIC, magic, sizeof magic) != 0)
            return REFUSE("the message has the wrong magic number; is the peer using a cuseam channel?");
        if (version == 0) return REFUSE("the message has version 0, which does not exist");
        if (version > NEWEST_VERSION)
            return REFUSE("the message has the newer version %" PRIu32
                          ", but this library reads %d; update cuseam",
                          version, NEWEST_VERSION);
        if (size != SEAM_PACKET_SIZE)
            return REFUSE("the message is %s: it claims %" PRIu32 " bytes, not %d",
                          size < SEAM_PACKET_SIZE ? "truncated" : "oversized", size, SEAM_PACKET_SIZE);
    }
    if (packet->size < SEAM_PACKET_SIZE)
        return REFUSE("the message is truncated: %zu of %d bytes came", packet->size, SEAM_PACKET_SIZE);
    if (packet->size > SEAM_PACKET_SIZE)
        return REFUSE("the message is oversized: more than %d bytes came", SEAM_PACKET_SIZE);
    return CUSEAM_OK;
}

static cuseam_status decode_memory(const seam_packet *packet, cuseam_exported_memory *memory) {
    *memory = (cuseam_exported_memory){.struct_size = sizeof *memory,
                                       .location = get32(packet->bytes + AT_LOCATION),
                                       .handle = packet->handles[0],
                                       .size = get64(packet->bytes + AT_SIZE),
                                       .allocation_size = get64(packet->bytes + AT_ALLOCATION_SIZE)};
    memcpy(&memory->device_uuid, packet->bytes + AT_UUID, sizeof(cuseam_uuid));
    if (memory->location > CUSEAM_LOCATION_HOST &&
        memory->location - CUSEAM_LOCATION_HOST_NUMA_BASE >= NUMA_NODES)
        return REFUSE("the message's memory has the unknown location %" PRIu32, memory->location);
    if (memory->size == 0) return REFUSE("the message's memory has size 0");
    if (memory->size > memory->allocation_size)
        return REFUSE("the message's memory has %" PRIu64
                      " bytes, past the end of its allocation of %" PRIu64,
                      memory->size, memory->allocation_size);
    if (memory->allocation_size > INT64_MAX)
        return REFUSE("the message's allocation of %" PRIu64 " bytes is too large to exist",
                      memory->allocation_size);
    return CUSEAM_OK;
}

cuseam_status seam_wire_decode(const seam_packet *packet, seam_wire_message *message) {
    const uint8_t *bytes = packet->bytes;
    memset(message, 0, sizeof *message);
    CUSEAM_TRY(check_frame(packet));
    const uint32_t parts = get32(bytes + AT_PARTS), tag_size = get32(bytes + AT_TAG_SIZE);
    if (parts > (PART_MEMORY | PART_TIMELINE))
        return REFUSE("the message has unknown parts: 0x%" PRIx32, parts);
    if (tag_size > CUSEAM_MAX_TAG_SIZE)
        return REFUSE("the message's tag claims %" PRIu32 " bytes, but the most is %d", tag_size,
                      CUSEAM_MAX_TAG_SIZE);
    message->has_memory = parts & PART_MEMORY;
    message->has_timeline = parts & PART_TIMELINE;
    const bool has_handles = get32(bytes + AT_VERSION) == VERSION_WITH_HANDLES;
    if ((!message->has_memory && !all_zero(bytes, AT_LOCATION, AT_HANDLE_COUNT)) ||
        !all_zero(bytes, has_handles ? AT_RESERVED : AT_HANDLE_COUNT, AT_TAG) ||
        !all_zero(bytes, AT_TAG + tag_size, SEAM_PACKET_SIZE))
        return REFUSE("the message has unused bytes that are not zero");
    const uint32_t plain_count = get32(bytes + AT_HANDLE_COUNT);
    if (has_handles && (plain_count == 0 || plain_count > CUSEAM_MAX_OS_HANDLE_COUNT))
        return REFUSE("the message claims %" PRIu32 " OS handles, but version 2 has 1 to %d", plain_count,
                      CUSEAM_MAX_OS_HANDLE_COUNT);

    const size_t first_plain = (message->has_memory ? 1U : 0U) + (message->has_timeline ? 2U : 0U);
    const size_t handles = first_plain + plain_count;
    if (packet->handle_count != handles)
        return REFUSE("the message came with too %s descriptors: %zu, where its parts take %zu",
                      packet->handle_count < handles ? "few" : "many", packet->handle_count, handles);
    if (message->has_memory) CUSEAM_TRY(decode_memory(packet, &message->memory));
    if (message->has_timeline) {
        message->page = packet->handles[first_plain - 2];
        message->lifeline = packet->handles[first_plain - 1];
    }
    message->handle_count = plain_count;
    memcpy(message->handles, packet->handles + first_plain, plain_count * sizeof *message->handles);
    message->tag_size = tag_size;
    memcpy(message->tag, bytes + AT_TAG, tag_size);
    return CUSEAM_OK;
}
