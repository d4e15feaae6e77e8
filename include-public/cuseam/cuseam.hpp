/** @file
 * Owners, a typed buffer and a checked launch for C++17. It needs no SDK, exceptions, RTTI or C++ library.
 *
 * Each member is one call of the C API, whose comment says what it does, and gives that call's
 * #cuseam_status as `[[nodiscard]]`. An owner converts to its handle, so every C function takes it too.
 *
 * Owners count no references. Like a pointer, each must end before what it was made of: the instance, the
 * device, the image of a texture. Declaring them in the order in which you make them does that. Assigning to
 * a struct of owners does not, since it replaces the first member first.
 */
#ifndef CUSEAM_CUSEAM_HPP
#define CUSEAM_CUSEAM_HPP

#include <cuseam/cuseam.h>

/** cuseam for C++. */
namespace cuseam {

/** @cond INTERNAL */
/* A parameter of this type is not deduced, so its argument converts where the user wrote it. */
template <typename T> struct as_declared_ { using type = T; };

template <typename T> inline constexpr bool is_function_ = false;
template <typename T> inline constexpr bool is_function_<T *> = true;

/* Handles are stored as numbers, which GCC keeps in registers. It leaves a struct of bytes on the stack. */
template <typename Handle> uint64_t to_bits_(Handle handle) noexcept {
    uint64_t bits = 0;
    memcpy(&bits, &handle, sizeof handle);
    return bits;
}

template <typename Handle> Handle from_bits_(uint64_t bits) noexcept {
    Handle handle;
    memcpy(&handle, &bits, sizeof handle);
    return handle;
}

inline cuseam_status destroy_instance_(void *, cuseam_instance *handle) noexcept {
    return cuseam_instance_destroy(handle);
}

inline cuseam_status close_device_(cuseam_instance *, cuseam_device *handle) noexcept {
    return cuseam_device_close(handle);
}
/** @endcond */

/** Owns one handle of a `Parent`, which is a device or an instance. Use the names below, such as #stream.
 * It moves, which leaves it empty, and does not copy. */
template <typename Parent, typename Handle, auto Destroy, auto DestroyAsync = nullptr> class owner {
  public:
    /** Whether the kind can be released on a stream. Of the others, only a device or an instance waits. */
    static constexpr bool has_reset_async = is_function_<decltype(DestroyAsync)>;

    /** An empty owner. */
    owner() noexcept = default;

    /** Takes over a handle, such as one that was received, or one loan of a borrowed one. */
    owner(Parent *parent, Handle handle) noexcept : parent_(parent), bits_(to_bits_(handle)), owns_(true) {}

    /** Takes over `other`'s handle. */
    owner(owner &&other) noexcept : parent_(other.parent_), bits_(other.bits_), owns_(other.owns_) {
        other.forget();
    }

    /** Releases its own handle as the destructor does, and takes over `other`'s. */
    owner &operator=(owner &&other) noexcept {
        if (this == &other) return *this;
        if (owns_) (void)Destroy(parent_, get());
        parent_ = other.parent_;
        bits_ = other.bits_;
        owns_ = other.owns_;
        other.forget();
        return *this;
    }

    /** Releases the handle, which for most kinds waits for the device; cuseam::on_stream does not. A failure
     * is left in cuseam_last_error(). */
    ~owner() {
        if (owns_) (void)Destroy(parent_, get());
    }

    /** Calls `function(parent, arguments..., &handle)` and owns the result:
     * `queue.create(cuseam_stream_create, gpu, nullptr)`. An owner that is not empty fails with
     * `CUSEAM_ERROR_INVALID_STATE`, so that no release, and no wait, hides in here. */
    template <typename Function, typename... Arguments>
    [[nodiscard]] cuseam_status create(Function function, Parent *parent,
                                       const Arguments &...arguments) noexcept {
        if (*this)
            return cuseam_set_last_error(CUSEAM_ERROR_INVALID_STATE,
                                         "create: the owner already has a handle; reset it first");
        return take_result(function, parent, arguments...);
    }

    /** Calls `function(parent, handle, arguments...)`: `queue.invoke(cuseam_stream_sync)`. */
    template <typename... Parameters>
    [[nodiscard]] cuseam_status invoke(cuseam_status (*function)(Parent *, Handle, Parameters...),
                                       typename as_declared_<Parameters>::type... arguments) const noexcept {
        return function(parent_, get(), arguments...);
    }

    /** Calls any function of a device or an instance: `gpu.invoke(cuseam_device_sync)`. */
    template <typename... Parameters>
    [[nodiscard]] cuseam_status invoke(cuseam_status (*function)(Handle, Parameters...),
                                       typename as_declared_<Parameters>::type... arguments) const noexcept {
        return function(get(), arguments...);
    }

    /** Releases the handle now. The owner is then empty, unless the release was not allowed, as in a
     * callback, and gave `CUSEAM_ERROR_INVALID_STATE`. */
    [[nodiscard]] cuseam_status reset() noexcept {
        const cuseam_status status = owns_ ? Destroy(parent_, get()) : CUSEAM_OK;
        if (status != CUSEAM_ERROR_INVALID_STATE) forget();
        return status;
    }

    /** Releases the handle once `queue` gets here, without waiting. After a failure it is still owned. */
    [[nodiscard]] cuseam_status reset_async(OpaqueCUstream queue) noexcept {
        static_assert(has_reset_async, "cuseam: this kind has no release on a stream");
        if (owns_) CUSEAM_TRY(DestroyAsync(parent_, get(), queue));
        forget();
        return CUSEAM_OK;
    }

    /** Gives the handle up without releasing it: to you, or to its parent, which releases it at its end. */
    [[nodiscard]] Handle detach() noexcept {
        const Handle handle = get();
        forget();
        return handle;
    }

    /** The handle, or null. */
    [[nodiscard]] Handle get() const noexcept {
        return from_bits_<Handle>(bits_);
    }

    /** The same, implicitly. */
    operator Handle() const &noexcept {
        return get();
    }

    operator Handle() const && = delete; /**< A temporary's handle would dangle. */

    /** The device or instance that the handle belongs to. */
    [[nodiscard]] Parent *parent() const noexcept {
        return parent_;
    }

    /** Whether it has a handle that is not null. */
    explicit operator bool() const noexcept {
        return bits_ != 0;
    }

  protected:
    /** Calls `function` on its handle, and owns what that leaves there. */
    template <typename Function, typename... Arguments>
    cuseam_status take_result(Function function, Parent *parent, const Arguments &...arguments) noexcept {
        Handle handle = get();
        const cuseam_status status = function(parent, arguments..., &handle);
        if (status != CUSEAM_OK) return status;
        parent_ = parent;
        bits_ = to_bits_(handle);
        owns_ = true;
        return status;
    }

  private:
    friend struct release_stream_;

    void forget() noexcept {
        bits_ = 0;
        owns_ = false;
    }

    Parent *parent_ = nullptr;
    uint64_t bits_ = 0;
    bool owns_ = false; /* The optimiser knows this where it cannot know that a handle is not null. */
};

/** Owns an instance. */
struct instance : owner<void, cuseam_instance *, destroy_instance_> {
    /** An empty owner. */
    instance() noexcept = default;

