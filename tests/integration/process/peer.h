/* The other side of a channel: a real process that uses cuseam, or a socket that the test drives by hand. */
#ifndef TEST_PEER_H
#define TEST_PEER_H

#include "channel_pair.h"
#include "usage.h"
#include "work.h"

#include <sys/socket.h>

typedef struct peer {
    pid_t id;
    int socket;
} peer;

/* Forks a process that opens `device`, runs `script` and exits. Call it before test_open: a driver does not
   survive a fork. The peer dies with the test. */
peer peer_start(void (*script)(cuseam_channel *channel));
/* After test_open. */
cuseam_channel *peer_channel(peer other);
void peer_kill(peer other);

/* For either side. */
cuseam_message receive_message(cuseam_channel *channel);
void send_message(cuseam_channel *channel, cuseam_message message);

enum { MESSAGE_SIZE = 320, MOST_DESCRIPTORS = 200 };

typedef struct raw_message {
    uint8_t bytes[2 * MESSAGE_SIZE];
    size_t size;
    int descriptors[MOST_DESCRIPTORS];
    size_t count;
} raw_message;

/* Returns a channel, and the other end as a socket of `type`. */
cuseam_channel *raw_channel(int type, int *raw);
void raw_send(int raw, const raw_message *message);
raw_message raw_receive(int raw);
void raw_close(raw_message *message);

#endif
