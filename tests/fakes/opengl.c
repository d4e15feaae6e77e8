/* A pretend OpenGL, which tests steer through control.h, and the driver's calls that share its objects. */
#include "control.h"
#include "driver.h"

enum { MAX_NAMES = 4096, TEXTURE_2D = 0x0de1, LAST_DEVICE_LIST = 3 };

typedef struct gl_object {
    pages *pages; /* null: the name is unused */
    CUDA_ARRAY3D_DESCRIPTOR format;
    unsigned levels; /* 0 for a buffer */
    bool is_refused;
    const context *last_user;
    ticket last_unmap;
    unsigned mappings;
} gl_object;

typedef struct resource {
    object object;
    unsigned name;
    gl_object registered; /* it holds the pages, which so outlive the name */
    reference mapped;     /* a range or an image; its handle is null while it is unmapped */
} resource;

static gl_object objects[MAX_NAMES];
static _Thread_local int current_gpu = FAKE_GL_NO_CONTEXT;

/* Each row has the internal formats with 1, 2 and 4 channels: GL_R8, GL_RG8, GL_RGBA8 and so on. */
static const struct {
    unsigned internal_formats[3];
    CUarray_format format;
} formats[] = {
    {{0x1903, 0x8227, 0x1908}, CU_AD_FORMAT_UNSIGNED_INT8},  /* unsized */
    {{0x8229, 0x822b, 0x8058}, CU_AD_FORMAT_UNSIGNED_INT8},  /* 8 */
    {{0x822a, 0x822c, 0x805b}, CU_AD_FORMAT_UNSIGNED_INT16}, /* 16 */
    {{0x822d, 0x822f, 0x881a}, CU_AD_FORMAT_HALF},           /* 16F */
    {{0x822e, 0x8230, 0x8814}, CU_AD_FORMAT_FLOAT},          /* 32F */
    {{0x8231, 0x8237, 0x8d8e}, CU_AD_FORMAT_SIGNED_INT8},    /* 8I */
    {{0x8232, 0x8238, 0x8d7c}, CU_AD_FORMAT_UNSIGNED_INT8},  /* 8UI */
    {{0x8233, 0x8239, 0x8d88}, CU_AD_FORMAT_SIGNED_INT16},   /* 16I */
    {{0x8234, 0x823a, 0x8d76}, CU_AD_FORMAT_UNSIGNED_INT16}, /* 16UI */
    {{0x8235, 0x823b, 0x8d82}, CU_AD_FORMAT_SIGNED_INT32},   /* 32I */
    {{0x8236, 0x823c, 0x8d70}, CU_AD_FORMAT_UNSIGNED_INT32}, /* 32UI */
};

void fake_gl_make_current(int gpu) {
    current_gpu = gpu;
}

static gl_object *find(unsigned name) {
    return name < MAX_NAMES && objects[name].pages ? &objects[name] : NULL;
}

/* As in OpenGL, a deleted object's name is soon given out again. */
static unsigned add_object(gl_object added, uint64_t size) {
    unsigned name = 1;
    seam_mutex_lock(&fake_lock);
    while (find(name)) name++;
    if (name < MAX_NAMES && size && pages_create_private(size, 0, &added.pages) == CUDA_SUCCESS)
        objects[name] = added;
    else
        name = 0;
    seam_mutex_unlock(&fake_lock);
    return name;
}

unsigned fake_gl_create_buffer(uint64_t size) {
    return add_object((gl_object){0}, size);
}

/* A format that the driver refuses has texels of 4 bytes. */
unsigned fake_gl_create_texture(unsigned internal_format, uint32_t width, uint32_t height, unsigned levels) {
    gl_object added = {
        .format = {width, height, 0, CU_AD_FORMAT_UNSIGNED_INT8, 4, 0}, .levels = levels, .is_refused = true};
    for (size_t row = 0; row < SEAM_LENGTH(formats); row++) {
        for (unsigned column = 0; column < 3; column++) {
            if (formats[row].internal_formats[column] != internal_format) continue;
            added.format.Format = formats[row].format;
            added.format.NumChannels = 1U << column;
            added.is_refused = false;
        }
    }
    return add_object(added, image_size(&added.format, levels));
}