    /** Takes over an instance. */
    explicit instance(cuseam_instance *handle) noexcept : owner(nullptr, handle) {}

    /** Calls cuseam_instance_create(). */
    [[nodiscard]] cuseam_status create(const cuseam_instance_options *options = nullptr) noexcept {
        const auto make = [=](void *, cuseam_instance **made) {
            return cuseam_instance_create(options, made);
        };
        return owner::create(make, nullptr);
    }
};

/** Owns a graph, or one loan of it. */
struct graph : owner<cuseam_device, OpaqueCUgraphExec, cuseam_graph_destroy, cuseam_graph_destroy_async> {
    using owner::owner;

    /** Ends the capture of `queue` with cuseam_capture_end_update(), whether it is empty or not. */
    [[nodiscard]] cuseam_status update(cuseam_device *gpu, OpaqueCUstream queue) noexcept {
        return take_result(cuseam_capture_end_update, gpu, queue);
    }
};

/** Owns a device. */
using device = owner<cuseam_instance, cuseam_device *, close_device_>;
/** Owns compiled code. */
using binary = owner<cuseam_instance, cuseam_binary *, cuseam_binary_destroy>;
/** Owns a stream, or one loan of it. An empty one converts to the default stream. */
using stream = owner<cuseam_device, OpaqueCUstream, cuseam_stream_destroy>;
/** Owns an event, or one loan of it. */
using event = owner<cuseam_device, OpaqueCUevent, cuseam_event_destroy>;
/** Owns memory of any kind. */
using memory = owner<cuseam_device, OpaqueCUdeviceptr, cuseam_free, cuseam_free_async>;
/** Owns a module, and so its kernels and globals. */
using module = owner<cuseam_device, OpaqueCUmodule, cuseam_module_destroy, cuseam_module_destroy_async>;
/** Owns an image, and so its arrays. */
using image = owner<cuseam_device, OpaqueCUmipmappedArray, cuseam_image_destroy, cuseam_image_destroy_async>;
/** Owns a surface. */
using surface =
    owner<cuseam_device, OpaqueCUsurfObject, cuseam_surface_destroy, cuseam_surface_destroy_async>;
/** Owns a texture. */
using texture = owner<cuseam_device, OpaqueCUtexObject, cuseam_texture_destroy, cuseam_texture_destroy_async>;
/** Owns a graphics API's memory. */
using external_memory = owner<cuseam_device, OpaqueCUexternalMemory, cuseam_external_memory_destroy,
                              cuseam_external_memory_destroy_async>;
/** Owns a graphics API's semaphore. */
using semaphore =
    owner<cuseam_device, OpaqueCUexternalSemaphore, cuseam_semaphore_destroy, cuseam_semaphore_destroy_async>;
/** Owns the registration of an OpenGL object. */
using opengl_resource =
    owner<cuseam_device, OpaqueCUgraphicsResource, cuseam_opengl_unregister, cuseam_opengl_unregister_async>;
/** Owns a timeline. */
using timeline =
    owner<cuseam_device, cuseam_timeline *, cuseam_timeline_destroy, cuseam_timeline_destroy_async>;
/** Owns a listener. */
using listener = owner<cuseam_device, cuseam_listener *, cuseam_listener_destroy>;
/** Owns a channel. */
using channel = owner<cuseam_device, cuseam_channel *, cuseam_channel_destroy>;
/** Owns one loan of another library's kernel. */
using function_loan = owner<cuseam_device, OpaqueCUfunction, cuseam_function_forget>;
/** Owns one loan of another library's array. */
using array_loan = owner<cuseam_device, OpaqueCUarray, cuseam_array_forget, cuseam_array_forget_async>;

/** Owns a descriptor or Win32 handle. */
class os_handle {
  public:
    /** Takes over `handle`. */
    explicit os_handle(cuseam_os_handle handle = CUSEAM_OS_HANDLE_NONE) noexcept : handle_(handle) {}

