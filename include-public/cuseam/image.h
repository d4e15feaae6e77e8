/** @file
 * Images, cuseam's own or in external memory: their arrays, surfaces, textures and copies.
 */
#ifndef CUSEAM_IMAGE_H
#define CUSEAM_IMAGE_H

#include <cuseam/handles.h>
#include <cuseam/status.h>

CUSEAM_BEGIN_C_

/** The type of one channel of a pixel. */
typedef uint32_t cuseam_format;
/** Values of #cuseam_format. There is no default. The 16-bit and 32-bit integers need
 * `CUSEAM_FEATURE_IMAGES`, and the packed format `CUSEAM_FEATURE_PACKED_10_BIT`. */
enum {
    CUSEAM_FORMAT_UINT8 = 1,  /**< Unsigned 8 bits: Vulkan's UNORM, SRGB and UINT. */
    CUSEAM_FORMAT_SINT8 = 2,  /**< Signed 8 bits: SNORM and SINT. */
    CUSEAM_FORMAT_HALF = 3,   /**< 16-bit float. */
    CUSEAM_FORMAT_FLOAT = 4,  /**< 32-bit float. */
    CUSEAM_FORMAT_UINT16 = 5, /**< Unsigned 16 bits: UNORM and UINT, and the planes of P010. */
    CUSEAM_FORMAT_SINT16 = 6, /**< Signed 16 bits: SNORM and SINT. */
    CUSEAM_FORMAT_UINT32 = 7, /**< Unsigned 32 bits. */
    CUSEAM_FORMAT_SINT32 = 8, /**< Signed 32 bits. */
    /** Four channels of 10, 10, 10 and 2 bits in one 32-bit word, the first in its low bits. */
    CUSEAM_FORMAT_UNORM_10_10_10_2 = 9
};

/** Bits of cuseam_image_desc::flags. */
enum {
    CUSEAM_IMAGE_COLOR_ATTACHMENT = 1 /**< The graphics API made it as a render target. */
};

/** An image. One in external memory is described exactly as the graphics API made it, with optimal tiling. */
typedef struct cuseam_image_desc {
    uint32_t struct_size;   /**< `sizeof` this struct. */
    cuseam_format format;   /**< The type of each channel. */
    uint32_t channel_count; /**< 1, 2 or 4. */
    uint32_t width;         /**< Pixels. */
    uint32_t height;        /**< Pixels. */
    uint32_t depth;         /**< Slices of a 3D image. Default: 2D. */
    uint32_t layer_count;   /**< Layers of a layered 2D image. Default: not layered. */
    uint32_t level_count;   /**< Mip levels. Default: 1. */
    uint32_t flags;         /**< `CUSEAM_IMAGE_` bits. */
    uint32_t reserved;      /**< Zero. */
} cuseam_image_desc;

/** Creates an image in device memory, whose contents are undefined. `CUSEAM_IMAGE_COLOR_ATTACHMENT` has no
 * effect on it. Needs `CUSEAM_FEATURE_IMAGES`. */
CUSEAM_API cuseam_status cuseam_image_create(cuseam_device *device, const cuseam_image_desc *desc,
                                             OpaqueCUmipmappedArray *image);

/** What an image's offset must be a multiple of, as it is for NVIDIA's Vulkan driver. */
#define CUSEAM_IMAGE_OFFSET_ALIGNMENT 1024

/** Maps the image that is bound at `offset` of `memory`. With its padding, it must end in the allocation. */
CUSEAM_API cuseam_status cuseam_external_memory_map_image(cuseam_device *device,
                                                          OpaqueCUexternalMemory memory, uint64_t offset,
                                                          const cuseam_image_desc *desc,
                                                          OpaqueCUmipmappedArray *image);

/** Waits for the device's queued work and destroys the image, with its arrays, surfaces and textures. */
CUSEAM_API cuseam_status cuseam_image_destroy(cuseam_device *device, OpaqueCUmipmappedArray image);

/** Destroys the image and all that was made of it once `stream` gets here, without waiting. */
CUSEAM_API cuseam_status cuseam_image_destroy_async(cuseam_device *device, OpaqueCUmipmappedArray image,
                                                    OpaqueCUstream stream);

/** Gives one mip level, which lives as long as the image. */
CUSEAM_API cuseam_status cuseam_image_level(cuseam_device *device, OpaqueCUmipmappedArray image,
                                            uint32_t level, OpaqueCUarray *array);

/** Lets the device use another library's array, which must be of the same context and outlive the loan. Its
 * shape is asked of the driver; a format that is no #cuseam_format gives `CUSEAM_ERROR_UNSUPPORTED`. Loans
 * are counted. Needs `CUSEAM_FEATURE_IMAGES`. */
CUSEAM_API cuseam_status cuseam_array_borrow(cuseam_device *device, OpaqueCUarray array);

/** Ends one loan. The last destroys the surfaces and textures that were made of the array, and if there are
 * any, first waits for the device's queued work. */
CUSEAM_API cuseam_status cuseam_array_forget(cuseam_device *device, OpaqueCUarray array);

/** The same, but destroys those once `stream` gets here, without waiting. */
CUSEAM_API cuseam_status cuseam_array_forget_async(cuseam_device *device, OpaqueCUarray array,
                                                   OpaqueCUstream stream);

/** Gives an array's format and sides, as those of an image with one level. */
CUSEAM_API cuseam_status cuseam_array_get_desc(cuseam_device *device, OpaqueCUarray array,
                                               cuseam_image_desc *desc);

/** Creates a surface, through which kernels read and write one level. */
CUSEAM_API cuseam_status cuseam_surface_create(cuseam_device *device, OpaqueCUarray array,
                                               OpaqueCUsurfObject *surface);