void *fake_gl_bytes(unsigned name) {
    seam_mutex_lock(&fake_lock);
    const gl_object *found = find(name);
    if (found && found->mappings)
        fake_violation(CUDA_SUCCESS, "OpenGL uses object %u while it is mapped", name);
    if (found && found->last_user) ticket_wait(found->last_user, found->last_unmap);
    void *bytes = find(name) ? objects[name].pages->bytes : NULL;
    seam_mutex_unlock(&fake_lock);
    return bytes;
}

void fake_gl_delete(unsigned name) {
    seam_mutex_lock(&fake_lock);
    if (find(name)) {
        pages_release(objects[name].pages);
        objects[name] = (gl_object){0};
    }
    seam_mutex_unlock(&fake_lock);
}

CUresult cu_gl_devices(unsigned *count, CUdevice *devices, unsigned room, unsigned list) {
    if (!count || list - 1 >= LAST_DEVICE_LIST) return CUDA_ERROR_INVALID_VALUE;
    if (current_gpu == FAKE_GL_NO_CONTEXT) return CUDA_ERROR_INVALID_GRAPHICS_CONTEXT;
    if (!device_exists(current_gpu)) return CUDA_ERROR_NO_DEVICE;
    *count = 1;
    if (devices && room) devices[0] = current_gpu;
    return CUDA_SUCCESS;
}

static CUresult check_gl_context(void) {
    if (current_gpu == FAKE_GL_NO_CONTEXT) return CUDA_ERROR_INVALID_GRAPHICS_CONTEXT;
    return device_exists(current_gpu) ? CUDA_SUCCESS : CUDA_ERROR_UNKNOWN;
}

/* Null if it was deleted. */
static gl_object *object_of(const resource *shared) {
    gl_object *found = find(shared->name);
    return found && found->pages == shared->registered.pages ? found : NULL;
}

static bool run_unmap(context *owner, const void *data) {
    (void)owner;
    const reference *mapped = data;
    void *found = object_follow(KIND_image, *mapped);
    if (!found) found = object_follow(KIND_memory, *mapped);
    if (found) object_destroy(found);
    return true;
}

static void note_unmapped(resource *shared) {
    gl_object *original = object_of(shared);
    if (original) original->mappings--;
    shared->mapped.handle = NULL;
}

static void drop_resource(object *dropped) {
    resource *shared = (resource *)dropped;
    if (shared->mapped.handle) {
        run_unmap(dropped->owner, &shared->mapped);
        note_unmapped(shared);
    }
    pages_release(shared->registered.pages);
}

static CUresult add_resource(CUgraphicsResource *handle, unsigned name, unsigned flags, bool is_image) {
    const unsigned both_ways =
        CU_GRAPHICS_REGISTER_FLAGS_READ_ONLY | CU_GRAPHICS_REGISTER_FLAGS_WRITE_DISCARD;
    TRY(check_gl_context());
    const gl_object *found = find(name);
    if (!found || (found->levels != 0) != is_image) return CUDA_ERROR_INVALID_HANDLE;
    if (found->is_refused || flags > (is_image ? 15U : both_ways) || (flags & both_ways) == both_ways)
        return CUDA_ERROR_INVALID_VALUE;
    resource *added = object_create(KIND_graphics, sizeof *added, context_current(), drop_resource);
    if (!added) return CUDA_ERROR_OUT_OF_MEMORY;
    found->pages->holders++;
    added->name = name;
    added->registered = *found;
    if (flags & CU_GRAPHICS_REGISTER_FLAGS_SURFACE_LDST)
        added->registered.format.Flags = CUDA_ARRAY3D_SURFACE_LDST;
    *handle = (CUgraphicsResource)added;
    return CUDA_SUCCESS;
}

CUresult cu_gl_register_buffer(CUgraphicsResource *handle, unsigned name, unsigned flags) {
    return add_resource(handle, name, flags, false);
}

CUresult cu_gl_register_image(CUgraphicsResource *handle, unsigned name, unsigned target, unsigned flags) {
    return target == TEXTURE_2D ? add_resource(handle, name, flags, true) : CUDA_ERROR_INVALID_VALUE;
}

CUresult cu_graphics_unregister(CUgraphicsResource handle) {
    /* A refusal ends the resource too: the real driver crashes on a second try. */
    const CUresult refusal = check_gl_context();
    if (refusal == CUDA_SUCCESS) TRY(context_wait(context_current()));
    TRY(object_destroy_handle(KIND_graphics, handle));
    return refusal;
}