    /** Takes over `other`'s handle. */
    os_handle(os_handle &&other) noexcept : handle_(other.detach()) {}

    /** Closes its own handle, and takes over `other`'s. */
    os_handle &operator=(os_handle &&other) noexcept {
        const cuseam_os_handle taken = other.detach();
        reset();
        handle_ = taken;
        return *this;
    }

    /** Closes the handle. */
    ~os_handle() {
        reset();
    }

    /** Closes the handle now. Returns false if it named something that was not open. */
    bool reset() noexcept {
        return cuseam_os_handle_close(&handle_);
    }

    /** Gives the handle up without closing it. */
    [[nodiscard]] cuseam_os_handle detach() noexcept {
        const cuseam_os_handle handle = handle_;
        handle_ = CUSEAM_OS_HANDLE_NONE;
        return handle;
    }

    /** The handle, or #CUSEAM_OS_HANDLE_NONE. */
    [[nodiscard]] cuseam_os_handle get() const noexcept {
        return handle_;
    }

    /** The same, implicitly. */
    operator cuseam_os_handle() const &noexcept {
        return handle_;
    }

    operator cuseam_os_handle() const && = delete; /**< A temporary's handle would dangle. */

    /** Whether it has a handle. */
    explicit operator bool() const &noexcept {
        return handle_ != CUSEAM_OS_HANDLE_NONE;
    }

