// Uses every owner, with no C++ library. Each WRONG case must be refused, with the message in its comment.
#include <cuseam/cuseam.hpp>

template <typename Owner> void move_and_reset(Owner &from, OpaqueCUstream queue) {
    Owner moved(static_cast<Owner &&>(from));
    if constexpr (Owner::has_reset_async) {
        cuseam::on_stream<Owner> ordered(static_cast<Owner &&>(moved), queue);
        ordered = cuseam::on_stream<Owner>(queue);
    }
    from = Owner();
    if (from) (void)from.reset();
    static_assert(!__is_constructible(Owner, const Owner &) && !__is_assignable(Owner &, const Owner &));
}

template <typename... Owners> void use_all(OpaqueCUstream queue, Owners... owners) {
    (move_and_reset(owners, queue), ...);
}

struct plain {
    float x, y;
};

struct owning {
    owning();
    owning(const owning &);
};

#ifdef WITH_CUDA_TYPES
template <typename Pair>
cuseam_status use_pair(cuseam_device *gpu, OpaqueCUfunction kernel, const Pair &pair) {
    const cuseam::buffer<Pair> pairs;
    CUSEAM_TRY(cuseam::launch(gpu, kernel, cuseam_grid_1d(1, 1), CUSEAM_DEFAULT_STREAM, pairs, pair));
    return CUSEAM_LAUNCH(gpu, kernel, cuseam_grid_1d(1, 1), CUSEAM_DEFAULT_STREAM, pair);
}
template cuseam_status use_pair(cuseam_device *, OpaqueCUfunction, const __half2 &);
template cuseam_status use_pair(cuseam_device *, OpaqueCUfunction, const __nv_bfloat162 &);
#endif

cuseam_status use(cuseam_device *gpu, OpaqueCUfunction kernel, const cuseam_launch_config &shape) {
    using namespace cuseam;
    stream queue;
    on_stream<buffer<float>> values(queue);
    const int several[3] = {};
    float *host;
    use_all(queue, instance(), device(), binary(), stream(), event(), memory(), cuseam::module(), graph(),
            image(), surface(), texture(), external_memory(), semaphore(), opengl_resource(), timeline(),
            listener(), channel(), function_loan(), array_loan(), buffer<plain>());
    CUSEAM_TRY(values.create(cuseam_alloc_managed, gpu, 4, &host));
    CUSEAM_TRY(values.create(cuseam_alloc_pinned, gpu, 4, nullptr));
    CUSEAM_TRY(values.create(cuseam_alloc_async, gpu, 4, queue));
    CUSEAM_TRY(launch(gpu, kernel, shape, queue, values, texture(), plain{1, 2}, several, 2.0F));
    CUSEAM_TRY(CUSEAM_LAUNCH(gpu, kernel, shape, queue, several, shape));
#if !defined(WRONG)
#elif WRONG == 1 // argument must be trivially copyable
    (void)launch(gpu, kernel, shape, queue, 1, owning());
#elif WRONG == 2 // values must be trivially copyable
    buffer<owning> wrong;
#elif WRONG == 3 // deleted
    stream copy = queue;
#elif WRONG == 4 // unused-result
    launch(gpu, kernel, shape, queue);
#elif WRONG == 5 // unused-result
    queue.create(cuseam_stream_create, gpu, nullptr);
#elif WRONG == 6 // OpaqueCUevent
    (void)queue.create(cuseam_event_create, gpu, nullptr);
#elif WRONG == 7 // deleted
    const OpaqueCUstream dangling = stream();
#elif WRONG == 8 // no release on a stream
    on_stream<event> wrong(queue);
#elif WRONG == 9 // const int
    (void)values.upload(several, 3, queue);
#endif
#ifdef WARNED
    const owning value;
    CUSEAM_TRY(CUSEAM_LAUNCH(gpu, kernel, shape, queue, several, value));
#endif
    return launch(gpu, kernel, shape, queue);
}
