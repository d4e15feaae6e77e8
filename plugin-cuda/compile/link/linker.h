/* The two linkers: nvJitLink, which can optimise across its inputs, and the driver's. */
#ifndef COMPILE_LINKER_H
#define COMPILE_LINKER_H

#include "compile/find/compiler.h"
#include "device/backend.h"

/* With the values of nvJitLinkInputType. */
typedef enum input_kind {
    INPUT_CUBIN = 1,
    INPUT_PTX,
    INPUT_LTO_IR,
    INPUT_FATBIN,
    INPUT_HOST_OBJECT,
    INPUT_HOST_LIBRARY
} input_kind;

typedef struct link_input {
    input_kind kind;
    const char *name, *bytes;
    size_t size; /* with PTX's zero byte */
} link_input;

typedef struct link_job {
    const link_input *inputs;
    size_t count;
    const char *arch;
    bool wants_line_info, wants_debug_info;
    seam_text code, log; /* the results, which the caller frees */
} link_job;

/* A linker gives this when its log tells what is wrong with the inputs. */
#define LINK_REFUSED CUSEAM_ERROR_COMPILE

/* Gives for free() the path of the nvJitLink that was installed with `beside`, which may be null. Without
   one it gives null. It loads nothing. */
cuseam_status jitlink_find(const compiler *beside, char **path);

/* Gives CUSEAM_ERROR_NO_COMPILER if the library is damaged, or cannot read what a compiler of that version
   makes. The version is 0 if nothing is compiled. */
cuseam_status jitlink_run(const char *path, uint32_t compiler_version, link_job *job);

cuseam_status driver_link_run(const gpu *device, link_job *job);

#endif
