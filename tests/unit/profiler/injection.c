/* A profiler that NVTX attaches as it does Nsight. It writes down what it is told. */
#include <nvtx3/nvToolsExtCuda.h>
#include <stdio.h>
#include <string.h>

#define EXPORT __attribute__((visibility("default")))

EXPORT char profiler_record[4096];

static void note(const char *kind, const char *text) {
    const size_t used = strlen(profiler_record);
    snprintf(profiler_record + used, sizeof profiler_record - used, "%s%s;", kind, text);
}

static nvtxDomainHandle_t create_domain(const char *name) {
    note("domain ", name);
    return (nvtxDomainHandle_t)profiler_record;
}

static int push(nvtxDomainHandle_t domain, const nvtxEventAttributes_t *event) {
    (void)domain;
    note("begin ", event->message.ascii);
    return 0;
}

static int pop(nvtxDomainHandle_t domain) {
    (void)domain;
    note("end", "");
    return 0;
}

static void mark(nvtxDomainHandle_t domain, const nvtxEventAttributes_t *event) {
    (void)domain;
    note("mark ", event->message.ascii);
}

static void name_stream(CUstream stream, const char *name) {
    note(stream ? "stream " : "default stream ", name);
}

EXPORT int InitializeInjectionNvtx2(NvtxGetExportTableFunc_t get_table) {
    const NvtxExportTableCallbacks *callbacks = get_table(NVTX_ETID_CALLBACKS);
    NvtxFunctionTable core, cuda;
    unsigned size;
    if (!callbacks->GetModuleFunctionTable(NVTX_CB_MODULE_CORE2, &core, &size) ||
        !callbacks->GetModuleFunctionTable(NVTX_CB_MODULE_CUDA, &cuda, &size))
        return 0;
    *core[NVTX_CBID_CORE2_DomainCreateA] = (NvtxFunctionPointer)create_domain;
    *core[NVTX_CBID_CORE2_DomainRangePushEx] = (NvtxFunctionPointer)push;
    *core[NVTX_CBID_CORE2_DomainRangePop] = (NvtxFunctionPointer)pop;
    *core[NVTX_CBID_CORE2_DomainMarkEx] = (NvtxFunctionPointer)mark;
    *cuda[NVTX_CBID_CUDA_NameCuStreamA] = (NvtxFunctionPointer)name_stream;
    return 1;
}
