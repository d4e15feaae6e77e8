/** @file
 * For plugin authors: the table through which the core drives a device.
 *
 * A plugin is a shared library named `cuseam-NAME.so` or `.dll` that exports cuseam_plugin_entry() and does
 * not link the core. The core has checked every argument, handle and range, and fills in every default, so
 * a slot only does the work. Slots are called from any thread, with no lock held. One that fails returns
 * a status, leaves nothing behind, and keeps a message for cuseam_plugin_table::last_error.
 *
 * The table and the structs only grow at the end. A slot that is null or past `struct_size` is
 * "unsupported"; one that makes an object counts only with the slot that destroys it. Before you touch a
 * field that is newer than the first release, check its struct's `struct_size`. Outputs arrive zeroed.
 */
#ifndef CUSEAM_PLUGIN_H
#define CUSEAM_PLUGIN_H

#include <cuseam/cuseam.h>

CUSEAM_BEGIN_C_

/** The plugin's state for one instance. The plugin defines it. */
typedef struct cuseam_backend cuseam_backend;
/** The plugin's state for one open device. The plugin defines it. */
typedef struct cuseam_backend_device cuseam_backend_device;

/** A started driver. */
typedef struct cuseam_plugin_driver {
    uint32_t struct_size;  /**< Set by the core. */
    uint32_t version;      /**< The API in use, after any cap. */
    const char *path;      /**< The library, or null. It lives as long as the backend. */
    uint32_t device_count; /**< At least 1. */
    uint32_t reserved;     /**< Zero. */
} cuseam_plugin_driver;

/** Bits that say what kind of memory a range is in. None means the device's own memory. */
enum {
    CUSEAM_PLACE_HOST = 1,     /**< Page-locked host memory. */
    CUSEAM_PLACE_MANAGED = 2,  /**< Managed memory. */
    CUSEAM_PLACE_PEER = 4,     /**< Memory that this device's kernels may not reach: another device's. */
    CUSEAM_PLACE_READ_ONLY = 8 /**< Since 1.1. The device may not write to it. A batch never has this bit. */
};

/** The addresses around a pointer that may be copied as one range. */
typedef struct cuseam_plugin_extent {
    uint32_t struct_size; /**< Set by the core. */
    uint32_t places;      /**< `CUSEAM_PLACE_` bits. */
    uint64_t address;     /**< The first byte. */
    uint64_t size;        /**< 0 if the pointer is in no allocation. */
    /** If not 0, the end of the reserved addresses. Below it, a range may run on into the next extent. */
    uint64_t reserved_end;
} cuseam_plugin_extent;

/** A checked batch with at least one copy that is not empty. */
typedef struct cuseam_plugin_batch {
    uint32_t struct_size;            /**< Set by the core. */
    uint32_t reserved;               /**< Zero. */
    const cuseam_copy_range *ranges; /**< The caller's array. Empty copies in it have unchecked pointers. */
    size_t count;                    /**< Its length. */
    uint64_t total_size;             /**< The sum of the sizes. */
    uint64_t max_size;               /**< The largest size. */
    uint32_t dst_places;             /**< `CUSEAM_PLACE_` bits of all destinations together. */
    uint32_t src_places;             /**< The same for the sources. */
} cuseam_plugin_batch;

/** A name expression and its symbol. */
typedef struct cuseam_plugin_name {
    const char *expression; /**< As the source gave it. */
    const char *lowered;    /**< The symbol. */
} cuseam_plugin_name;

/** A compile's result. The plugin owns all of it until cuseam_plugin_table::binary_destroy. */
typedef struct cuseam_plugin_binary {
    uint32_t struct_size;            /**< Set by the plugin. */
    uint32_t name_count;             /**< Length of `names`. */
    const cuseam_plugin_name *names; /**< One for each name expression. */
    const cuseam_binary_info *info;  /**< The code and the log. */
} cuseam_plugin_binary;

/** A loaded module. */
typedef struct cuseam_plugin_module {
    uint32_t struct_size;  /**< Set by the core. */
    uint32_t reserved;     /**< Zero. */
    OpaqueCUmodule handle; /**< Not null. */
    void *state;           /**< The plugin's own. */
} cuseam_plugin_module;

