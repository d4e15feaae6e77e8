#include "base/arguments.h"

#include "base/os/shared_memory.h"

/* Far above any real struct: a larger `struct_size` is an uninitialised one. */
enum { MAX_STRUCT_SIZE = 4096 };

static uint32_t size_of(const void *theirs) {
    uint32_t size;
    memcpy(&size, theirs, sizeof size);
    return size;
}

/* No release's struct has a size that its alignment does not divide, and one could cut a pointer in two. */
cuseam_status seam_struct_check(const void *theirs, size_t our_size, size_t minimum, size_t alignment,
                                const char *type) {
    if (!theirs) return SEAM_INVALID("the %s is null", type);
    const uint32_t size = size_of(theirs);
    if (size == sizeof theirs && our_size > size)
        return SEAM_INVALID("%s.struct_size is %" PRIu32 ", the size of a pointer; set it to sizeof(%s)",
                            type, size, type);
    if (size < minimum || size > MAX_STRUCT_SIZE || size % alignment != 0)
        return SEAM_INVALID("%s.struct_size is %" PRIu32 "; set it to sizeof(%s)", type, size, type);
    return CUSEAM_OK;
}

cuseam_status seam_struct_read(void *ours, size_t size, const void *theirs, size_t minimum, size_t alignment,
                               const char *type) {
    memset(ours, 0, size);
    if (theirs) {
        CUSEAM_TRY(seam_struct_check(theirs, size, minimum, alignment, type));
        const size_t their_size = size_of(theirs);
        for (size_t at = size; at < their_size; at++)
            if (((const unsigned char *)theirs)[at])
                return SEAM_FAIL(CUSEAM_ERROR_UNSUPPORTED,
                                 "%s sets a field at offset %zu, which this older cuseam does not have; "
                                 "leave it zero or update the library",
                                 type, at);
        memcpy(ours, theirs, their_size < size ? their_size : size);
    }
    const uint32_t our_size = (uint32_t)size;
    memcpy(ours, &our_size, sizeof our_size);
    return CUSEAM_OK;
}

void seam_struct_write(void *theirs, const void *ours, size_t size) {
    const uint32_t their_size = size_of(theirs);
    memset(theirs, 0, their_size);
    memcpy(theirs, ours, their_size < size ? their_size : size);
    memcpy(theirs, &their_size, sizeof their_size);
}

cuseam_status seam_check_flags(uint32_t flags, uint32_t known, const char *field) {
    if (flags & ~known)
        return SEAM_FAIL(CUSEAM_ERROR_UNSUPPORTED,
                         "%s has the unknown bits 0x%" PRIx32 "; zero the struct, or update the library",
                         field, flags & ~known);
    return CUSEAM_OK;
}

cuseam_status seam_check_os_handle(cuseam_os_handle handle) {
    if (seam_handle_is_open(handle)) return CUSEAM_OK;
    return SEAM_INVALID("OS handle %" PRId64 " is not open; was it closed already?", handle);
}
