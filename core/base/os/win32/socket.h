/* What making connections and using them share. */
#ifndef SEAM_OS_WIN32_SOCKET_H
#define SEAM_OS_WIN32_SOCKET_H

#include "base/os/socket.h"
#include "base/os/win32/pipe.h"

/* Takes over a connected `pipe`, also on failure. */
cuseam_status seam_socket_wrap(HANDLE pipe, seam_socket **connection);

/* Closes the pipe, and the handles in the packets that were not received. */
void seam_socket_discard(HANDLE pipe);

#endif
