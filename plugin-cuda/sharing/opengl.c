/* OpenGL's buffers and images. The driver finds this thread's OpenGL context by itself. */
#include "sharing/sharing.h"

#include <inttypes.h>

enum { GL_DEVICE_LIST_ALL = 1, MOST_GL_DEVICES = 32 };

/* A resource that was given up on a thread without its OpenGL context. */
typedef struct kept_resource {
    CUgraphicsResource handle;
    bool is_mapped;
    struct kept_resource *next;
} kept_resource;

/* The driver has several ways to say so, by which OpenGL library is loaded. */
static bool means_no_context(CUresult result) {
    return result == CUDA_ERROR_INVALID_GRAPHICS_CONTEXT || result == CUDA_ERROR_OPERATING_SYSTEM;
}

static cuseam_status refuse_no_context(const char *call, CUresult result) {
    return SEAM_FAIL(CUSEAM_ERROR_INVALID_STATE,
                     "this thread has no current OpenGL context that the NVIDIA driver can use (%s gave %d); "
                     "make the context current, and create it on the NVIDIA GPU",
                     call, (int)result);
}

/* `elsewhere` is the status for a context on a GPU that the driver does not have. */
static cuseam_status context_status(const driver *cu, CUresult result, cuseam_status elsewhere) {
    if (means_no_context(result)) return refuse_no_context(driver_name_gl_devices, result);
    if (result == CUDA_ERROR_UNKNOWN)
        return SEAM_FAIL(CUSEAM_ERROR_DRIVER,
                         "the driver cannot tell the OpenGL context's GPU (%s gave %d); is a context current "
                         "on this thread, and made by NVIDIA's OpenGL?",
                         driver_name_gl_devices, (int)result);
    if (result != CUDA_ERROR_NO_DEVICE) return driver_check(cu, result, driver_name_gl_devices);
    return SEAM_FAIL(elsewhere, "the current OpenGL context is on another GPU, which CUDA does not see; "
                                "create it on the NVIDIA GPU, and check " VENDOR_VISIBLE_VARIABLE);
}

/* Explains a failure by the thread's OpenGL context, if that is the cause. */
static cuseam_status check_context(const driver *cu, CUresult failure, const char *call) {
    if (failure == CUDA_ERROR_INVALID_GRAPHICS_CONTEXT) return refuse_no_context(call, failure);
    if (failure != CUDA_ERROR_OPERATING_SYSTEM && failure != CUDA_ERROR_UNKNOWN) return CUSEAM_OK;
    CUdevice devices[MOST_GL_DEVICES];
    unsigned count = 0;
    return context_status(cu, cu->gl_devices(&count, devices, MOST_GL_DEVICES, GL_DEVICE_LIST_ALL),
                          CUSEAM_ERROR_WRONG_DEVICE);
}

static cuseam_status graphics_status(const driver *cu, CUresult result, const char *call) {
    CUSEAM_TRY(check_context(cu, result, call));
    return driver_check(cu, result, call);
}

static cuseam_status opengl_device(cuseam_backend *backend, uint32_t *index) {
    const driver *cu = &backend->cu;
    CUdevice devices[MOST_GL_DEVICES], each = 0;
    unsigned count = 0;
    if (!cu->gl_devices) return SEAM_FAIL(CUSEAM_ERROR_UNSUPPORTED, "%s does not work with OpenGL", cu->path);
    const CUresult result = cu->gl_devices(&count, devices, MOST_GL_DEVICES, GL_DEVICE_LIST_ALL);
    CUSEAM_TRY(context_status(cu, result == CUDA_SUCCESS && !count ? CUDA_ERROR_NO_DEVICE : result,
                              CUSEAM_ERROR_NO_DEVICE));
    for (*index = 0;; ++*index) {
        CUSEAM_TRY(CU(cu, device_get, &each, (int)*index));
        if (each == devices[0]) return CUSEAM_OK;
    }
}

/* Comes before every call on a resource. The driver would take an object of another GPU, and copy it through
   the host at every map. And a call that it refuses for want of a context leaves the resource half changed.
 */
static cuseam_status check_same_gpu(const gpu *device) {
    CUdevice devices[MOST_GL_DEVICES];
    unsigned count = 0;
    const CUresult result = device->cu->gl_devices(&count, devices, MOST_GL_DEVICES, GL_DEVICE_LIST_ALL);
    CUSEAM_TRY(context_status(device->cu, result, CUSEAM_ERROR_WRONG_DEVICE));
    for (unsigned i = 0; i < count && i < MOST_GL_DEVICES; i++)
        if (devices[i] == device->device) return CUSEAM_OK;
    return SEAM_FAIL(CUSEAM_ERROR_WRONG_DEVICE,
                     "the current OpenGL context is on another GPU than cuda:%d; open the device that "
                     "cuseam_opengl_find_device gives",
                     device->ordinal);
}

