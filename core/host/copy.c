#include "host/state.h"

typedef struct copy_step {
    host_work work;
    void *dst;
    const void *src; /* null if the bytes follow this struct */
    uint64_t size;
} copy_step;

static void run_copy(host_device *host, host_work *work) {
    const copy_step *step = (copy_step *)work;
    (void)host;
    memmove(step->dst, step->src ? step->src : step + 1, step->size);
}

static cuseam_status queue_copy(host_device *host, void *dst, const void *src, uint64_t size,
                                OpaqueCUstream stream) {
    const copy_step step = {{.run = run_copy}, dst, src, size};
    return HOST_QUEUE(host, stream, step);
}

static cuseam_status upload(host_device *host, OpaqueCUdeviceptr dst, const void *src, uint64_t size,
                            OpaqueCUstream stream) {
    if (seam_host_knows(host, src)) return queue_copy(host, SEAM_POINTER(dst), src, size, stream);

    /* Pageable memory is the caller's again on return, so it is copied now: to its place, or aside. */
    if (seam_host_stream_idle(host, stream)) {
        memmove(SEAM_POINTER(dst), src, size);
        return CUSEAM_OK;
    }
    const copy_step step = {{.run = run_copy}, SEAM_POINTER(dst), NULL, size};
    return seam_host_queue(host, stream, &step.work, sizeof step, src, size);
}

static cuseam_status download(host_device *host, void *dst, OpaqueCUdeviceptr src, uint64_t size,
                              OpaqueCUstream stream) {
    return queue_copy(host, dst, SEAM_POINTER(src), size, stream);
}

static cuseam_status copy(host_device *host, OpaqueCUdeviceptr dst, OpaqueCUdeviceptr src, uint64_t size,
                          OpaqueCUstream stream) {
    return queue_copy(host, SEAM_POINTER(dst), SEAM_POINTER(src), size, stream);
}

typedef struct rows_step {
    host_work work;
    cuseam_plugin_copy_2d copy; /* its source is null if the rows follow this struct */
} rows_step;

static void move_rows(char *dst, uint64_t dst_pitch, const char *src, const cuseam_plugin_copy_2d *copy) {
    for (uint64_t row = 0; row < copy->rows; row++)
        memcpy(dst + row * dst_pitch, src + row * copy->src_pitch, copy->row_size);
}

static void run_rows(host_device *host, host_work *work) {
    const rows_step *step = (rows_step *)work;
    const cuseam_plugin_copy_2d *copy = &step->copy;
    (void)host;
    move_rows(SEAM_POINTER(copy->dst), copy->dst_pitch,
              CUSEAM_IS_NULL(copy->src) ? (const void *)(step + 1) : SEAM_POINTER(copy->src), copy);
}

static cuseam_status copy_2d(host_device *host, const cuseam_plugin_copy_2d *copy, OpaqueCUstream stream) {
    rows_step step = {{.run = run_rows}, *copy};
    const char *src = SEAM_POINTER(copy->src);
    if (copy->direction != CUSEAM_COPY_UPLOAD || seam_host_knows(host, src))
        return HOST_QUEUE(host, stream, step);

    /* Pageable rows are copied now, as in `upload`. */
    if (seam_host_stream_idle(host, stream)) {
        run_rows(host, &step.work);
        return CUSEAM_OK;
    }
    const uint64_t size = copy->rows * copy->row_size;
    char *packed = malloc(size);
    if (!packed) return SEAM_NO_MEMORY("queued work");
    move_rows(packed, copy->row_size, src, copy);
    step.copy.src = cuseam_ptr_from_address(0);
    step.copy.src_pitch = copy->row_size;
    const cuseam_status status = seam_host_queue(host, stream, &step.work, sizeof step, packed, size);
    free(packed);
    return status;
}

typedef struct fill_step {
    host_work work;
    unsigned char *dst;
    uint64_t size;
    uint32_t word; /* the value, repeated */
} fill_step;

static void run_fill(host_device *host, host_work *work) {
    const fill_step *step = (fill_step *)work;
    const uint32_t word = step->word;
    unsigned char *at = step->dst, *end = at + step->size;
    (void)host;
    for (; (size_t)(end - at) >= sizeof word; at += sizeof word) memcpy(at, &word, sizeof word);
    memcpy(at, &word, (size_t)(end - at));
}

static cuseam_status fill(host_device *host, OpaqueCUdeviceptr dst, uint32_t value, uint32_t value_size,
                          uint64_t size, OpaqueCUstream stream) {
    if (value_size < 2) value |= value << 8;
    if (value_size < 4) value |= value << 16;
    const fill_step step = {{.run = run_fill}, SEAM_POINTER(dst), size, value};
    return HOST_QUEUE(host, stream, step);
}

void seam_host_copy_slots(cuseam_plugin_table *table) {
    table->upload = upload;
    table->download = download;
    table->copy = copy;
    table->copy_2d = copy_2d;
    table->fill = fill;
}
