/* Named pipes that carry messages both ways, with time limits. A failure returns a Windows error. */
#ifndef SEAM_OS_WIN32_PIPE_H
#define SEAM_OS_WIN32_PIPE_H

#include "base/os/win32/access.h"

/* Behind \\?\ a name is taken literally; behind \\.\ a ".." in it could lead to a file. */
#define SEAM_PIPE_FOLDER "\\\\?\\pipe\\"

/* Makes an end that a client on this machine can connect to at once. With `alone` it is the only one that the
   name will have, and the name must be new. */
DWORD seam_pipe_create(const wchar_t *name, seam_access *access, bool alone, HANDLE *pipe);
/* The server cannot act as this user. */
DWORD seam_pipe_open(const wchar_t *name, HANDLE *pipe);

/* Whether it is an end of a pipe of this kind, so that no call on it can block. */
bool seam_pipe_is_usable(HANDLE pipe);

typedef enum seam_pipe_action { SEAM_PIPE_ACCEPT, SEAM_PIPE_READ, SEAM_PIPE_WRITE } seam_pipe_action;

/* `*size` goes in as the size of `bytes` and comes out as the count moved. ERROR_TIMEOUT means that nothing
   happened. */
DWORD seam_pipe_do(HANDLE pipe, seam_pipe_action action, void *bytes, DWORD *size, uint64_t deadline_ns);

/* Whether the error says that the other end is closed. */
bool seam_pipe_is_broken(DWORD error);

#endif
