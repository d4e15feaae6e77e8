/* Surfaces and textures: the views through which kernels reach an image, an array or plain memory. */
#include "sharing/image.h"

#include "device/room.h"
#include "memory/memory.h"
#include "sharing/external.h"
#include "stream/stream.h"

SEAM_DEFINE_RELEASE(release_surface, OpaqueCUsurfObject, surface_destroy)
SEAM_DEFINE_RELEASE(release_texture, OpaqueCUtexObject, texture_destroy)

static const seam_kind surface_kind = {.name = "surface",
                                       .hint = "it goes with its image, loan or unmap",
                                       .is_used_by_work = true,
                                       .release = release_surface};
static const seam_kind texture_kind = {.name = "texture",
                                       .hint = "it goes with its image, loan or unmap",
                                       .is_used_by_work = true,
                                       .release = release_texture};

cuseam_status cuseam_surface_create(cuseam_device *device, OpaqueCUarray array, OpaqueCUsurfObject *surface) {
    SEAM_OUTPUT(surface);
    SEAM_ENTER(device);
    seam_array *parent = seam_object_get(device, &seam_array_kind, SEAM_BITS(array));
    if (!parent) return CUSEAM_ERROR_INVALID_HANDLE;
    if (parent->refuses_surfaces)
        return SEAM_INVALID("a surface needs an image that is registered with CUSEAM_OPENGL_SURFACES");
    seam_object *record = seam_object_new(&surface_kind, sizeof *record);
    if (!record) return CUSEAM_ERROR_OUT_OF_MEMORY;
    cuseam_status status;
    SEAM_CALL_WITH_ROOM(status, device, surface_create, array, surface);
    return seam_external_keep(device, status, record, surface->bytes, &parent->object);
}

cuseam_status cuseam_surface_destroy(cuseam_device *device, OpaqueCUsurfObject surface) {
    return seam_object_destroy(device, &surface_kind, SEAM_BITS(surface), __func__);
}

cuseam_status cuseam_surface_destroy_async(cuseam_device *device, OpaqueCUsurfObject surface,
                                           OpaqueCUstream stream) {
    return seam_object_destroy_async(device, &surface_kind, SEAM_BITS(surface), stream, __func__);
}

static cuseam_status read_options(cuseam_texture_options *ours, const cuseam_texture_options *theirs) {
    CUSEAM_TRY(SEAM_STRUCT_READ(cuseam_texture_options, struct_size, ours, theirs));
    CUSEAM_TRY(seam_check_flags(ours->flags,
                                CUSEAM_TEXTURE_LINEAR | CUSEAM_TEXTURE_NORMALIZED |
                                    CUSEAM_TEXTURE_READ_AS_INTEGER | CUSEAM_TEXTURE_SRGB,
                                "cuseam_texture_options.flags"));
    CUSEAM_TRY(seam_check_flags(ours->reserved, 0, "cuseam_texture_options.reserved"));
    if (ours->address_mode > CUSEAM_ADDRESS_MIRROR)
        return SEAM_INVALID("%" PRIu32 " is not a cuseam_address_mode", ours->address_mode);
    return CUSEAM_OK;
}

