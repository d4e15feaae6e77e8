/* Pitched copies, images, textures over memory, and the pretend OpenGL. */
#include "fixture.h"

#include <string.h>

TestSuite(frames, .init = open_driver, .fini = close_driver, .timeout = TEST_TIMEOUT);

enum { GL_TEXTURE_2D = 0x0de1, GL_RGBA8 = 0x8058, GL_RGB10_A2 = 0x8059, GL_R32F = 0x822e };

Test(frames, a_pitched_copy_leaves_the_padding_alone) {
    CUdeviceptr memory;
    char rows[8];
    CU(cu.alloc(&memory, 7));
    CU(cu.fill_8(memory, '.', 7, idle));
    CUDA_MEMCPY2D job = {.srcMemoryType = CU_MEMORYTYPE_HOST,
                         .srcHost = "ab-cd",
                         .srcPitch = 3,
                         .dstMemoryType = CU_MEMORYTYPE_DEVICE,
                         .dstDevice = memory,
                         .dstPitch = 5,
                         .WidthInBytes = 2,
                         .Height = 2};
    CU(cu.copy_2d(&job, idle));
    CU(cu.download(rows, memory, 7, idle));
    cr_assert(memcmp(rows, "ab...cd", 7) == 0);
    job.dstPitch = 1;
    GIVES(INVALID_VALUE, cu.copy_2d(&job, idle));
    job.dstPitch = 6;
    GIVES(INVALID_VALUE, cu.copy_2d(&job, idle));
    expect_violation("not in an allocation");
}

Test(frames, an_image_takes_memory_and_describes_its_levels) {
    CUDA_ARRAY3D_DESCRIPTOR format = {4, 2, 0, (CUarray_format)FORMAT_101010_2, 4, 0}, found;
    CUmipmappedArray image;
    CUarray level;
    const size_t before = free_memory();
    CU(cu.image_create(&image, &format, 99));
    cr_assert_eq(before - free_memory(), (8 + 2 + 1) * sizeof(uint32_t));
    CU(cu.image_level(&level, image, 1));
    CU(cu.array_format(&found, level));
    cr_assert(found.Width == 2 && found.Height == 1 && found.Depth == 0 && found.Format == format.Format);
    CU(cu.image_destroy(image));
    CU(cu.array_create(&level, &format));
    CU(cu.array_destroy(level));
    cr_assert_eq(free_memory(), before);
    format.NumChannels = 2;
    GIVES(INVALID_VALUE, cu.image_create(&image, &format, 1));
}

static CUresult view_rows(CUdeviceptr address, size_t pitch, CUtexObject *texture) {
    const CUDA_RESOURCE_DESC resource = {.resType = CU_RESOURCE_TYPE_PITCH2D,
                                         .res.pitch2D = {address, CU_AD_FORMAT_FLOAT, 1, 2, 2, pitch}};
    return cu.texture_create(texture, &resource, &(CUDA_TEXTURE_DESC){0}, NULL);
}

Test(frames, a_texture_over_memory_must_be_aligned) {
    CUdeviceptr memory;
    CUtexObject texture;
    CU(cu.alloc(&memory, 1024));
    GIVES(INVALID_VALUE, view_rows(memory + 32, 32, &texture));
    GIVES(INVALID_VALUE, view_rows(memory, 40, &texture));
    CUDA_RESOURCE_DESC linear = {.resType = CU_RESOURCE_TYPE_LINEAR,
                                 .res.linear = {memory, CU_AD_FORMAT_SIGNED_INT16, 2, 1024}};
    CU(cu.texture_create(&texture, &linear, &(CUDA_TEXTURE_DESC){0}, NULL));
    linear.res.linear.sizeInBytes += 4;
    GIVES(INVALID_VALUE, cu.texture_create(&texture, &linear, &(CUDA_TEXTURE_DESC){0}, NULL));
    expect_violation("not in an allocation");
}

static CUgraphicsResource resource;

