#include "base/os/win32/access.h"

#include "base/os/export_access.h"

#include <aclapi.h>
#include <winternl.h>

static bool query_account(TOKEN_INFORMATION_CLASS whom, PSID account) {
    HANDLE token;
    union {
        TOKEN_USER user;
        TOKEN_OWNER owner;
        char room[sizeof(TOKEN_USER) + SECURITY_MAX_SID_SIZE];
    } answer;
    DWORD size;
    if (!OpenProcessToken(GetCurrentProcess(), TOKEN_QUERY, &token)) return false;
    const bool known = GetTokenInformation(token, whom, &answer, sizeof answer, &size) &&
                       CopySid(SECURITY_MAX_SID_SIZE, account,
                               whom == TokenUser ? answer.user.User.Sid : answer.owner.Owner);
    CloseHandle(token);
    return known;
}

cuseam_status seam_access_init(seam_access *access, TOKEN_INFORMATION_CLASS whom) {
    ACL *list = (ACL *)access->list;
    SECURITY_DESCRIPTOR *descriptor = &access->descriptor;
    access->attributes = (SECURITY_ATTRIBUTES){sizeof access->attributes, descriptor, FALSE};
    if (query_account(whom, access->account) && InitializeAcl(list, sizeof access->list, ACL_REVISION) &&
        AddAccessAllowedAceEx(list, ACL_REVISION, OBJECT_INHERIT_ACE | CONTAINER_INHERIT_ACE, GENERIC_ALL,
                              access->account) &&
        InitializeSecurityDescriptor(descriptor, SECURITY_DESCRIPTOR_REVISION) &&
        SetSecurityDescriptorOwner(descriptor, access->account, FALSE) &&
        SetSecurityDescriptorDacl(descriptor, TRUE, list, FALSE) &&
        SetSecurityDescriptorControl(descriptor, SE_DACL_PROTECTED, SE_DACL_PROTECTED))
        return CUSEAM_OK;
    return seam_system_failure("cannot make an access list for this user");
}

static bool is_trusted(PSID account, seam_access *access) {
    return EqualSid(account, access->account) || IsWellKnownSid(account, WinBuiltinAdministratorsSid) ||
           IsWellKnownSid(account, WinLocalSystemSid);
}

/* No list at all lets everyone in. Entries that deny are not weighed, which errs on the safe side. */
static bool others_can_write(ACL *list, seam_access *access) {
    const DWORD writing = FILE_WRITE_DATA | FILE_APPEND_DATA | FILE_DELETE_CHILD | WRITE_DAC | WRITE_OWNER |
                          GENERIC_WRITE | GENERIC_ALL;
    /* Stands for whoever owns the object, and is on the folders that Python makes private. */
    SID owner_rights = {
        SID_REVISION, 1, {SECURITY_CREATOR_SID_AUTHORITY}, {SECURITY_CREATOR_OWNER_RIGHTS_RID}};
    for (DWORD i = 0; list && i < list->AceCount; i++) {
        void *found;
        if (!GetAce(list, i, &found)) return true;
        ACCESS_ALLOWED_ACE *entry = found;
        const BYTE type = entry->Header.AceType;
        if (type == ACCESS_DENIED_ACE_TYPE || (entry->Header.AceFlags & INHERIT_ONLY_ACE) ||
            !(entry->Mask & writing))
            continue;
        if (type != ACCESS_ALLOWED_ACE_TYPE ||
            !(is_trusted(&entry->SidStart, access) || EqualSid(&entry->SidStart, &owner_rights)))
            return true;
    }
    return !list;
}

cuseam_status seam_ownership_query(HANDLE object, const char *name, seam_access *access,
                                   seam_ownership *ownership) {
    PSECURITY_DESCRIPTOR descriptor;
    PSID owner;
    ACL *list;
    *ownership = (seam_ownership){.others_can_write = true};
    const DWORD error =
        GetSecurityInfo(object, SE_KERNEL_OBJECT, OWNER_SECURITY_INFORMATION | DACL_SECURITY_INFORMATION,
                        &owner, NULL, &list, NULL, &descriptor);
    if (error != ERROR_SUCCESS) return seam_failure_from(error, name);
    *ownership = (seam_ownership){.is_ours = owner && EqualSid(owner, access->account),
                                  .is_trusted = owner && is_trusted(owner, access),
                                  .others_can_write = others_can_write(list, access)};
    LocalFree(descriptor);
    return CUSEAM_OK;
}

cuseam_status seam_export_access(void **attributes) {
    static SRWLOCK lock = SRWLOCK_INIT;
    static seam_access access;
    static OBJECT_ATTRIBUTES made;
    cuseam_status status = CUSEAM_OK;
    AcquireSRWLockExclusive(&lock);
    if (!made.Length && (status = seam_access_init(&access, TokenUser)) == CUSEAM_OK)
        made = (OBJECT_ATTRIBUTES){.Length = sizeof made, .SecurityDescriptor = &access.descriptor};
    ReleaseSRWLockExclusive(&lock);
    *attributes = &made;
    return status;
}