/* The driver ignores most of these combinations, and the kernel then reads something else than was asked. */
static cuseam_status fit_options(cuseam_texture_options *options, cuseam_format format,
                                 uint32_t level_count) {
    const uint32_t flags = options->flags;
    if (!(flags & CUSEAM_TEXTURE_NORMALIZED) && options->address_mode >= CUSEAM_ADDRESS_WRAP)
        return SEAM_INVALID("a texture that wraps or mirrors needs CUSEAM_TEXTURE_NORMALIZED");
    if (!(flags & CUSEAM_TEXTURE_NORMALIZED) && level_count > 1)
        return SEAM_INVALID("a texture of several mip levels needs CUSEAM_TEXTURE_NORMALIZED");
    if (flags & CUSEAM_TEXTURE_SRGB && format != CUSEAM_FORMAT_UINT8)
        return SEAM_INVALID("CUSEAM_TEXTURE_SRGB needs unsigned 8-bit channels");
    if (format == CUSEAM_FORMAT_UINT32 || format == CUSEAM_FORMAT_SINT32) {
        if (flags & CUSEAM_TEXTURE_LINEAR)
            return SEAM_INVALID(
                "32-bit integers are read as they are, and cannot be filtered; drop CUSEAM_TEXTURE_LINEAR");
        options->flags |= CUSEAM_TEXTURE_READ_AS_INTEGER;
    }
    if (!(flags & CUSEAM_TEXTURE_READ_AS_INTEGER)) return CUSEAM_OK;
    if (format == CUSEAM_FORMAT_HALF || format == CUSEAM_FORMAT_FLOAT ||
        format == CUSEAM_FORMAT_UNORM_10_10_10_2)
        return SEAM_INVALID("CUSEAM_TEXTURE_READ_AS_INTEGER needs 8-bit, 16-bit or 32-bit integer channels");
    if (flags & (CUSEAM_TEXTURE_LINEAR | CUSEAM_TEXTURE_SRGB))
        return SEAM_INVALID(
            "integers can be neither filtered nor converted; drop CUSEAM_TEXTURE_READ_AS_INTEGER");
    return CUSEAM_OK;
}

cuseam_status cuseam_texture_create(cuseam_device *device, OpaqueCUmipmappedArray image,
                                    const cuseam_texture_options *options, OpaqueCUtexObject *texture) {
    SEAM_OUTPUT(texture);
    SEAM_ENTER(device);
    cuseam_texture_options ours;
    CUSEAM_TRY(read_options(&ours, options));
    seam_image *parent = seam_object_get(device, &seam_image_kind, SEAM_BITS(image));
    if (!parent) return CUSEAM_ERROR_INVALID_HANDLE;
    CUSEAM_TRY(fit_options(&ours, parent->desc.format, parent->desc.level_count));
    seam_object *record = seam_object_new(&texture_kind, sizeof *record);
    if (!record) return CUSEAM_ERROR_OUT_OF_MEMORY;
    cuseam_status status;
    SEAM_CALL_WITH_ROOM(status, device, texture_create, image, &parent->desc, &ours, texture);
    return seam_external_keep(device, status, record, texture->bytes, &parent->object);
}

cuseam_status cuseam_texture_create_from_array(cuseam_device *device, OpaqueCUarray array,
                                               const cuseam_texture_options *options,
                                               OpaqueCUtexObject *texture) {
    SEAM_OUTPUT(texture);
    SEAM_ENTER(device);
    cuseam_texture_options ours;
    CUSEAM_TRY(read_options(&ours, options));
    seam_array *parent = seam_object_get(device, &seam_array_kind, SEAM_BITS(array));
    if (!parent) return CUSEAM_ERROR_INVALID_HANDLE;
    CUSEAM_TRY(seam_device_require(device, CUSEAM_FEATURE_IMAGES));
    CUSEAM_TRY(fit_options(&ours, parent->desc.format, 1));
    seam_object *record = seam_object_new(&texture_kind, sizeof *record);
    if (!record) return CUSEAM_ERROR_OUT_OF_MEMORY;
    cuseam_status status;
    SEAM_CALL_WITH_ROOM(status, device, texture_create_from_array, array, &ours, texture);
    return seam_external_keep(device, status, record, texture->bytes, &parent->object);
}

static cuseam_status check_alignment(cuseam_device *device, uint64_t value, cuseam_attribute key,
                                     const char *what) {
    int64_t alignment = 0;
    CUSEAM_TRY(SEAM_CALL(device, device_attribute, key, &alignment));
    if (alignment <= 0 || value % (uint64_t)alignment == 0) return CUSEAM_OK;
    return SEAM_INVALID("a texture's %s 0x%" PRIx64 " is misaligned; on %s it must be a multiple of %" PRId64
                        " bytes",
                        what, value, device->info.selector, alignment);
}