Test(frames, a_kernel_draws_from_pitched_memory_into_an_opengl_texture) {
    const uint32_t rows[10] = {1, 2, [8] = 3, 4}, mirrored[] = {2, 1, 4, 3};
    CUdeviceptr memory;
    CUtexObject texture;
    CUsurfObject surface;
    CUmodule module;
    CUfunction mirror;
    CUDA_RESOURCE_DESC drawn = {.resType = CU_RESOURCE_TYPE_ARRAY};
    void *arguments[] = {&surface, &texture};
    CU(cu.module_load_plain(
        &module, ".version 7.0 .target sm_70 .entry mirror_texture(.param .u64 a, .param .u64 b) {}"));
    CU(cu.module_function(&mirror, module, "mirror_texture"));
    CU(cu.function_load(mirror));
    CU(cu.alloc(&memory, sizeof rows));
    CU(cu.upload(memory, rows, sizeof rows, idle));
    CU(view_rows(memory, 32, &texture));

    fake->gl_make_current(0);
    const unsigned name = fake->gl_create_texture(GL_R32F, 2, 2, 1);
    CU(cu.gl_register_image(&resource, name, GL_TEXTURE_2D, CU_GRAPHICS_REGISTER_FLAGS_SURFACE_LDST));
    block();
    CU(cu.graphics_map(1, &resource, busy));
    GIVES(NOT_MAPPED_AS_POINTER, cu.graphics_address(&memory, NULL, resource));
    CU(cu.graphics_array(&drawn.res.array.hArray, resource, 0, 0));
    CU(cu.surface_create(&surface, &drawn));
    CU(cu.launch(mirror, 1, 1, 1, 2, 2, 1, 0, busy, arguments, NULL));
    CU(cu.graphics_unmap(1, &resource, busy));
    cr_assert_eq(fake->thread_waits(), 0);
    unblock();
    cr_assert(memcmp(fake->gl_bytes(name), mirrored, sizeof mirrored) == 0);
    cr_assert_eq(fake->live("image"), 0);
}

static CUgraphicsResource refused;

/* A refusal ends a resource too, so it needs one of its own. */
static void unregister(void) {
    GIVES(INVALID_GRAPHICS_CONTEXT, cu.graphics_unregister(refused));
    fake->gl_make_current(0);
    CU(cu.graphics_unregister(resource));
}

Test(frames, an_opengl_buffer_is_memory_only_while_it_is_mapped) {
    CUdeviceptr address;
    size_t size;
    other_thread other;
    fake->gl_make_current(0);
    const unsigned name = fake->gl_create_buffer(12);
    *(uint32_t *)fake->gl_bytes(name) = 7;
    CU(cu.gl_register_buffer(&resource, name, 0));
    GIVES(NOT_MAPPED, cu.graphics_address(&address, &size, resource));
    CU(cu.graphics_map(1, &resource, idle));
    GIVES(ALREADY_MAPPED, cu.graphics_map(1, &resource, idle));
    CU(cu.graphics_address(&address, &size, resource));
    cr_assert(size == 12 && read_word(address) == 7);
    fake->gl_bytes(name);
    expect_violation("while it is mapped");
    CU(cu.graphics_unmap(1, &resource, idle));
    GIVES(INVALID_VALUE, cu.fill_8(address, 0, 1, idle));
    expect_violation("not in an allocation");

    CU(cu.gl_register_buffer(&refused, fake->gl_create_buffer(12), 0));
    fake->gl_delete(name);
    block();
    start(&other, unregister);
    await_waiter("cuGraphicsUnregisterResource");
    unblock();
    finish(&other);
    cr_assert_eq(fake->live("graphics"), 0);
}

Test(frames, opengl_needs_a_context_on_a_gpu_and_a_known_format) {
    unsigned count;
    CUdevice found;
    GIVES(INVALID_GRAPHICS_CONTEXT, cu.gl_devices(&count, &found, 1, 1));
    fake->gl_make_current(FAKE_GL_OTHER_VENDOR);
    GIVES(NO_DEVICE, cu.gl_devices(&count, &found, 1, 1));
    fake->gl_make_current(1);
    CU(cu.gl_devices(&count, &found, 1, 1));
    cr_assert(count == 1 && found == 1);
    GIVES(INVALID_VALUE,
          cu.gl_register_image(&resource, fake->gl_create_texture(GL_RGB10_A2, 2, 2, 1), GL_TEXTURE_2D, 0));
    GIVES(INVALID_HANDLE, cu.gl_register_buffer(&resource, fake->gl_create_texture(GL_RGBA8, 2, 2, 1), 0));
}