static cuseam_status refuse_object(uint32_t name, uint32_t target, CUresult result) {
    const bool is_vague = result == CUDA_ERROR_UNKNOWN;
    if (!target)
        return SEAM_FAIL(is_vague ? CUSEAM_ERROR_DRIVER : CUSEAM_ERROR_INVALID_ARGUMENT,
                         "%" PRIu32 " is no buffer with storage in the current OpenGL context (%s gave %d)",
                         name, driver_name_gl_register_buffer, (int)result);
    if (result == CUDA_ERROR_INVALID_HANDLE)
        return SEAM_FAIL(CUSEAM_ERROR_INVALID_ARGUMENT,
                         "%" PRIu32 " is no image of target 0x%" PRIx32
                         " in the current OpenGL context (%s gave %d)",
                         name, target, driver_name_gl_register_image, (int)result);
    return SEAM_FAIL(
        is_vague ? CUSEAM_ERROR_DRIVER : CUSEAM_ERROR_UNSUPPORTED,
        "the driver refuses OpenGL image %" PRIu32
        " (%s gave %d). Its format must have 1, 2 or 4 channels of 8, 16 or 32 bits, so not GL_RGB10_A2 or "
        "depth; and it must have storage, no multisampling, and the target 0x%" PRIx32,
        name, driver_name_gl_register_image, (int)result, target);
}

static cuseam_status register_object(const gpu *device, uint32_t name, uint32_t target, uint32_t flags,
                                     OpaqueCUgraphicsResource *resource) {
    const driver *cu = device->cu;
    unsigned native_flags = 0;
    if (flags & CUSEAM_OPENGL_READ_ONLY) native_flags |= CU_GRAPHICS_REGISTER_FLAGS_READ_ONLY;
    if (flags & CUSEAM_OPENGL_WRITE_DISCARD) native_flags |= CU_GRAPHICS_REGISTER_FLAGS_WRITE_DISCARD;
    if (flags & CUSEAM_OPENGL_SURFACES) native_flags |= CU_GRAPHICS_REGISTER_FLAGS_SURFACE_LDST;
    CUSEAM_TRY(check_same_gpu(device));
    CUgraphicsResource registered = NULL;
    const CUresult result = target ? cu->gl_register_image(&registered, name, target, native_flags)
                                   : cu->gl_register_buffer(&registered, name, native_flags);
    if (result == CUDA_ERROR_INVALID_VALUE || result == CUDA_ERROR_INVALID_HANDLE ||
        result == CUDA_ERROR_NOT_SUPPORTED || result == CUDA_ERROR_UNKNOWN)
        return refuse_object(name, target, result);
    CUSEAM_TRY(
        driver_check(cu, result, target ? driver_name_gl_register_image : driver_name_gl_register_buffer));
    SEAM_SET_POINTER(*resource, registered);
    return CUSEAM_OK;
}

static cuseam_status opengl_register(gpu *device, uint32_t name, uint32_t target, uint32_t flags,
                                     OpaqueCUgraphicsResource *resource) {
    RETURN_BESIDE_CAPTURES(device, register_object(device, name, target, flags, resource));
}

static bool lacks_context(cuseam_status status) {
    return status == CUSEAM_ERROR_INVALID_STATE || status == CUSEAM_ERROR_WRONG_DEVICE;
}

/* The driver crashes on a second try after it has refused, so a refusal is final. */
static cuseam_status try_unregister(const gpu *device, kept_resource *resource) {
    const driver *cu = device->cu;
    const cuseam_status context = check_same_gpu(device);
    if (lacks_context(context)) return context;
    if (resource->is_mapped) {
        const cuseam_status status =
            graphics_status(cu, cu->graphics_unmap(1, &resource->handle, NULL), driver_name_graphics_unmap);
        if (lacks_context(status)) return status;
        resource->is_mapped = false; /* after another failure, unregistering is still worth a try */
    }
    const CUresult result = cu->graphics_unregister(resource->handle);
    if (means_no_context(result))
        return SEAM_FAIL(CUSEAM_ERROR_DRIVER,
                         "%s gave %d; is the OpenGL context that has the object current?",
                         driver_name_graphics_unregister, (int)result);
    const cuseam_status status = driver_check(cu, result, driver_name_graphics_unregister);
    return lacks_context(status) ? CUSEAM_ERROR_DRIVER : status;
}

static void keep(gpu *device, kept_resource *resource) {
    resource->next = device->kept_resources;
    while (!atomic_compare_exchange_weak(&device->kept_resources, &resource->next, resource)) continue;
}

static cuseam_status unregister_or_keep(gpu *device, kept_resource resource) {
    const cuseam_status status = try_unregister(device, &resource);
    if (!lacks_context(status)) return status;
    kept_resource *kept = malloc(sizeof *kept);
    if (!kept) return SEAM_NO_MEMORY("the note of an OpenGL resource to unregister");
    seam_log(device->options, CUSEAM_LOG_INFO, "unregistering is left to a later call: %s", seam_message());
    *kept = resource;
    keep(device, kept);
    return CUSEAM_ERROR_INVALID_STATE;
}

