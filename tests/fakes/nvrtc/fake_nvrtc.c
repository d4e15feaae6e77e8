/* A stand-in for NVRTC that is quick enough to run thousands of times. It compiles nothing: the PTX in a
   source comes back as the code. Each call that can fail allocates, so the sweep of allocations fails it. */
#include <stdlib.h>
#include <string.h>

#pragma GCC visibility push(default)

enum { SUCCESS = 0, OUT_OF_MEMORY = 1, COMPILATION = 6 };

static int allocate(void) {
    void *volatile scratch = malloc(1);
    if (!scratch) return OUT_OF_MEMORY;
    free(scratch);
    return SUCCESS;
}

static int give_size(const char *text, size_t *size) {
    *size = strlen(text) + 1;
    return allocate();
}

static int give(const char *text, char *to) {
    memcpy(to, text, strlen(text) + 1);
    return allocate();
}

static const char *log_of(const char *program) {
    return *program ? "warning: nothing was compiled" : "error: cannot open source file \"absent.h\"";
}

int nvrtcVersion(int *major, int *minor) {
    *major = 12;
    *minor = 0;
    return SUCCESS;
}

const char *nvrtcGetErrorString(int result) {
    return result == OUT_OF_MEMORY ? "out of memory" : "NVRTC_ERROR_COMPILATION";
}

int nvrtcGetNumSupportedArchs(int *count) {
    *count = 1;
    return SUCCESS;
}

int nvrtcGetSupportedArchs(int *archs) {
    *archs = 90;
    return SUCCESS;
}

/* A program is its PTX. */
int nvrtcCreateProgram(char **program, const char *text, const char *name, int count,
                       const char *const *headers, const char *const *names) {
    (void)name, (void)count, (void)headers, (void)names;
    const char *code = strstr(text, ".version");
    *program = calloc(strlen(text) + 1, 1);
    if (*program && code) memcpy(*program, code, strlen(code) + 1);
    return *program ? SUCCESS : OUT_OF_MEMORY;
}

int nvrtcDestroyProgram(char **program) {
    free(*program);
    return SUCCESS;
}

int nvrtcCompileProgram(const char *program, int count, const char *const *options) {
    (void)count, (void)options;
    return *program ? allocate() : COMPILATION;
}

int nvrtcAddNameExpression(const char *program, const char *expression) {
    (void)program, (void)expression;
    return allocate();
}

int nvrtcGetLoweredName(const char *program, const char *expression, const char **name) {
    (void)program, (void)expression;
    *name = "test_affine";
    return allocate();
}

int nvrtcGetProgramLogSize(const char *program, size_t *size) {
    return give_size(log_of(program), size);
}

int nvrtcGetProgramLog(const char *program, char *log) {
    return give(log_of(program), log);
}

int nvrtcGetPTXSize(const char *program, size_t *size) __attribute__((alias("give_size")));
int nvrtcGetPTX(const char *program, char *code) __attribute__((alias("give")));
int nvrtcGetCUBINSize(const char *program, size_t *size) __attribute__((alias("give_size")));
int nvrtcGetCUBIN(const char *program, char *code) __attribute__((alias("give")));
