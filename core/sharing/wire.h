/* A channel's message as bytes. docs/sharing.md has the layout. */
#ifndef SEAM_SHARING_WIRE_H
#define SEAM_SHARING_WIRE_H

#include "base/os/socket.h"

#include <cuseam/channel.h>
#include <cuseam/memory.h>

typedef struct seam_wire_message {
    bool has_memory, has_timeline;
    cuseam_exported_memory memory;
    cuseam_os_handle page, lifeline;
    uint32_t handle_count; /* the sender's plain OS handles */
    cuseam_os_handle handles[CUSEAM_MAX_OS_HANDLE_COUNT];
    uint32_t tag_size;
    uint8_t tag[CUSEAM_MAX_TAG_SIZE];
} seam_wire_message;

void seam_wire_encode(const seam_wire_message *message, seam_packet *packet);
/* Checks every field, or gives CUSEAM_ERROR_INVALID_MESSAGE. It touches no handle: they stay the packet's. */
cuseam_status seam_wire_decode(const seam_packet *packet, seam_wire_message *message);

#endif
