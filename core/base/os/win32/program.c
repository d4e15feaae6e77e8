#include "base/os/program.h"

#include "base/os/file.h"
#include "base/os/library.h"
#include "base/os/thread.h"
#include "base/os/win32/open_file.h"

#include <fcntl.h>
#include <inttypes.h>
#include <io.h>

static UINT code_page_before;

/* The console outlives the program. */
static void restore_console(void) {
    fflush(NULL);
    SetConsoleOutputCP(code_page_before);
}

/* Linking to shell32 would make the libraries, which carry this file too, load the whole shell. */
static cuseam_status split_command_line(wchar_t ***words, int *count) {
    typedef wchar_t **(WINAPI * splitter)(const wchar_t *, int *);
    seam_library *shell;
    CUSEAM_TRY(seam_library_open_system("shcore.dll", &shell));
    const splitter split = (splitter)seam_library_function(shell, "CommandLineToArgvW");
    *words = split ? split(GetCommandLineW(), count) : NULL;
    return *words ? CUSEAM_OK : seam_system_failure("cannot read the command line");
}

/* main's arguments are in the system's code page, which lacks most letters. The new ones are never freed. */
static cuseam_status read_arguments(char ***arguments) {
    wchar_t **words;
    int count = 0;
    CUSEAM_TRY(split_command_line(&words, &count));
    *arguments = calloc((size_t)count + 1, sizeof **arguments);
    cuseam_status status = *arguments ? CUSEAM_OK : SEAM_NO_MEMORY("the arguments");
    for (int i = 0; i < count && status == CUSEAM_OK; i++) status = seam_narrow(words[i], &(*arguments)[i]);
    LocalFree(words);
    return status;
}

cuseam_status seam_program_start(char ***arguments) {
    (void)_setmode(_fileno(stdout), _O_BINARY);
    code_page_before = GetConsoleOutputCP();
    if (code_page_before && atexit(restore_console) == 0) SetConsoleOutputCP(CP_UTF8);
    return read_arguments(arguments);
}

cuseam_status seam_file_write(const char *path, const void *bytes, size_t size) {
    HANDLE file;
    char *linked = NULL;
    const seam_file_type type = seam_file_query(path).type;
    if (type == SEAM_FILE_FOLDER) return SEAM_FAIL(CUSEAM_ERROR_SYSTEM, "%s is a folder, not a file", path);
    if (type == SEAM_FILE_OTHER) {
        CUSEAM_TRY(seam_open_existing(path, GENERIC_WRITE, 0, &file));
        return seam_write_and_close(file, path, bytes, size);
    }
    if (type == SEAM_FILE_REGULAR) CUSEAM_TRY(seam_path_resolve(path, &linked));
    const char *target = linked ? linked : path;
    char *draft = seam_format("%.*s.cuseam-%" PRIu64 "-%" PRIu64, (int)(seam_path_name(target) - target),
                              target, seam_process_id(), seam_now_ns());
    const cuseam_status status =
        draft ? seam_write_and_rename(target, draft, NULL, bytes, size) : SEAM_NO_MEMORY(path);
    free(draft);
    free(linked);
    return status;
}
