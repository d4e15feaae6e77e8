#include "base/os/library.h"

#include "base/os/file.h"
#include "base/os/process.h"
#include "base/text.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <sys/stat.h>
#include <unistd.h>

/* The linker's name for the ELF header of the file that this code is in. */
extern const Elf64_Ehdr __ehdr_start; /* NOLINT(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

/* Returns why the loader should not be given this file, or null. */
static const char *find_defect(int file) {
    struct stat status;
    Elf64_Ehdr header;
    if (fstat(file, &status) != 0 || !S_ISREG(status.st_mode)) return "is not a regular file";
    const uint64_t size = (uint64_t)status.st_size;
    if (size == 0) return "is empty";
    const ssize_t got = pread(file, &header, sizeof header, 0);
    if (got < SELFMAG || memcmp(header.e_ident, ELFMAG, SELFMAG) != 0) return "is not a shared library";
    if (got != sizeof header) return "is truncated";
    if (header.e_ident[EI_CLASS] != ELFCLASS64 || header.e_machine != __ehdr_start.e_machine)
        return "was built for another processor architecture";
    if (header.e_phoff > size) return "is truncated";
    for (unsigned i = 0; i < header.e_phnum; i++) {
        Elf64_Phdr segment;
        const off_t at = (off_t)(header.e_phoff + i * sizeof segment);
        if (pread(file, &segment, sizeof segment, at) != sizeof segment) return "is truncated";
        if (segment.p_offset > size || segment.p_filesz > size - segment.p_offset) return "is truncated";
    }
    return NULL;
}

cuseam_status seam_library_open_system(const char *name, seam_library **library) {
    *library = dlopen(name, RTLD_NOW | RTLD_LOCAL);
    if (*library) return CUSEAM_OK;
    seam_message_set("%s", dlerror());

    /* The loader reports a lack of descriptors as it does a missing file. */
    const int probe = open("/", O_PATH | O_CLOEXEC);
    if (probe < 0 && seam_is_shortage(errno)) return seam_system_failure(name);
    if (probe >= 0) close(probe);
    return CUSEAM_ERROR_NOT_FOUND;
}

cuseam_status seam_library_open(const char *path, seam_library **library) {
    *library = NULL;
    const int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file < 0) {
        const bool is_passing_shortage = seam_is_shortage(errno);
        const cuseam_status status = seam_system_failure(path);
        return is_passing_shortage ? status : CUSEAM_ERROR_NOT_FOUND;
    }
    const char *defect = find_defect(file);
    close(file);
    if (defect) return SEAM_FAIL(CUSEAM_ERROR_NOT_FOUND, "%s %s", path, defect);

    /* Without a slash the loader would search, and might load another file than the one checked. */
    char *exact = seam_format("%s%s", strchr(path, '/') ? "" : "./", path);
    if (!exact) return SEAM_NO_MEMORY("a path");
    const cuseam_status status = seam_library_open_system(exact, library);
    free(exact);
    return status;
}

void seam_library_close(seam_library *library) {
    dlclose(library);
}

cuseam_native_function seam_library_function(seam_library *library, const char *name) {
    void *symbol = dlsym(library, name);
    cuseam_native_function function;
    memcpy(&function, &symbol, sizeof function);
    return function;
}

/* The loader keeps a relative name as it was given, and the working directory may have changed since. It
   noted the file's folder when it loaded it. */
static cuseam_status path_of_map(struct link_map *map, char **path) {
    if (!map->l_name[0]) return seam_program_path(path);
    if (seam_path_is_absolute(map->l_name)) return seam_path_resolve(map->l_name, path);
    char folder[2 * FILENAME_MAX];
    if (dlinfo(map, RTLD_DI_ORIGIN, folder) != 0) return SEAM_FAIL(CUSEAM_ERROR_SYSTEM, "%s", dlerror());
    char *joined = seam_format("%s/%s", folder, seam_path_name(map->l_name));
    if (!joined) return SEAM_NO_MEMORY("a path");
    const cuseam_status status = seam_path_resolve(joined, path);
    free(joined);
    return status;
}

cuseam_status seam_library_path(seam_library *library, char **path) {
    struct link_map *map = NULL;
    *path = NULL;
    if (dlinfo(library, RTLD_DI_LINKMAP, &map) != 0) return SEAM_FAIL(CUSEAM_ERROR_SYSTEM, "%s", dlerror());
    return path_of_map(map, path);
}

cuseam_status seam_own_path(char **path) {
    Dl_info info;
    void *map = NULL;
    *path = NULL;
    if (!dladdr1(&__ehdr_start, &info, &map, RTLD_DL_LINKMAP) || !map) return seam_program_path(path);
    return path_of_map(map, path);
}

cuseam_status seam_program_path(char **path) {
    return seam_path_resolve("/proc/self/exe", path);
}
