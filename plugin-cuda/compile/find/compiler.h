/* One installed compiler: its files, and its functions once it is loaded. */
#ifndef COMPILE_COMPILER_H
#define COMPILE_COMPILER_H

#include "base/os/foreign_code.h"
#include "base/os/library.h"
#include "compile/cache/hash.h"

#include VENDOR_COMPILER_HEADER

typedef struct rtc_program rtc_program;

enum { RTC_SUCCESS = 0, RTC_OUT_OF_MEMORY = 1, RTC_BUILTINS_FAILED = 7 };

/* X(field, name after the prefix, required, result, parameters). Packages of SDK headers lack nvrtc.h, and
   these signatures have not changed since 11.2. */
#define RTC_FUNCTIONS(X)                                                                                     \
    X(version, "Version", true, int, (int *major, int *minor))                                               \
    X(error_string, "GetErrorString", true, const char *, (int result))                                      \
    X(arch_count, "GetNumSupportedArchs", false, int, (int *count))                                          \
    X(archs, "GetSupportedArchs", false, int, (int *archs))                                                  \
    X(create, "CreateProgram", true, int,                                                                    \
      (rtc_program **, const char *text, const char *name, int count, const char *const *headers,            \
       const char *const *names))                                                                            \
    X(destroy, "DestroyProgram", true, int, (rtc_program **))                                                \
    X(add_name, "AddNameExpression", true, int, (rtc_program *, const char *expression))                     \
    X(compile, "CompileProgram", true, int, (rtc_program *, int count, const char *const *options))          \
    X(lowered_name, "GetLoweredName", true, int, (rtc_program *, const char *expression, const char **name)) \
    X(log_size, "GetProgramLogSize", true, int, (rtc_program *, size_t *))                                   \
    X(log, "GetProgramLog", true, int, (rtc_program *, char *))                                              \
    X(machine_size, "Get" RTC_MACHINE_CODE "Size", true, int, (rtc_program *, size_t *))                     \
    X(machine, "Get" RTC_MACHINE_CODE, true, int, (rtc_program *, char *))                                   \
    X(text_size, "Get" RTC_TEXT_CODE "Size", true, int, (rtc_program *, size_t *))                           \
    X(text, "Get" RTC_TEXT_CODE, true, int, (rtc_program *, char *))                                         \
    X(lto_size, "GetLTOIRSize", false, int, (rtc_program *, size_t *))                                       \
    X(lto, "GetLTOIR", false, int, (rtc_program *, char *))                                                  \
    X(unpack_headers, "InstallBundledHeaders", false, int,                                                   \
      (const char *folder, unsigned flags, const char **error))                                              \
    X(remove_headers, "RemoveBundledHeaders", false, int, (const char *folder, const char **error))

typedef struct rtc_functions {
/* NOLINTNEXTLINE(bugprone-macro-parentheses) */
#define X(field, name, required, result, parameters) result(*field) parameters;
    RTC_FUNCTIONS(X)
#undef X
} rtc_functions;

typedef struct compiler {
    struct compiler *next;
    char *path, *builtins_path; /* builtins_path is null if no such library lies beside it */
    uint32_t version;
    digest identity; /* of the library and its builtins, when they were found */
    seam_names include_dirs;
    const char *missing_header; /* the first of RTC_HEADER_MARKERS that was not found, or null */
    bool uses_bundled_headers;  /* in place of those that are missing, and missing_header is then null */
    /* The rest changes only under the search's lock, and not after `library` is set. */
    char *defect; /* why it cannot be used at all */
    seam_library *library;
    rtc_functions rtc;
    int known_archs[64];
    size_t known_arch_count;
    seam_names targets; /* in their place, from a vendor that has RTC_LISTS_TARGETS */
} compiler;

/* Describes the library at a resolved path. `siblings` are the names in its folder. It is loaded only if
   file names do not tell its version. */
cuseam_status compiler_create(const char *path, const seam_names *siblings, compiler **made);
/* The library stays loaded. */
void compiler_destroy(compiler *self);

/* Succeeds with either `library` or `defect` set. */
cuseam_status compiler_load(compiler *self);

/* Picks the target from a loaded compiler's own list. If none will do, it says why and gives false. */
bool compiler_plan(const compiler *self, const compile_goal *goal, compile_plan *plan, seam_text *why);

/* Runs a task that calls a compiler, so that the program does not notice it: on a large stack, with the
   limits kept, and never in a forked child that would wait for ever for a lock of the compiler's. */
cuseam_status compiler_run_task(seam_task task, void *argument);

/* The files' identity now. */
digest compiler_identify(const compiler *self);

/* The version in a file name that begins with `stem`, or 0. */
uint32_t compiler_version_of(const char *name, const char *stem);

#endif
