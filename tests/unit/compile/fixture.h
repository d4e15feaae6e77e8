/* Each test runs in a new folder of its own, with its cache in "cache" there. */
#ifndef TEST_COMPILE_FIXTURE_H
#define TEST_COMPILE_FIXTURE_H

#include "base/os/file.h"
#include "base/text.h"
#include "support.h"

#define SOURCE(...) (&(cuseam_source){.struct_size = sizeof(cuseam_source), __VA_ARGS__})
#define STRINGS(field, count_field, ...)                                                                     \
    .field = (const char *[]){__VA_ARGS__},                                                                  \
    .count_field = sizeof(const char *[]){__VA_ARGS__} / sizeof(char *)
#define FOLDERS(...) STRINGS(include_dirs, include_dir_count, __VA_ARGS__)
#define DEFINES(...) STRINGS(defines, define_count, __VA_ARGS__)
#define OPTIONS(...) STRINGS(options, option_count, __VA_ARGS__)

/* For the plugin's sources that are linked in, which set this program's message and not the core's. */
#define PART_FAILS(status, text, call) FAILS(status, text, with_message(call))

static inline cuseam_status with_message(cuseam_status status) {
    return cuseam_set_last_error(status, seam_message());
}

/* A kernel whose PTX shows what VALUE was. */
#define KERNEL "extern \"C\" __global__ void store(int *out) { *out = VALUE; }\n"
#define SIMPLE "#define VALUE 70001\n" KERNEL

extern cuseam_instance_options options;
extern cuseam_target target;        /* PTX for sm_80 */
extern cuseam_binary_info compiled; /* the last result */
extern seam_text logged;            /* "LEVEL:text" for each entry */

void enter_folder(void);
void leave_folder(void);
/* enter_folder, and a skip if there is no compiler. */
void enter_with_compiler(void);

/* Replaces the instance with one made from `options`. */
void restart(void);
cuseam_status compile(const cuseam_source *source);
/* Compiles KERNEL, which must store `value`. */
#define GIVES(value, cache_result, source)                                                                   \
    do {                                                                                                     \
        OK(compile(source));                                                                                 \
        cr_assert(strstr(compiled.code, #value), "the kernel does not store " #value);                       \
        cr_assert(compiled.cache == CUSEAM_CACHE_##cache_result, "the cache says %u", compiled.cache);       \
    } while (0)

/* These make the file's folders too. */
void write_bytes(const char *path, const void *bytes, size_t size);
void write_text(const char *path, const char *text);

/* Formats a string that lasts until the test ends. */
const char *text_of(const char *format, ...) SEAM_PRINTF(1, 2);
/* A path in the test's folder. */
const char *absolute(const char *relative);
/* Whether a file with this in its path is mapped into the process. */
bool is_loaded(const char *part);
cuseam_cache_info cache_info(void);

#endif