/* Fills in the default pitch. */
static cuseam_status check_layout(cuseam_device *device, cuseam_texture_memory_desc *memory) {
    const uint64_t row_size =
        (uint64_t)memory->width * seam_pixel_size(memory->format, memory->channel_count);
    uint64_t span = row_size;
    if (memory->width == 0) return SEAM_INVALID("a texture cannot have a `width` of 0");
    if (!memory->height && memory->row_pitch)
        return SEAM_INVALID("a texture with a `row_pitch` needs a `height`");
    if (memory->row_pitch == 0) memory->row_pitch = row_size;
    if (memory->height) {
        if (memory->row_pitch < row_size)
            return SEAM_INVALID("a `row_pitch` of %" PRIu64 " is less than the %" PRIu64 " bytes of a row",
                                memory->row_pitch, row_size);
        if (memory->row_pitch > UINT64_MAX / memory->height)
            return SEAM_INVALID("a `row_pitch` of %" PRIu64 " overflows the address space",
                                memory->row_pitch);
        CUSEAM_TRY(check_alignment(device, memory->row_pitch, CUSEAM_ATTRIBUTE_TEXTURE_PITCH_ALIGNMENT,
                                   "`row_pitch`"));
        span += (memory->height - 1) * memory->row_pitch;
    }
    uint32_t places = 0;
    CUSEAM_TRY(seam_memory_check(device, memory->pixels, span, "texture's memory", &places));
    if (places & CUSEAM_PLACE_PEER)
        return SEAM_FAIL(CUSEAM_ERROR_WRONG_DEVICE,
                         "the texture's memory is another device's; copy it here first");
    return check_alignment(device, SEAM_BITS(memory->pixels), CUSEAM_ATTRIBUTE_TEXTURE_ALIGNMENT, "address");
}

/* Null unless the address is in a mapped OpenGL buffer. */
static seam_object *opengl_buffer_at(cuseam_device *device, OpaqueCUdeviceptr pointer) {
    seam_reader *reader = seam_registry_read(&device->registry);
    seam_memory *memory = (seam_memory *)seam_registry_find_span(&device->registry, SEAM_BITS(pointer));
    seam_object *found = memory && memory->info.kind == CUSEAM_MEMORY_OPENGL ? &memory->span.object : NULL;
    seam_registry_read_end(reader);
    return found;
}

cuseam_status cuseam_texture_create_from_memory(cuseam_device *device,
                                                const cuseam_texture_memory_desc *memory,
                                                const cuseam_texture_options *options,
                                                OpaqueCUtexObject *texture) {
    SEAM_OUTPUT(texture);
    SEAM_ENTER(device);
    SEAM_NOT_NULL(memory);
    cuseam_texture_memory_desc layout;
    cuseam_texture_options ours;
    CUSEAM_TRY(SEAM_STRUCT_READ(cuseam_texture_memory_desc, width, &layout, memory));
    CUSEAM_TRY(seam_check_flags(layout.reserved, 0, "cuseam_texture_memory_desc.reserved"));
    CUSEAM_TRY(read_options(&ours, options));
    CUSEAM_TRY(seam_device_require(device, CUSEAM_FEATURE_IMAGES));
    CUSEAM_TRY(seam_check_format(device, layout.format, layout.channel_count));
    if (!layout.height &&
        (ours.address_mode || ours.flags & (CUSEAM_TEXTURE_LINEAR | CUSEAM_TEXTURE_NORMALIZED)))
        return SEAM_INVALID("a texture of linear memory is fetched by index, with no filter, normalised "
                            "coordinates or address mode; give it a `height`");
    CUSEAM_TRY(fit_options(&ours, layout.format, 1));
    CUSEAM_TRY(check_layout(device, &layout));
    seam_object *record = seam_object_new(&texture_kind, sizeof *record);
    if (!record) return CUSEAM_ERROR_OUT_OF_MEMORY;
    cuseam_status status;
    SEAM_CALL_WITH_ROOM(status, device, texture_create_from_memory, &layout, &ours, texture);
    return seam_external_keep(device, status, record, texture->bytes,
                              opengl_buffer_at(device, layout.pixels));
}

cuseam_status cuseam_texture_destroy(cuseam_device *device, OpaqueCUtexObject texture) {
    return seam_object_destroy(device, &texture_kind, SEAM_BITS(texture), __func__);
}

cuseam_status cuseam_texture_destroy_async(cuseam_device *device, OpaqueCUtexObject texture,
                                           OpaqueCUstream stream) {
    return seam_object_destroy_async(device, &texture_kind, SEAM_BITS(texture), stream, __func__);
}