/** A fully loaded kernel and its limits. */
typedef struct cuseam_plugin_function {
    uint32_t struct_size;       /**< Set by the core. */
    int32_t parameter_count;    /**< -1 if it cannot be told; arguments then go unchecked. */
    OpaqueCUfunction handle;    /**< Not null. */
    uint32_t *parameter_sizes;  /**< The core's array, with room for #CUSEAM_PLUGIN_MAX_PARAMETERS. */
    const char *name;           /**< A borrowed kernel's name, or null. The core copies it. */
    uint32_t max_block_threads; /**< What its registers and launch bounds allow. */
    uint32_t shared_size;       /**< Dynamic shared memory that it may have now. */
    uint32_t max_shared_size;   /**< The same after cuseam_plugin_table::function_allow_shared. */
    uint32_t reserved;          /**< Zero. */
    /** Since 1.1. The stack of a thread in bytes, if the context has less than the kernel needs; else 0. */
    uint64_t stack_size;
} cuseam_plugin_function;

/** The most parameters of a kernel whose arguments are checked. */
#define CUSEAM_PLUGIN_MAX_PARAMETERS 4096

/** A checked copy between an array and linear memory. */
typedef struct cuseam_plugin_array_copy {
    uint32_t struct_size;              /**< Set by the core. */
    uint32_t pixel_size;               /**< Bytes of one pixel. */
    OpaqueCUarray array;               /**< One side. */
    OpaqueCUdeviceptr linear;          /**< The other. */
    const cuseam_array_region *region; /**< With no field left at its default. */
    uint32_t linear_places;            /**< `CUSEAM_PLACE_` bits. */
    uint32_t to_array;                 /**< 1 if the array is written. */
} cuseam_plugin_array_copy;

/** Since 1.1. A checked copy of rows, at least one of at least one byte. */
typedef struct cuseam_plugin_copy_2d {
    uint32_t struct_size;  /**< Set by the core. */
    uint32_t direction;    /**< A `CUSEAM_COPY_` value. A host pointer stands as an address. */
    OpaqueCUdeviceptr dst; /**< The first row. */
    uint64_t dst_pitch;    /**< At least `row_size`. */
    OpaqueCUdeviceptr src; /**< The first row. */
    uint64_t src_pitch;    /**< At least `row_size`. */
    uint64_t row_size;     /**< Bytes. */
    uint64_t rows;         /**< How many. */
} cuseam_plugin_copy_2d;

/** Values of cuseam_plugin_copy_2d::direction. */
enum {
    CUSEAM_COPY_ON_DEVICE = 0, /**< As cuseam_copy(). */
    CUSEAM_COPY_UPLOAD = 1,    /**< As cuseam_upload(). */
    CUSEAM_COPY_DOWNLOAD = 2   /**< As cuseam_download(). */
};

/** Since 1.1. A place in a capture. */
typedef struct cuseam_plugin_node {
    uint64_t capture; /**< As cuseam_plugin_table::capture_id gives it. */
    uint64_t node;    /**< Names one piece of its work, or is 0. */
} cuseam_plugin_node;

/** A plugin. A slot with no comment of its own does what the public function of its name does. Before a
 * slot that destroys memory, a module, a graph or an external object, the core has waited for the work that
 * may use it; other work may be running. */
