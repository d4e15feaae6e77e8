#include "driver/profile.h"

#ifdef HAS_NVTX
#include "base/bits.h"
#include "base/os/process.h"

#include <inttypes.h>
#include <nvtx3/nvToolsExtCuda.h>
#include <stdatomic.h>

/* Null unless a profiler is attached. NVTX would load the library that the variable names even into a set-uid
   program, so it is not called before the variable has been read safely. */
static nvtxDomainHandle_t domain(void) {
    static _Atomic(nvtxDomainHandle_t) known;
    static atomic_bool has_looked;
    if (has_looked) return known;
    char *path = NULL;
    if (seam_environment("NVTX_INJECTION64_PATH", &path) == CUSEAM_OK && path)
        known = nvtxDomainCreateA("cuseam");
    free(path);
    has_looked = true;
    return known;
}

static nvtxEventAttributes_t event_named(const char *text) {
    return (nvtxEventAttributes_t){.version = NVTX_VERSION,
                                   .size = NVTX_EVENT_ATTRIB_STRUCT_SIZE,
                                   .messageType = NVTX_MESSAGE_TYPE_ASCII,
                                   .message.ascii = text};
}

void profile_begin(const char *name, const char *subject) {
    char text[256];
    if (!domain()) return;
    (void)snprintf(text, sizeof text, "%s%s%.200s", name, subject ? " " : "", subject ? subject : "");
    const nvtxEventAttributes_t event = event_named(text);
    (void)nvtxDomainRangePushEx(domain(), &event);
}

void profile_end(void) {
    if (domain()) (void)nvtxDomainRangePop(domain());
}

static void profile_stream(cuseam_backend_device *device, OpaqueCUstream stream, const char *label) {
    (void)device;
    if (domain()) nvtxNameCuStreamA(SEAM_POINTER(stream), label);
}

/* Nsight Systems has no names for memory, so the label becomes a mark that gives the addresses. */
static void profile_memory(cuseam_backend_device *device, OpaqueCUdeviceptr memory, uint64_t size,
                           const char *label) {
    char text[160];
    (void)device;
    if (!domain()) return;
    (void)snprintf(text, sizeof text, "memory \"%s\": %" PRIu64 " bytes at 0x%" PRIx64, label, size,
                   SEAM_BITS(memory));
    const nvtxEventAttributes_t event = event_named(text);
    nvtxDomainMarkEx(domain(), &event);
}

void profile_slots(cuseam_plugin_table *table) {
    table->profile_stream = profile_stream;
    table->profile_memory = profile_memory;
    table->profile_begin = profile_begin;
    table->profile_end = profile_end;
}

#else

void profile_begin(const char *name, const char *subject) {
    (void)name;
    (void)subject;
}

void profile_end(void) {}

void profile_slots(cuseam_plugin_table *table) {
    (void)table;
}

#endif
