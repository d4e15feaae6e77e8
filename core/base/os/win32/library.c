#include "base/os/library.h"

#include "base/os/file.h"
#include "base/os/win32/open_file.h"

/* The linker's name for the start of the file that this code is in. */
extern IMAGE_DOS_HEADER __ImageBase;

enum { LONGEST_PATH = 32768 };

static WORD own_machine(void) {
    MEMORY_BASIC_INFORMATION image;
    if (!VirtualQuery(&__ImageBase, &image, sizeof image)) return IMAGE_FILE_MACHINE_UNKNOWN;
    const IMAGE_NT_HEADERS *headers = (void *)((char *)image.AllocationBase + __ImageBase.e_lfanew);
    return headers->FileHeader.Machine;
}

static bool read_at(HANDLE file, uint64_t offset, void *bytes, DWORD size) {
    OVERLAPPED position = {.Offset = (DWORD)offset, .OffsetHigh = (DWORD)(offset >> 32)};
    DWORD got;
    return ReadFile(file, bytes, size, &got, &position) && got == size;
}

/* Returns why the loader should not be given this file, or null. The loader has one error for all of it. */
static const char *find_defect(HANDLE file) {
    LARGE_INTEGER size;
    IMAGE_DOS_HEADER stub;
    struct {
        DWORD signature;
        IMAGE_FILE_HEADER file;
    } header;
    FILE_STANDARD_INFO facts;
    if (GetFileType(file) != FILE_TYPE_DISK ||
        !GetFileInformationByHandleEx(file, FileStandardInfo, &facts, sizeof facts) || facts.Directory)
        return "is not a regular file";
    size = facts.EndOfFile;
    if (size.QuadPart == 0) return "is empty";
    if (!read_at(file, 0, &stub.e_magic, sizeof stub.e_magic) || stub.e_magic != IMAGE_DOS_SIGNATURE)
        return "is not a shared library";
    if (!read_at(file, 0, &stub, sizeof stub) || !read_at(file, (DWORD)stub.e_lfanew, &header, sizeof header))
        return "is truncated";
    if (header.signature != IMAGE_NT_SIGNATURE || !(header.file.Characteristics & IMAGE_FILE_DLL))
        return "is not a shared library";
    if (header.file.Machine != own_machine()) return "was built for another processor architecture";
    const uint64_t sections = (DWORD)stub.e_lfanew + sizeof header + header.file.SizeOfOptionalHeader;
    for (unsigned i = 0; i < header.file.NumberOfSections; i++) {
        IMAGE_SECTION_HEADER section;
        if (!read_at(file, sections + i * sizeof section, &section, sizeof section) ||
            (LONGLONG)section.PointerToRawData + section.SizeOfRawData > size.QuadPart)
            return "is truncated";
    }
    return NULL;
}

static cuseam_status check_file(const char *path) {
    HANDLE file;
    const cuseam_status status = seam_open_existing(path, GENERIC_READ, 0, &file);
    if (status != CUSEAM_OK) return seam_is_shortage(GetLastError()) ? status : CUSEAM_ERROR_NOT_FOUND;
    const char *defect = find_defect(file);
    CloseHandle(file);
    if (defect) return SEAM_FAIL(CUSEAM_ERROR_NOT_FOUND, "%s %s", path, defect);
    /* The loader would add ".dll", and so load another file than the one checked. */
    if (!strchr(seam_path_name(path), '.'))
        return SEAM_FAIL(CUSEAM_ERROR_NOT_FOUND, "%s has no extension; rename it to end in .dll", path);
    return CUSEAM_OK;
}

static cuseam_status explain_refusal(DWORD error, const char *path) {
    if (error == ERROR_MOD_NOT_FOUND)
        return SEAM_FAIL(CUSEAM_ERROR_NOT_FOUND,
                         "%s needs a DLL that was not found; put that beside it, since neither PATH nor the "
                         "working directory is searched",
                         path);
    if (error == ERROR_BAD_EXE_FORMAT)
        return SEAM_FAIL(CUSEAM_ERROR_NOT_FOUND,
                         "%s, or a DLL that it needs, is damaged or for another processor architecture",
                         path);
    const cuseam_status status = seam_failure_from(error, path);
    return seam_is_shortage(error) ? status : CUSEAM_ERROR_NOT_FOUND;
}

/* `places` are where the DLLs that it needs may be. */
static cuseam_status load(const char *path, DWORD places, seam_library **library) {
    wchar_t *wide;
    DWORD mode = 0;
    *library = NULL;
    CUSEAM_TRY(check_file(path));
    CUSEAM_TRY(seam_widen_path(path, &wide));
    SetThreadErrorMode(SEM_FAILCRITICALERRORS | SEM_NOOPENFILEERRORBOX, &mode);
    *library = (seam_library *)LoadLibraryExW(wide, NULL, places);
    const DWORD error = GetLastError();
    SetThreadErrorMode(mode, NULL);
    free(wide);
    return *library ? CUSEAM_OK : explain_refusal(error, path);
}

/* The program's folder is where an application ships its C run time. */
cuseam_status seam_library_open(const char *path, seam_library **library) {
    return load(path,
                LOAD_LIBRARY_SEARCH_DLL_LOAD_DIR | LOAD_LIBRARY_SEARCH_APPLICATION_DIR |
                    LOAD_LIBRARY_SEARCH_SYSTEM32,
                library);
}

/* By its full path: a bare name would match a DLL that the process has loaded from anywhere. */
cuseam_status seam_library_open_system(const char *name, seam_library **library) {
    wchar_t wide[MAX_PATH];
    char *folder;
    *library = NULL;
    const UINT length = GetSystemDirectoryW(wide, MAX_PATH);
    if (length == 0 || length >= MAX_PATH) return seam_system_failure("cannot find System32");
    CUSEAM_TRY(seam_narrow_path(wide, &folder));
    char *path = seam_format("%s/%s", folder, name);
    const cuseam_status status =
        path ? load(path, LOAD_LIBRARY_SEARCH_SYSTEM32, library) : SEAM_NO_MEMORY("a path");
    free(path);
    free(folder);
    return status;
}

void seam_library_close(seam_library *library) {
    FreeLibrary((HMODULE)library);
}

cuseam_native_function seam_library_function(seam_library *library, const char *name) {
    return (cuseam_native_function)GetProcAddress((HMODULE)library, name);
}

cuseam_status seam_library_path(seam_library *library, char **path) {
    char *as_loaded = NULL;
    *path = NULL;
    wchar_t *wide = malloc(LONGEST_PATH * sizeof *wide);
    if (!wide) return SEAM_NO_MEMORY("a path");
    cuseam_status status = GetModuleFileNameW((HMODULE)library, wide, LONGEST_PATH)
                               ? seam_narrow_path(wide, &as_loaded)
                               : seam_system_failure("cannot find a library's file");
    if (status == CUSEAM_OK) status = seam_path_resolve(as_loaded, path);
    free(as_loaded);
    free(wide);
    return status;
}

cuseam_status seam_own_path(char **path) {
    return seam_library_path((seam_library *)&__ImageBase, path);
}

cuseam_status seam_program_path(char **path) {
    return seam_library_path((seam_library *)GetModuleHandleW(NULL), path);
}
