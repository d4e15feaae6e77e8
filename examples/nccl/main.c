/* NCCL sums one buffer from each GPU of this machine into all of them, on cuseam's memory and streams.
   It is found at run time, not linked. For several machines, make the communicators with ncclCommInitRank;
   the rest stays as it is. */
#include "example.h"

#include <cuseam/native.h>
#include <nccl.h>

enum { COUNT = 1 << 18, MAX_RANKS = 16 };
static int32_t values[COUNT];

typedef struct rank {
    cuseam_device *gpu;
    OpaqueCUstream stream;
    OpaqueCUdeviceptr input, sum;
} rank;

static struct {
    __typeof__(ncclCommInitAll) *init_all;
    __typeof__(ncclGroupStart) *group_start;
    __typeof__(ncclAllReduce) *all_reduce;
    __typeof__(ncclGroupEnd) *group_end;
    __typeof__(ncclCommDestroy) *destroy;
    __typeof__(ncclGetErrorString) *error_string;
} nccl;

static cuseam_status find_nccl(cuseam_device *gpu) {
#define FIND(name, member) CUSEAM_LIBRARY_FUNCTION(gpu, "nccl", NCCL_MAJOR, name, &nccl.member)
    CUSEAM_TRY(example_needs(FIND(ncclCommInitAll, init_all)));
    CUSEAM_TRY(FIND(ncclGroupStart, group_start));
    CUSEAM_TRY(FIND(ncclAllReduce, all_reduce));
    CUSEAM_TRY(FIND(ncclGroupEnd, group_end));
    CUSEAM_TRY(FIND(ncclCommDestroy, destroy));
    return FIND(ncclGetErrorString, error_string);
}

static cuseam_status from_nccl(ncclResult_t result) {
    if (result == ncclSuccess) return CUSEAM_OK;
    return cuseam_set_last_error(CUSEAM_ERROR_FOREIGN, nccl.error_string(result));
}

static void *address(OpaqueCUdeviceptr memory) {
    return (void *)(uintptr_t)CUSEAM_TO_NATIVE(memory); /* NOLINT(performance-no-int-to-ptr) */
}

/* Rank `number` gives i + number at each index i. */
static cuseam_status prepare(rank *self, int number, int *native_number) {
    OpaqueCUdevice native;
    CUSEAM_TRY(cuseam_native_device(self->gpu, CUSEAM_VENDOR_CUDA, &native, NULL));
    *native_number = CUSEAM_TO_NATIVE(native);
    for (int i = 0; i < COUNT; i++) values[i] = i + number;
    CUSEAM_TRY(cuseam_stream_create(self->gpu, NULL, &self->stream));
    CUSEAM_TRY(cuseam_alloc(self->gpu, sizeof values, &self->input));
    CUSEAM_TRY(cuseam_alloc(self->gpu, sizeof values, &self->sum));
    return cuseam_upload(self->gpu, self->input, values, sizeof values, self->stream);
}

static cuseam_status sum_and_check(const rank *ranks, const ncclComm_t *communicators, int count,
                                   int *wrong) {
    ncclResult_t result = ncclSuccess;
    CUSEAM_TRY(from_nccl(nccl.group_start()));
    for (int r = 0; r < count && result == ncclSuccess; r++)
        result = nccl.all_reduce(address(ranks[r].input), address(ranks[r].sum), COUNT, ncclInt32, ncclSum,
                                 communicators[r], CUSEAM_TO_NATIVE(ranks[r].stream));
    const ncclResult_t ended = nccl.group_end();
    CUSEAM_TRY(from_nccl(result == ncclSuccess ? ended : result));

    for (int r = 0; r < count; r++) {
        memset(values, 0, sizeof values);
        CUSEAM_TRY(cuseam_download(ranks[r].gpu, values, ranks[r].sum, sizeof values, ranks[r].stream));
        CUSEAM_TRY(cuseam_stream_sync(ranks[r].gpu, ranks[r].stream));
        for (int i = 0; i < COUNT; i++) *wrong += values[i] != count * i + count * (count - 1) / 2;
    }
    printf("ncclAllReduce on %d GPU%s: %d wrong of %d\n", count, count == 1 ? "" : "s", *wrong,
           count * COUNT);
    return CUSEAM_OK;
}

static cuseam_status run(cuseam_instance *instance, cuseam_device *first, int *wrong) {
    CUSEAM_TRY(find_nccl(first));
    rank ranks[MAX_RANKS] = {{.gpu = first}};
    int native_numbers[MAX_RANKS], count = 1;
    for (; count < MAX_RANKS; count++) {
        char selector[32];
        (void)snprintf(selector, sizeof selector, "cuda:%d", count);
        const cuseam_status status = cuseam_device_open(instance, selector, &ranks[count].gpu);
        if (status == CUSEAM_ERROR_NO_DEVICE) break;
        CUSEAM_TRY(status);
    }
    for (int r = 0; r < count; r++) CUSEAM_TRY(prepare(&ranks[r], r, &native_numbers[r]));

    /* NCCL makes each GPU's primary context current by itself, so it needs no scope. */
    ncclComm_t communicators[MAX_RANKS];
    CUSEAM_TRY(from_nccl(nccl.init_all(communicators, count, native_numbers)));
    cuseam_status status = sum_and_check(ranks, communicators, count, wrong);
    for (int r = 0; r < count; r++) {
        const ncclResult_t destroyed = nccl.destroy(communicators[r]);
        if (status == CUSEAM_OK) status = from_nccl(destroyed);
    }
    return status;
}

int main(void) {
    return example_run(run);
}