  private:
    cuseam_os_handle handle_;
};

/** Owns memory for values of type `T`. Its own members count in values, and the C calls check them. What
 * you pass to invoke() is in bytes, as in C. */
template <typename T> class buffer : public memory {
    static_assert(cuseam_copyable_<T>::value, "cuseam: a buffer's values must be trivially copyable");

  public:
    /** An empty buffer. */
    buffer() noexcept = default;

    /** Takes over memory that holds `count` values. */
    buffer(cuseam_device *gpu, OpaqueCUdeviceptr first, uint64_t count) noexcept
        : memory(gpu, first), count_(count) {}

    /** Allocates `count` values: `create(cuseam_alloc, gpu, count)`, or
     * `create(cuseam_alloc_async, gpu, count, queue)`. Fails as owner::create() does. */
    template <typename Function, typename... Arguments>
    [[nodiscard]] cuseam_status create(Function function, cuseam_device *gpu, uint64_t count,
                                       const Arguments &...arguments) noexcept {
        const cuseam_status status = memory::create(function, gpu, bytes(count), arguments...);
        if (status == CUSEAM_OK) count_ = count;
        return status;
    }

    /** The same with cuseam_alloc_pinned() or cuseam_alloc_managed(). `host` is a `T **`, or `nullptr`. */
    template <typename Host>
    [[nodiscard]] cuseam_status create(decltype(cuseam_alloc_pinned) *function, cuseam_device *gpu,
                                       uint64_t count, const Host &host) noexcept {
        void *first = nullptr;
        const auto make = [&](cuseam_device *on, uint64_t size, OpaqueCUdeviceptr *made) {
            return function(on, size, made, &first);
        };
        const cuseam_status status = create(make, gpu, count);
        if (T **const out = host) *out = static_cast<T *>(first);
        return status;
    }

    /** Copies `count` values from the host to the buffer's start, with cuseam_upload(). */
    [[nodiscard]] cuseam_status upload(const T *src, uint64_t count, OpaqueCUstream queue) const noexcept {
        return cuseam_upload(parent(), get(), src, bytes(count), queue);
    }

    /** Copies the first `count` values to the host, with cuseam_download(). */
    [[nodiscard]] cuseam_status download(T *dst, uint64_t count, OpaqueCUstream queue) const noexcept {
        return cuseam_download(parent(), dst, get(), bytes(count), queue);
    }

    /** The number of values that it was made with, or 0 if it is empty. Growable memory has its most. */
    [[nodiscard]] uint64_t count() const noexcept {
        return *this ? count_ : 0;
    }

  private:
    /* Saturates, so that the call is refused and does not cover less than was asked. */
    static constexpr uint64_t bytes(uint64_t count) noexcept {
        return count > UINT64_MAX / sizeof(T) ? UINT64_MAX : count * sizeof(T);
    }

    uint64_t count_ = 0;
};

/** @cond INTERNAL */
/* An empty stream owner may get its stream later, so it must not be taken for the default stream. */
struct release_stream_ {
    release_stream_(OpaqueCUstream queue) noexcept : bits(to_bits_(queue)), is_known(true) {}
    release_stream_(const stream &queue) noexcept : bits(queue.bits_), is_known(queue.owns_) {}
    uint64_t bits;
    bool is_known;
};
/** @endcond */

/** An owner or a buffer whose destructor releases on a stream, and so does not wait:
 * `cuseam::on_stream<cuseam::buffer<float>> scratch(queue)`. Only work on that stream may still use the
 * thing. `queue` is a handle or a #stream, and is read at once. If that #stream is still empty, the plain
 * release runs. So it does if the stream refuses, as when it is destroyed or being captured; the refusal then
 * replaces cuseam_last_error(). */
template <typename Owner> class on_stream : public Owner {
    static_assert(Owner::has_reset_async, "cuseam: this kind has no release on a stream");

  public:
    /** An empty owner. `queue` should outlive it. */
    explicit on_stream(release_stream_ queue) noexcept : queue_(queue) {}

    /** Takes over `other`'s handle. */
    on_stream(Owner &&other, release_stream_ queue) noexcept
        : Owner(static_cast<Owner &&>(other)), queue_(queue) {}

    /** Takes over `other`'s handle and stream. */
    on_stream(on_stream &&other) noexcept = default;

    /** Releases its own handle on its own stream, and takes over `other`'s handle and stream. */
    on_stream &operator=(on_stream &&other) noexcept {
        if (this == &other) return *this;
        release_on_stream();
        queue_ = other.queue_;
        Owner::operator=(static_cast<Owner &&>(other));
        return *this;
    }

    /** Releases the handle once the stream gets here. */
    ~on_stream() {
        release_on_stream();
    }

  private:
    void release_on_stream() noexcept {
        if (queue_.is_known) (void)this->reset_async(from_bits_<OpaqueCUstream>(queue_.bits));
    }

    release_stream_ queue_;
};

/** @cond INTERNAL */
template <typename T> decltype(auto) kernel_argument_(const T &value) noexcept {
    if constexpr (__is_base_of(memory, T) || __is_base_of(surface, T) || __is_base_of(texture, T)) {
        return value.get();
    } else {
        static_assert(cuseam_copyable_<T>::value, "cuseam: a kernel's argument must be trivially copyable");
        return value;
    }
}
/** @endcond */

/** Calls cuseam_launch() with any number of values, temporaries too. A buffer or memory passes as its
 * pointer, and a surface or texture as its handle. Any other type must be trivially copyable. */
template <typename... Arguments>
[[nodiscard]] cuseam_status launch(cuseam_device *gpu, OpaqueCUfunction function,
                                   const cuseam_launch_config &config, OpaqueCUstream queue,
                                   const Arguments &...arguments) noexcept {
    return cuseam_launch_values_(gpu, function, config, queue, cuseam::kernel_argument_(arguments)...);
}

} // namespace cuseam

#endif