typedef struct cuseam_plugin_table {
    uint32_t struct_size; /**< `sizeof` the table that the plugin was built with. */
    cuseam_vendor vendor; /**< Whose native handles its devices have. */
    const char *name;     /**< Its selector: a lower-case letter, then up to 30 letters, digits or `_`. */
    uint32_t sdk_version; /**< The SDK that built it. */
    uint32_t reserved;    /**< Zero. */

    /** Required. The message of this thread's last failed slot. */
    const char *(*last_error)(void);
    /** Required. Touches no driver. `options` outlives the backend. Its `log` is never null, and its
     * level, sizes and number of threads have their defaults filled in. */
    cuseam_status (*backend_create)(const cuseam_instance_options *options, cuseam_backend **backend);
    /** Required. Called after the backend's devices are closed and its binaries destroyed. */
    void (*backend_destroy)(cuseam_backend *backend);
    /** Required. Loads and initialises the driver; not called again once it succeeds. On failure it fills
     * in what it learned. */
    cuseam_status (*driver_start)(cuseam_backend *backend, cuseam_plugin_driver *driver);
    /** Required. The core adds the vendor, the selector and the versions. */
    cuseam_status (*device_describe)(cuseam_backend *backend, uint32_t index, cuseam_device_info *info);
    /** Required. */
    cuseam_status (*device_open)(cuseam_backend *backend, uint32_t index, cuseam_backend_device **device);
    /** Required. Frees the state whatever it returns. With `forked` it calls no driver, takes no lock and
     * joins no thread. */
    cuseam_status (*device_close)(cuseam_backend_device *device, bool forked);

    /** See cuseam_device_attribute(). */
    cuseam_status (*device_attribute)(cuseam_backend_device *device, cuseam_attribute key, int64_t *value);
    /** See cuseam_device_sync(). `CUSEAM_ERROR_INVALID_STATE` says that a capture is in the way, and the core
     * puts its releases off. */
    cuseam_status (*device_sync)(cuseam_backend_device *device);

    /** Makes memory of `kind` device, pinned, registered, managed or exportable. The sizes and `location`
     * are given, and `host` if it is to be registered; the plugin sets `base`, `host` and `allocation`.
     * `flags`, which a core of 1.0 lacks, is 0 unless the device claims the feature for read-only memory of
     * that kind. */
    cuseam_status (*memory_create)(cuseam_backend_device *device, cuseam_memory_info *memory);
    /** Releases memory of any kind but global. */
    cuseam_status (*memory_destroy)(cuseam_backend_device *device, const cuseam_memory_info *memory);
    /** As `memory_create`, for stream-ordered memory. */
    cuseam_status (*memory_create_async)(cuseam_backend_device *device, cuseam_memory_info *memory,
                                         OpaqueCUstream stream);
    /** See cuseam_free_async(). It gets only stream-ordered memory, and only where that feature is native.
     * Without this slot the core waits for the stream in the background, and calls `memory_destroy`. */
    cuseam_status (*memory_destroy_async)(cuseam_backend_device *device, const cuseam_memory_info *memory,
                                          OpaqueCUstream stream);
    /** Looks up an address that the core does not know, such as another library's. */
    cuseam_status (*memory_extent)(cuseam_backend_device *device, uint64_t address,
                                   cuseam_plugin_extent *extent);
    /** See cuseam_memory_granularity(). */
    cuseam_status (*memory_granularity)(cuseam_backend_device *device, cuseam_location location,
                                        uint64_t *granularity);
    /** Gives a new handle to exportable memory. */
    cuseam_status (*memory_export)(cuseam_backend_device *device, const cuseam_memory_info *memory,
                                   cuseam_os_handle *handle);
    /** As `memory_create`, for imported memory. `handle` is open, and stays so. */
    cuseam_status (*memory_import)(cuseam_backend_device *device, cuseam_os_handle handle,
                                   cuseam_memory_info *memory);
    /** See cuseam_memory_advise(). */
    cuseam_status (*memory_advise)(cuseam_backend_device *device, OpaqueCUdeviceptr pointer, uint64_t size,
                                   cuseam_advice advice, cuseam_location location);
    /** See cuseam_memory_prefetch(). */
    cuseam_status (*memory_prefetch)(cuseam_backend_device *device, OpaqueCUdeviceptr pointer, uint64_t size,
                                     cuseam_location location, OpaqueCUstream stream);

    /** See cuseam_upload(). */
    cuseam_status (*upload)(cuseam_backend_device *device, OpaqueCUdeviceptr dst, const void *src,
                            uint64_t size, OpaqueCUstream stream);
    /** See cuseam_download(). */
    cuseam_status (*download)(cuseam_backend_device *device, void *dst, OpaqueCUdeviceptr src, uint64_t size,
                              OpaqueCUstream stream);
    /** See cuseam_copy(). */
    cuseam_status (*copy)(cuseam_backend_device *device, OpaqueCUdeviceptr dst, OpaqueCUdeviceptr src,
                          uint64_t size, OpaqueCUstream stream);
    /** See cuseam_fill(). */
    cuseam_status (*fill)(cuseam_backend_device *device, OpaqueCUdeviceptr dst, uint32_t value,
                          uint32_t value_size, uint64_t size, OpaqueCUstream stream);
    /** See cuseam_copy_batch(). Without this slot the core calls `copy` for each range. */
    cuseam_status (*copy_batch)(cuseam_backend_device *device, const cuseam_plugin_batch *batch,
                                OpaqueCUstream stream);

    /** See cuseam_stream_create(). */
    cuseam_status (*stream_create)(cuseam_backend_device *device, const cuseam_stream_options *options,
                                   OpaqueCUstream *stream);
    /** See cuseam_stream_destroy(). */
    cuseam_status (*stream_destroy)(cuseam_backend_device *device, OpaqueCUstream stream);
    /** Checks that another library's stream can be used on this device. */
    cuseam_status (*stream_borrow)(cuseam_backend_device *device, OpaqueCUstream stream);
    /** See cuseam_stream_sync(). */
    cuseam_status (*stream_sync)(cuseam_backend_device *device, OpaqueCUstream stream);
    /** See cuseam_stream_query(). */
    cuseam_status (*stream_query)(cuseam_backend_device *device, OpaqueCUstream stream, bool *done);
    /** Queues `function(user)`. */
    cuseam_status (*stream_call)(cuseam_backend_device *device, void (*function)(void *), void *user,
                                 OpaqueCUstream stream);
    /** Queues a store to a 64-bit word of registered memory, after earlier writes are visible. */
    cuseam_status (*stream_write_value)(cuseam_backend_device *device, OpaqueCUdeviceptr word, uint64_t value,
                                        OpaqueCUstream stream);
    /** Makes the stream wait until such a word is at least `value`. Both are below 2^63. */
    cuseam_status (*stream_wait_value)(cuseam_backend_device *device, OpaqueCUdeviceptr word, uint64_t value,
                                       OpaqueCUstream stream);

    /** See cuseam_event_create(). */
    cuseam_status (*event_create)(cuseam_backend_device *device, const cuseam_event_options *options,
                                  OpaqueCUevent *event);
    /** See cuseam_event_destroy(). */
    cuseam_status (*event_destroy)(cuseam_backend_device *device, OpaqueCUevent event);
    /** Checks that another library's event can be used on this device. */
    cuseam_status (*event_borrow)(cuseam_backend_device *device, OpaqueCUevent event);
    /** See cuseam_event_record(). */
    cuseam_status (*event_record)(cuseam_backend_device *device, OpaqueCUevent event, OpaqueCUstream stream);
    /** See cuseam_event_wait_async(). */
    cuseam_status (*event_wait_async)(cuseam_backend_device *device, OpaqueCUevent event,
                                      OpaqueCUstream stream);
    /** See cuseam_event_sync(). */
    cuseam_status (*event_sync)(cuseam_backend_device *device, OpaqueCUevent event);
    /** See cuseam_event_query(). */
    cuseam_status (*event_query)(cuseam_backend_device *device, OpaqueCUevent event, bool *done);
    /** See cuseam_event_elapsed(). Both events have been waited for. */
    cuseam_status (*event_elapsed)(cuseam_backend_device *device, OpaqueCUevent start, OpaqueCUevent end,
                                   double *milliseconds);

    /** See cuseam_capture_begin(). */
    cuseam_status (*capture_begin)(cuseam_backend_device *device, OpaqueCUstream stream);
    /** See cuseam_capture_end(). A null `graph` drops what was captured. */
    cuseam_status (*capture_end)(cuseam_backend_device *device, OpaqueCUstream stream,
                                 OpaqueCUgraphExec *graph);
    /** Says whether the stream is being captured, by anyone. */
    cuseam_status (*capture_query)(cuseam_backend_device *device, OpaqueCUstream stream, bool *capturing);
    /** See cuseam_graph_launch(). */
    cuseam_status (*graph_launch)(cuseam_backend_device *device, OpaqueCUgraphExec graph,
                                  OpaqueCUstream stream);
    /** See cuseam_graph_destroy(). */
    cuseam_status (*graph_destroy)(cuseam_backend_device *device, OpaqueCUgraphExec graph);

    /** Whether `arch` is spelled like one of this vendor's targets. */
    bool (*compiles_for)(const char *arch);
    /** Compiles. `driver_version` is 0 if the code is not for a device here; no driver is touched. The
     * source has a name, and `text_size` is set in it and in its headers. */
    cuseam_status (*compile)(cuseam_backend *backend, const cuseam_source *source, const char *arch,
                             uint32_t driver_version, cuseam_code_format format,
                             const cuseam_plugin_binary **binary);
    /** Releases what `compile` gave. */
    void (*binary_destroy)(cuseam_backend *backend, const cuseam_plugin_binary *binary);
    /** Describes a compiler, judged for the first GPU's `arch` and driver, or for null and 0. Gives
     * `CUSEAM_ERROR_NOT_FOUND` past the last. The core adds `plugin`. */
    cuseam_status (*compiler_describe)(cuseam_backend *backend, const char *arch, uint32_t driver_version,
                                       size_t index, cuseam_compiler_info *info);
    /** See cuseam_native_compiler_function(). */
    cuseam_status (*compiler_function)(cuseam_backend *backend, const char *arch, uint32_t driver_version,
                                       const char *name, uint32_t version, cuseam_native_function *function);
    /** See cuseam_cache_get_info(). */
    cuseam_status (*cache_describe)(cuseam_backend *backend, cuseam_cache_info *info);
    /** See cuseam_cache_clear(). */
    cuseam_status (*cache_clear)(cuseam_backend *backend);

    /** Checks the code, which only the plugin can read, and loads it. */
    cuseam_status (*module_load)(cuseam_backend_device *device, const void *code, uint64_t size,
                                 cuseam_plugin_module *module);
    /** Unloads it and frees `state`. With `forked` it only frees. */
    cuseam_status (*module_destroy)(cuseam_backend_device *device, const cuseam_plugin_module *module,
                                    bool forked);
    /** Finds a kernel by its symbol. */
    cuseam_status (*module_function)(cuseam_backend_device *device, const cuseam_plugin_module *module,
                                     const char *name, cuseam_plugin_function *function);
    /** Finds a global by its symbol. */
    cuseam_status (*module_global)(cuseam_backend_device *device, const cuseam_plugin_module *module,
                                   const char *name, OpaqueCUdeviceptr *pointer, uint64_t *size);
    /** Describes another library's kernel, whose `handle` is given. */
    cuseam_status (*function_borrow)(cuseam_backend_device *device, cuseam_plugin_function *function);
    /** Opts a kernel into `size` bytes of dynamic shared memory, which is always its maximum. */
    cuseam_status (*function_allow_shared)(cuseam_backend_device *device, OpaqueCUfunction function,
                                           uint32_t size);
    /** See cuseam_function_occupancy(). */
    cuseam_status (*function_occupancy)(cuseam_backend_device *device, OpaqueCUfunction function,
                                        uint32_t block_size, uint32_t shared_size,
                                        cuseam_occupancy *occupancy);
    /** Queues a kernel. No dimension is 0, except all three of `cluster`. */
    cuseam_status (*launch)(cuseam_backend_device *device, OpaqueCUfunction function,
                            const cuseam_launch_config *config, OpaqueCUstream stream,
                            const void *const *arguments);

    /** See cuseam_external_memory_import(). The handle is open, and stays so. */
    cuseam_status (*external_memory_import)(cuseam_backend_device *device,
                                            const cuseam_external_memory_desc *desc,
                                            OpaqueCUexternalMemory *memory);
    /** Called after its mappings are gone. */
    cuseam_status (*external_memory_destroy)(cuseam_backend_device *device, OpaqueCUexternalMemory memory);
    /** Maps a buffer, which `memory_destroy` unmaps. */
    cuseam_status (*external_memory_map_buffer)(cuseam_backend_device *device, OpaqueCUexternalMemory memory,
                                                uint64_t offset, uint64_t size, OpaqueCUdeviceptr *buffer);
    /** See cuseam_external_memory_map_image(). */
    cuseam_status (*external_memory_map_image)(cuseam_backend_device *device, OpaqueCUexternalMemory memory,
                                               uint64_t offset, const cuseam_image_desc *desc,
                                               OpaqueCUmipmappedArray *image);
    /** Called after its surfaces and textures are gone. */
    cuseam_status (*image_destroy)(cuseam_backend_device *device, OpaqueCUmipmappedArray image);
    /** See cuseam_image_level(). */
    cuseam_status (*image_level)(cuseam_backend_device *device, OpaqueCUmipmappedArray image, uint32_t level,
                                 OpaqueCUarray *array);
    /** See cuseam_surface_create(). */
    cuseam_status (*surface_create)(cuseam_backend_device *device, OpaqueCUarray array,
                                    OpaqueCUsurfObject *surface);
    /** See cuseam_surface_destroy(). */
    cuseam_status (*surface_destroy)(cuseam_backend_device *device, OpaqueCUsurfObject surface);
    /** See cuseam_texture_create(). `desc` is the image's. */
    cuseam_status (*texture_create)(cuseam_backend_device *device, OpaqueCUmipmappedArray image,
                                    const cuseam_image_desc *desc, const cuseam_texture_options *options,
                                    OpaqueCUtexObject *texture);
    /** See cuseam_texture_destroy(). */
    cuseam_status (*texture_destroy)(cuseam_backend_device *device, OpaqueCUtexObject texture);
    /** See cuseam_copy_to_array() and cuseam_copy_from_array(). */
    cuseam_status (*array_copy)(cuseam_backend_device *device, const cuseam_plugin_array_copy *copy,
                                OpaqueCUstream stream);
    /** See cuseam_semaphore_import(). The handle is open, and stays so. */
    cuseam_status (*semaphore_import)(cuseam_backend_device *device, const cuseam_semaphore_desc *desc,
                                      OpaqueCUexternalSemaphore *semaphore);
    /** See cuseam_semaphore_destroy(). */
    cuseam_status (*semaphore_destroy)(cuseam_backend_device *device, OpaqueCUexternalSemaphore semaphore);
    /** See cuseam_semaphore_wait_async(). */
    cuseam_status (*semaphore_wait_async)(cuseam_backend_device *device,
                                          const cuseam_semaphore_value *semaphores, size_t count,
                                          OpaqueCUstream stream);
    /** See cuseam_semaphore_signal_async(). */
    cuseam_status (*semaphore_signal_async)(cuseam_backend_device *device,
                                            const cuseam_semaphore_value *semaphores, size_t count,
                                            OpaqueCUstream stream);

    /** See cuseam_native_device(). Neither output is null. */
    cuseam_status (*native_device)(cuseam_backend_device *device, OpaqueCUdevice *native,
                                   OpaqueCUcontext *context);
    /** See cuseam_context_push(). */
    cuseam_status (*context_push)(cuseam_backend_device *device);
    /** See cuseam_context_pop(). */
    cuseam_status (*context_pop)(cuseam_backend_device *device);
    /** See cuseam_native_driver_function(). */
    cuseam_status (*driver_function)(cuseam_backend_device *device, const char *name, uint32_t version,
                                     cuseam_native_function *function);
    /** See cuseam_native_status(). `result` is not 0. */
    cuseam_status (*native_status)(cuseam_backend_device *device, int32_t result, const char *call);

    /* The slots from here on came with 1.1. */

    /** Gives the CPUs that the plugin's threads may run on, a bit for each, before `backend_create`. */
    void (*set_thread_cpus)(const uint64_t *mask, size_t word_count);
    /** Returns a number that tells the device's context from an earlier one with the same handle. */
    uint64_t (*context_id)(cuseam_backend_device *device);
    /** Records an event that follows all work in the context, without waiting. It may ruin captures, as
     * `device_sync` does. After `CUSEAM_ERROR_UNSUPPORTED` the core uses that slot instead. */
    cuseam_status (*context_record)(cuseam_backend_device *device, OpaqueCUevent event);
    /** Says whether `memory_destroy` would wait for the device and hold up other threads. Without this slot
     * the core takes that to be so for all but exportable and imported memory. */
    bool (*memory_destroy_stalls)(cuseam_backend_device *device, const cuseam_memory_info *memory);
    /** Gives back the memory that the plugin keeps for reuse and no work uses. Without `may_stall` it leaves
     * what it could release only by holding up other threads. */
    cuseam_status (*device_trim)(cuseam_backend_device *device, bool may_stall);
    /** Raises the context's stack to cuseam_plugin_function::stack_size. It may wait for the device. */
    cuseam_status (*stack_reserve)(cuseam_backend_device *device, uint64_t size);
    /** See cuseam_copy_2d() and its kin. Without this slot the core copies row by row. */
    cuseam_status (*copy_2d)(cuseam_backend_device *device, const cuseam_plugin_copy_2d *copy,
                             OpaqueCUstream stream);
    /** Gives the index of the device that another library's context is on. */
    cuseam_status (*context_device)(cuseam_backend *backend, OpaqueCUcontext context, uint32_t *index);
    /** As `device_open`, on such a context. */
    cuseam_status (*device_open_context)(cuseam_backend *backend, uint32_t index, OpaqueCUcontext context,
                                         cuseam_backend_device **device);
    /** Reserves `allocation_size` addresses for growable memory, rounds that up to a multiple of the
     * `granularity` that it gives, and sets `base` and `host`. `memory_destroy` gets it with no piece left. A
     * shrink needs events. */
    cuseam_status (*memory_reserve)(cuseam_backend_device *device, cuseam_memory_info *memory,
                                    uint64_t *granularity);
    /** Puts one piece of memory behind reserved addresses, without waiting. `block` may stay null. */
    cuseam_status (*memory_commit)(cuseam_backend_device *device, OpaqueCUdeviceptr address, uint64_t size,
                                   OpaqueCUmemGenericAllocationHandle *block);
    /** Releases one whole piece, without waiting. After a failure the piece is still there. */
    cuseam_status (*memory_decommit)(cuseam_backend_device *device, OpaqueCUdeviceptr address, uint64_t size,
                                     OpaqueCUmemGenericAllocationHandle block);

    /** Gives a number that tells the stream's capture from all others, or 0 if it is in none. This slot and
     * the next seven count only together, and are left alone if it gives `CUSEAM_ERROR_UNSUPPORTED`. */
    cuseam_status (*capture_id)(cuseam_backend_device *device, OpaqueCUstream stream, uint64_t *id);
    /** As `launch`. If the stream is being captured, it also says what the launch has become. */
    cuseam_status (*launch_captured)(cuseam_backend_device *device, OpaqueCUfunction function,
                                     const cuseam_launch_config *config, OpaqueCUstream stream,
                                     const void *const *arguments, cuseam_plugin_node *node);
    /** Ends a capture, also on failure, and gives its work as a template, which cannot be launched. */
    cuseam_status (*template_create)(cuseam_backend_device *device, OpaqueCUstream stream, uint64_t *work);
    /** Destroys a template. The graphs that were made or updated from it stay. */
    cuseam_status (*template_destroy)(cuseam_backend_device *device, uint64_t work);
    /** Lists up to `*count` nodes of a template. With null `nodes` it counts them. */
    cuseam_status (*template_nodes)(cuseam_backend_device *device, uint64_t work, uint64_t *nodes,
                                    size_t *count);
    /** Makes a graph of a template. */
    cuseam_status (*graph_create)(cuseam_backend_device *device, uint64_t work, OpaqueCUgraphExec *graph);
    /** Gives later replays the work of another template. If that does not fit, it succeeds and leaves the
     * graph as it is, and `updated` false. */
    cuseam_status (*graph_update)(cuseam_backend_device *device, OpaqueCUgraphExec graph, uint64_t work,
                                  bool *updated);
    /** See cuseam_graph_set_launch(). `node` is of the template that the graph was made of, which is still
     * there. The flags and the cluster stay as they are. */
    cuseam_status (*graph_set_launch)(cuseam_backend_device *device, OpaqueCUgraphExec graph, uint64_t node,
                                      OpaqueCUfunction function, const cuseam_launch_config *config,
                                      const void *const *arguments);
    /** As `memory_extent`, for what the stream's capture has allocated and not freed. With this slot, native
     * stream-ordered memory is also made and destroyed on streams that are being captured. */
    cuseam_status (*capture_extent)(cuseam_backend_device *device, OpaqueCUstream stream, uint64_t address,
                                    cuseam_plugin_extent *extent);
    /** Lets the pool of stream-ordered memory keep `limit` bytes beside the `used` ones. Until the first call
     * it keeps none. */
    cuseam_status (*pool_set_limit)(cuseam_backend_device *device, uint64_t used, uint64_t limit);
    /** Gives the bytes that the pool holds and no allocation uses. */
    cuseam_status (*pool_kept)(cuseam_backend_device *device, uint64_t *size);
    /** Says whether launches take `CUSEAM_LAUNCH_DEPENDENT`. If not, the core clears that flag. */
    bool (*can_launch_dependent)(cuseam_backend_device *device);
    /** The `CUSEAM_SOURCE_` bits that `compile` and `link` honour. The core refuses the others. */
    uint64_t source_flags;
    /** See cuseam_link(). The rest is as for `compile`. `device` is null if the target names none. */
    cuseam_status (*link)(cuseam_backend *backend, cuseam_backend_device *device,
                          const cuseam_source *const *sources, size_t count, const char *arch,
                          uint32_t driver_version, const cuseam_plugin_binary **binary);
    /** See cuseam_native_library_function(). `library` is 1 to 64 letters, digits, `_` and `-`. */
    cuseam_status (*library_function)(cuseam_backend_device *device, const char *library, uint32_t major,
                                      const char *name, cuseam_native_function *function);
    /** See cuseam_image_create(). The 16-bit, 32-bit and packed formats come only with their features. */
    cuseam_status (*image_create)(cuseam_backend_device *device, const cuseam_image_desc *desc,
                                  OpaqueCUmipmappedArray *image);
    /** Asks the driver for an array's format, channels and sides. */
    cuseam_status (*array_describe)(cuseam_backend_device *device, OpaqueCUarray array,
                                    cuseam_image_desc *desc);
    /** See cuseam_texture_create_from_array(). */
    cuseam_status (*texture_create_from_array)(cuseam_backend_device *device, OpaqueCUarray array,
                                               const cuseam_texture_options *options,
                                               OpaqueCUtexObject *texture);
    /** See cuseam_texture_create_from_memory(). Linear memory has its size as `row_pitch`. */
    cuseam_status (*texture_create_from_memory)(cuseam_backend_device *device,
                                                const cuseam_texture_memory_desc *memory,
                                                const cuseam_texture_options *options,
                                                OpaqueCUtexObject *texture);
    /** Gives the index of the device that this thread's OpenGL context uses. */
    cuseam_status (*opengl_device)(cuseam_backend *backend, uint32_t *index);
    /** Registers an image or, with a `target` of 0, a buffer. */
    cuseam_status (*opengl_register)(cuseam_backend_device *device, uint32_t name, uint32_t target,
                                     uint32_t flags, OpaqueCUgraphicsResource *resource);
    /** Unmaps the resource if need be, and unregisters it. `CUSEAM_ERROR_INVALID_STATE` says that this thread
     * lacks the OpenGL context for it, and that the plugin keeps the resource for `opengl_finish`. */
    cuseam_status (*opengl_unregister)(cuseam_backend_device *device, OpaqueCUgraphicsResource resource,
                                       bool is_mapped);
    /** With `may_stall`, tries those again, as `device_trim` and `device_close` do. Gives that same status
     * while one is left. */
    cuseam_status (*opengl_finish)(cuseam_backend_device *device, bool may_stall);
    /** See cuseam_opengl_map() or, without `map`, cuseam_opengl_unmap(). `count` is not 0. */
    cuseam_status (*opengl_map)(cuseam_backend_device *device, const OpaqueCUgraphicsResource *resources,
                                size_t count, bool map, OpaqueCUstream stream);
    /** See cuseam_opengl_buffer(). */
    cuseam_status (*opengl_buffer)(cuseam_backend_device *device, OpaqueCUgraphicsResource resource,
                                   OpaqueCUdeviceptr *memory, uint64_t *size);
    /** See cuseam_opengl_array(). */
    cuseam_status (*opengl_array)(cuseam_backend_device *device, OpaqueCUgraphicsResource resource,
                                  uint32_t layer, uint32_t level, OpaqueCUarray *array);

    /** Tells a profiler of a stream's label, which may be empty. */
    void (*profile_stream)(cuseam_backend_device *device, OpaqueCUstream stream, const char *label);
    /** The same for memory. */
    void (*profile_memory)(cuseam_backend_device *device, OpaqueCUdeviceptr memory, uint64_t size,
                           const char *label);
    /** Begins a range of this thread's time in a profiler. `subject` may be null. It counts only with the
     * next. */
    void (*profile_begin)(const char *name, const char *subject);
    /** Ends this thread's latest range. */
    void (*profile_end)(void);
} cuseam_plugin_table;

/** Exports a function from a plugin. */
#ifdef _WIN32
#define CUSEAM_PLUGIN_EXPORT __declspec(dllexport)
#else
#define CUSEAM_PLUGIN_EXPORT __attribute__((visibility("default")))
#endif

/** The one symbol that a plugin exports. It returns a table that never changes, and does nothing else. */
CUSEAM_PLUGIN_EXPORT const cuseam_plugin_table *cuseam_plugin_entry(void);

CUSEAM_END_C_
#endif
