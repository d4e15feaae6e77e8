/* Access lists that admit one account, and checks of who owns and who can change an object. */
#ifndef SEAM_OS_WIN32_ACCESS_H
#define SEAM_OS_WIN32_ACCESS_H

#include "base/os/win32/system.h"

/* It points into itself, so it must stay where it is. It holds no resource. */
typedef struct seam_access {
    SECURITY_ATTRIBUTES attributes;
    SECURITY_DESCRIPTOR descriptor;
    DWORD account[SECURITY_MAX_SID_SIZE / sizeof(DWORD)];
    DWORD list[(sizeof(ACL) + sizeof(ACCESS_ALLOWED_ACE) + SECURITY_MAX_SID_SIZE) / sizeof(DWORD)];
} seam_access;

/* `whom` is TokenUser, or TokenOwner: the same user, except that in an elevated process it is the
   administrators, which keeps the user's other processes out. That account becomes the owner. */
cuseam_status seam_access_init(seam_access *access, TOKEN_INFORMATION_CLASS whom);

typedef struct seam_ownership {
    bool is_ours;          /* the owner is the account of `access` */
    bool is_trusted;       /* that, or an administrator, or the system */
    bool others_can_write; /* accounts that are not trusted */
} seam_ownership;

/* `object` is a file, a folder or a pipe, open with READ_CONTROL. `name` is for the message. */
cuseam_status seam_ownership_query(HANDLE object, const char *name, seam_access *access,
                                   seam_ownership *ownership);

#endif