static CUresult check_resources(unsigned count, const CUgraphicsResource *handles, stream *target,
                                bool must_be_mapped) {
    const CUresult refusal = check_gl_context();
    if (refusal != CUDA_SUCCESS) return fake_violation(refusal, "a refused map or unmap spoils the resource");
    if (target->capture)
        return capture_break(target, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED, "a map or an unmap");
    for (unsigned i = 0; i < count; i++) {
        REQUIRE(resource, shared, graphics, handles[i]);
        for (unsigned earlier = 0; earlier < i; earlier++)
            if (handles[earlier] == handles[i]) return CUDA_ERROR_INVALID_HANDLE;
        if ((shared->mapped.handle != NULL) != must_be_mapped)
            return must_be_mapped ? CUDA_ERROR_NOT_MAPPED : CUDA_ERROR_ALREADY_MAPPED;
    }
    return count ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

/* The address or the image may differ from one map to the next. */
static CUresult map(resource *shared, stream *target) {
    const gl_object *registered = &shared->registered;
    gl_object *original = object_of(shared);
    if (original && !ticket_is_reached(original->last_unmap))
        TRY(stream_submit_wait(target, original->last_unmap));
    CUmipmappedArray image = NULL;
    if (registered->levels)
        TRY(image_create_on(registered->pages, 0, &registered->format, registered->levels, true, &image));
    const object *mapped =
        image ? (object *)image
              : (object *)buffer_create_on(registered->pages, 0, registered->pages->size, RANGE_GRAPHICS);
    if (!mapped) return CUDA_ERROR_OUT_OF_MEMORY;
    shared->mapped = reference_to(mapped);
    if (original) original->mappings++;
    return CUDA_SUCCESS;
}

CUresult cu_graphics_map(unsigned count, CUgraphicsResource *handles, CUstream stream_handle) {
    REQUIRE_STREAM(target, stream_handle);
    TRY(check_resources(count, handles, target, false));
    for (unsigned i = 0; i < count; i++) TRY(map((resource *)handles[i], target));
    return CUDA_SUCCESS;
}

CUresult cu_graphics_unmap(unsigned count, CUgraphicsResource *handles, CUstream stream_handle) {
    static const work_kind unmap_work = {run_unmap, CU_GRAPH_NODE_TYPE_EMPTY, NULL};
    REQUIRE_STREAM(target, stream_handle);
    TRY(check_resources(count, handles, target, true));
    for (unsigned i = 0; i < count; i++) {
        resource *shared = (resource *)handles[i];
        TRY(stream_submit(target, &unmap_work, &shared->mapped, sizeof shared->mapped));
        note_unmapped(shared);
        gl_object *original = object_of(shared);
        if (!original) continue;
        original->last_user = target->object.owner;
        original->last_unmap = queue_end(target->queue);
    }
    return CUDA_SUCCESS;
}

CUresult cu_graphics_address(CUdeviceptr *address, size_t *size, CUgraphicsResource handle) {
    REQUIRE(resource, shared, graphics, handle);
    if (!shared->mapped.handle) return CUDA_ERROR_NOT_MAPPED;
    if (shared->registered.levels) return CUDA_ERROR_NOT_MAPPED_AS_POINTER;
    return cu_address_range(address, size, ((const range *)shared->mapped.handle)->base);
}

CUresult cu_graphics_image(CUmipmappedArray *image, CUgraphicsResource handle) {
    REQUIRE(resource, shared, graphics, handle);
    if (!shared->mapped.handle) return CUDA_ERROR_NOT_MAPPED;
    if (!shared->registered.levels) return CUDA_ERROR_NOT_MAPPED_AS_ARRAY;
    *image = (CUmipmappedArray)shared->mapped.handle;
    return CUDA_SUCCESS;
}

CUresult cu_graphics_array(CUarray *array, CUgraphicsResource handle, unsigned layer, unsigned mip_level) {
    CUmipmappedArray image;
    TRY(cu_graphics_image(&image, handle));
    return layer ? CUDA_ERROR_INVALID_VALUE : cu_image_level(array, image, mip_level);
}
