/* What images, arrays, their views and OpenGL's objects share. */
#ifndef SEAM_SHARING_IMAGE_H
#define SEAM_SHARING_IMAGE_H

#include "device/object.h"

typedef struct seam_image {
    seam_object object;
    cuseam_image_desc desc;
} seam_image;

/* An image's level, a mapped level of OpenGL's, or another library's array. */
typedef struct seam_array {
    seam_object object;
    cuseam_image_desc desc;
    bool is_read_only, refuses_surfaces; /* as it was registered with OpenGL */
} seam_array;

extern const seam_kind seam_image_kind, seam_array_kind;

/* Fails unless the device takes such pixels. */
cuseam_status seam_check_format(const cuseam_device *device, cuseam_format format, uint32_t channel_count);
uint32_t seam_pixel_size(cuseam_format format, uint32_t channel_count);

/* Slices or layers, and 1 for a plain image. */
static inline uint32_t seam_slice_count(const cuseam_image_desc *desc) {
    return desc->depth || desc->layer_count ? desc->depth | desc->layer_count : 1;
}

/* Asks the driver for the shape of an array that cuseam did not make. */
cuseam_status seam_array_describe(cuseam_device *device, OpaqueCUarray array, cuseam_image_desc *desc);
/* Adds a copy of `record`, unless the array is known. One without a parent is borrowed. */
cuseam_status seam_array_add(cuseam_device *device, OpaqueCUarray array, const seam_array *record,
                             seam_object *parent);

#endif