/** Waits for the device's queued work and destroys the surface. */
CUSEAM_API cuseam_status cuseam_surface_destroy(cuseam_device *device, OpaqueCUsurfObject surface);

/** Destroys the surface once `stream` gets here, without waiting. */
CUSEAM_API cuseam_status cuseam_surface_destroy_async(cuseam_device *device, OpaqueCUsurfObject surface,
                                                      OpaqueCUstream stream);

/** What a texture gives outside the image. */
typedef uint32_t cuseam_address_mode;
/** Values of #cuseam_address_mode. */
enum {
    CUSEAM_ADDRESS_CLAMP = 0,  /**< The nearest edge. */
    CUSEAM_ADDRESS_BORDER = 1, /**< Zero. */
    CUSEAM_ADDRESS_WRAP = 2,   /**< The image repeated; needs normalised coordinates. */
    CUSEAM_ADDRESS_MIRROR = 3  /**< The image mirrored; needs normalised coordinates. */
};

/** Bits of cuseam_texture_options::flags. 32-bit integers are always read as they are, and so cannot be
 * filtered; the packed format is always read as floats. */
enum {
    CUSEAM_TEXTURE_LINEAR = 1,          /**< Filter within and between levels. */
    CUSEAM_TEXTURE_NORMALIZED = 2,      /**< Coordinates run from 0 to 1; needed for several levels. */
    CUSEAM_TEXTURE_READ_AS_INTEGER = 4, /**< 8-bit and 16-bit integers are not scaled to floats. */
    CUSEAM_TEXTURE_SRGB = 8             /**< Unsigned 8-bit channels are converted to linear light. */
};

/** Options of cuseam_texture_create(). */
typedef struct cuseam_texture_options {
    uint32_t struct_size;             /**< `sizeof` this struct. */
    uint32_t flags;                   /**< `CUSEAM_TEXTURE_` bits. */
    cuseam_address_mode address_mode; /**< For every axis. Default: clamp. */
    uint32_t reserved;                /**< Zero. */
} cuseam_texture_options;

/** Creates a texture, through which kernels sample the image. */
CUSEAM_API cuseam_status cuseam_texture_create(cuseam_device *device, OpaqueCUmipmappedArray image,
                                               const cuseam_texture_options *options,
                                               OpaqueCUtexObject *texture);

/** The same for one array, with which the texture goes. Needs `CUSEAM_FEATURE_IMAGES`. */
CUSEAM_API cuseam_status cuseam_texture_create_from_array(cuseam_device *device, OpaqueCUarray array,
                                                          const cuseam_texture_options *options,
                                                          OpaqueCUtexObject *texture);

/** Pixels in plain memory. */
typedef struct cuseam_texture_memory_desc {
    uint32_t struct_size;     /**< `sizeof` this struct. */
    cuseam_format format;     /**< The type of each channel. */
    OpaqueCUdeviceptr pixels; /**< The first, at a multiple of `CUSEAM_ATTRIBUTE_TEXTURE_ALIGNMENT`. */
    uint32_t channel_count;   /**< 1, 2 or 4. */
    uint32_t width;           /**< Pixels. */
    uint32_t height;          /**< Rows, for `tex2D`. Default: linear memory, for `tex1Dfetch`. */
    uint32_t reserved;        /**< Zero. */
    /** Bytes from row to row, a multiple of `CUSEAM_ATTRIBUTE_TEXTURE_PITCH_ALIGNMENT`. Default: a row's. */
    uint64_t row_pitch;
} cuseam_texture_memory_desc;

/** Creates a texture over plain memory. Linear memory is fetched by index, so it takes no filter, normalised
 * coordinates or address mode. The texture does not keep the memory alive, and may be destroyed before or
 * after it; one over an OpenGL buffer goes with the unmap. Needs `CUSEAM_FEATURE_IMAGES`. */
CUSEAM_API cuseam_status cuseam_texture_create_from_memory(cuseam_device *device,
                                                           const cuseam_texture_memory_desc *memory,
                                                           const cuseam_texture_options *options,
                                                           OpaqueCUtexObject *texture);

/** Waits for the device's queued work and destroys the texture. */
CUSEAM_API cuseam_status cuseam_texture_destroy(cuseam_device *device, OpaqueCUtexObject texture);

/** Destroys the texture once `stream` gets here, without waiting. */
CUSEAM_API cuseam_status cuseam_texture_destroy_async(cuseam_device *device, OpaqueCUtexObject texture,
                                                      OpaqueCUstream stream);

/** A box of pixels in an array, and how its rows lie in linear memory. Null means the whole array,
 * tightly packed. */
typedef struct cuseam_array_region {
    uint32_t struct_size; /**< `sizeof` this struct. */
    uint32_t offset[3];   /**< The first pixel: x, y, and the slice or layer. */
    uint32_t extent[3];   /**< The box's size. Default: up to the array's edge. */
    uint32_t slice_rows;  /**< Rows from one slice to the next in linear memory. Default: the box's. */
    uint64_t row_pitch;   /**< Bytes from one row to the next in linear memory. Default: the box's. */
} cuseam_array_region;

/** Copies linear memory, which may be pinned, into an array. */
CUSEAM_API cuseam_status cuseam_copy_to_array(cuseam_device *device, OpaqueCUarray dst, OpaqueCUdeviceptr src,
                                              const cuseam_array_region *region, OpaqueCUstream stream);

/** Copies from an array into linear memory, which may be pinned. */
CUSEAM_API cuseam_status cuseam_copy_from_array(cuseam_device *device, OpaqueCUdeviceptr dst,
                                                OpaqueCUarray src, const cuseam_array_region *region,
                                                OpaqueCUstream stream);

CUSEAM_END_C_
#endif
