/* life-reload CORE SELECTOR: loads, uses and unloads the core many times, as a host of plug-ins does. It does
   not link the core, and prints only on a failure. */
#include "support/usage.h"

#include <cuseam/cuseam.h>
#include <dlfcn.h>
#include <sys/wait.h>

/* The warm-up fills the caches of malloc. */
enum { WARM_UP = 10, CYCLES = 30, GPU_CYCLES = 12, SIZE = 2 << 20, ALLOWED_HEAP_GROWTH_PER_CYCLE = 256 };

static void *core;

static void require(bool holds, const char *what) {
    if (holds) return;
    printf("not true: %s\n", what);
    exit(1);
}

#define REQUIRE(holds) require(holds, #holds)
#define CALL(name, ...) REQUIRE(((__typeof__(name) *)dlsym(core, #name))(__VA_ARGS__) == CUSEAM_OK)

/* Starts each kind of thread and each fork handler, and leaves them all to the instance's end. */
static void use(const char *selector, unsigned char value) {
    static unsigned char bytes[SIZE];
    char address[64];
    cuseam_instance *instance;
    cuseam_device *device;
    cuseam_timeline *timeline;
    cuseam_listener *listener;
    OpaqueCUdeviceptr memory;
    snprintf(address, sizeof address, "/tmp/cuseam-reload-%d", (int)getpid());
    CALL(cuseam_instance_create, NULL, &instance);
    CALL(cuseam_device_open, instance, selector, &device);
    CALL(cuseam_timeline_create, device, &timeline);
    CALL(cuseam_listener_create, device, address, &listener);
    CALL(cuseam_alloc, device, SIZE, &memory);
    CALL(cuseam_fill, device, memory, value, 1, SIZE, CUSEAM_DEFAULT_STREAM);
    CALL(cuseam_download, device, bytes, memory, SIZE, CUSEAM_DEFAULT_STREAM);
    CALL(cuseam_stream_sync, device, CUSEAM_DEFAULT_STREAM);
    REQUIRE(bytes[0] == value && bytes[SIZE - 1] == value);
    CALL(cuseam_instance_destroy, instance);
}

/* A fork handler that outlived its library would crash here. */
static void fork_and_wait(void) {
    int status;
    const pid_t child = fork();
    if (child == 0) _exit(0);
    REQUIRE(waitpid(child, &status, 0) == child && status == 0);
}

int main(int argc, char **argv) {
    if (argc != 3) return 2;
    /* A real driver takes a good part of a second to make a context, and keeps a little of each. */
    const bool is_real = strcmp(argv[2], "host") != 0 && !getenv("CUSEAM_DRIVER");
    const int cycles = is_real ? GPU_CYCLES : CYCLES;
    int64_t descriptors = 0, threads = 0, heap = 0;
    for (int cycle = 0; cycle < cycles; cycle++) {
        REQUIRE((core = dlopen(argv[1], RTLD_NOW)) != NULL);
        use(argv[2], (unsigned char)(cycle + 1));
        REQUIRE(dlclose(core) == 0 && dlopen(argv[1], RTLD_NOW | RTLD_NOLOAD) == NULL);
        if (cycle + 1 != WARM_UP) continue;
        descriptors = usage_descriptors();
        threads = usage_threads(1);
        heap = usage_heap();
    }
    fork_and_wait();
    REQUIRE(usage_descriptors() <= descriptors);
    REQUIRE(usage_threads(threads) <= threads);
    REQUIRE(is_real || USAGE_IS_SANITIZED ||
            usage_heap() - heap <= (int64_t)cycles * ALLOWED_HEAP_GROWTH_PER_CYCLE);
    return 0;
}