static cuseam_status opengl_unregister(gpu *device, OpaqueCUgraphicsResource resource, bool is_mapped) {
    const kept_resource leaving = {.handle = SEAM_POINTER(resource), .is_mapped = is_mapped};
    RETURN_BESIDE_CAPTURES(device, unregister_or_keep(device, leaving));
}

void opengl_unregister_kept(gpu *device) {
    for (kept_resource *resource = atomic_exchange(&device->kept_resources, NULL), *next; resource;
         resource = next) {
        next = resource->next;
        const cuseam_status status = try_unregister(device, resource);
        if (lacks_context(status)) {
            keep(device, resource);
            continue;
        }
        if (status != CUSEAM_OK && status != CUSEAM_ERROR_DEVICE_LOST)
            seam_log(device->options, CUSEAM_LOG_ERROR, "clean-up of an OpenGL resource: %s", seam_message());
        free(resource);
    }
}

static cuseam_status finish(gpu *device) {
    opengl_unregister_kept(device);
    return device->kept_resources ? CUSEAM_ERROR_INVALID_STATE : CUSEAM_OK;
}

static cuseam_status opengl_finish(gpu *device, bool may_stall) {
    if (!may_stall) return device->kept_resources ? CUSEAM_ERROR_INVALID_STATE : CUSEAM_OK;
    RETURN_BESIDE_CAPTURES(device, finish(device));
}

void opengl_close(gpu *device, bool may_call_driver) {
    if (may_call_driver) opengl_unregister_kept(device);
    if (may_call_driver && device->kept_resources)
        seam_log(device->options, CUSEAM_LOG_WARNING,
                 "OpenGL objects stay registered until the CUDA context ends; close the device while their "
                 "OpenGL context is current");
    for (kept_resource *resource = device->kept_resources, *next; resource; resource = next) {
        next = resource->next;
        free(resource);
    }
    device->kept_resources = NULL;
}

static cuseam_status map_or_unmap(const gpu *device, CUgraphicsResource *handles, unsigned count, bool map,
                                  CUstream stream) {
    const driver *cu = device->cu;
    CUSEAM_TRY(check_same_gpu(device));
    return map ? graphics_status(cu, cu->graphics_map(count, handles, stream), driver_name_graphics_map)
               : graphics_status(cu, cu->graphics_unmap(count, handles, stream), driver_name_graphics_unmap);
}

static cuseam_status opengl_map(gpu *device, const OpaqueCUgraphicsResource *resources, size_t count,
                                bool map, OpaqueCUstream stream) {
    CUgraphicsResource handles[CUSEAM_MAX_OPENGL_COUNT];
    for (size_t i = 0; i < count; i++) handles[i] = SEAM_POINTER(resources[i]);
    RETURN_BESIDE_CAPTURES(device,
                           map_or_unmap(device, handles, (unsigned)count, map, native_stream(stream)));
}

static cuseam_status find_buffer(const driver *cu, CUgraphicsResource resource, OpaqueCUdeviceptr *memory,
                                 uint64_t *size) {
    CUdeviceptr address = 0;
    size_t bytes = 0;
    CUSEAM_TRY(
        graphics_status(cu, cu->graphics_buffer(&address, &bytes, resource), driver_name_graphics_buffer));
    SEAM_SET_BITS(*memory, address);
    *size = bytes;
    return CUSEAM_OK;
}

static cuseam_status opengl_buffer(gpu *device, OpaqueCUgraphicsResource resource, OpaqueCUdeviceptr *memory,
                                   uint64_t *size) {
    RETURN_BESIDE_CAPTURES(device, find_buffer(device->cu, SEAM_POINTER(resource), memory, size));
}

static cuseam_status find_array(const driver *cu, CUgraphicsResource resource, uint32_t layer, uint32_t level,
                                OpaqueCUarray *array) {
    CUarray found = NULL;
    const CUresult result = cu->graphics_array(&found, resource, layer, level);
    if (result == CUDA_ERROR_INVALID_VALUE)
        return SEAM_FAIL(CUSEAM_ERROR_INVALID_ARGUMENT,
                         "the OpenGL image has no layer %" PRIu32 " with a level %" PRIu32, layer, level);
    CUSEAM_TRY(graphics_status(cu, result, driver_name_graphics_array));
    SEAM_SET_POINTER(*array, found);
    return CUSEAM_OK;
}

static cuseam_status opengl_array(gpu *device, OpaqueCUgraphicsResource resource, uint32_t layer,
                                  uint32_t level, OpaqueCUarray *array) {
    RETURN_BESIDE_CAPTURES(device, find_array(device->cu, SEAM_POINTER(resource), layer, level, array));
}

void opengl_slots(cuseam_plugin_table *table) {
    table->opengl_device = opengl_device;
    table->opengl_register = opengl_register;
    table->opengl_unregister = opengl_unregister;
    table->opengl_finish = opengl_finish;
    table->opengl_map = opengl_map;
    table->opengl_buffer = opengl_buffer;
    table->opengl_array = opengl_array;
}
