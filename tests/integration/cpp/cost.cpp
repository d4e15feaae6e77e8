// The same work with cuseam.hpp and, if PLAIN is defined, with the C calls.
#include <cuseam/cuseam.hpp>

extern "C" cuseam_status owned(cuseam_device *gpu) {
#ifdef PLAIN
    OpaqueCUstream made{};
    CUSEAM_TRY(cuseam_stream_create(gpu, nullptr, &made));
    const OpaqueCUstream queue = made;
    const cuseam_status status = cuseam_stream_sync(gpu, queue);
    (void)cuseam_stream_destroy(gpu, queue);
    return status;
#else
    cuseam::stream made;
    CUSEAM_TRY(made.create(cuseam_stream_create, gpu, nullptr));
    const cuseam::stream queue(static_cast<cuseam::stream &&>(made));
    return queue.invoke(cuseam_stream_sync);
#endif
}

extern "C" cuseam_status ordered(cuseam_device *gpu, const float *host, uint32_t count,
                                 OpaqueCUstream queue) {
#ifdef PLAIN
    OpaqueCUdeviceptr made{};
    CUSEAM_TRY(cuseam_alloc(gpu, count * sizeof(float), &made));
    const OpaqueCUdeviceptr values = made;
    const cuseam_status status = cuseam_upload(gpu, values, host, count * sizeof(float), queue);
    if (cuseam_free_async(gpu, values, queue) != CUSEAM_OK) (void)cuseam_free(gpu, values);
    return status;
#else
    cuseam::on_stream<cuseam::buffer<float>> values(queue);
    CUSEAM_TRY(values.create(cuseam_alloc, gpu, count));
    return values.upload(host, count, queue);
#endif
}

extern "C" cuseam_status launched(cuseam_device *gpu, OpaqueCUfunction kernel,
                                  const cuseam_launch_config *shape, const cuseam::buffer<float> &values,
                                  OpaqueCUstream queue) {
#ifdef PLAIN
    const OpaqueCUdeviceptr pointer = values.get();
    const float factor = 2;
    const void *const arguments[] = {&pointer, &factor, nullptr};
    const size_t sizes[] = {sizeof pointer, sizeof factor, 0};
    return cuseam_launch(gpu, kernel, shape, queue, arguments, sizes, 2);
#else
    return cuseam::launch(gpu, kernel, *shape, queue, values, 2.0F);
#endif
}
