#include "engine.h"

#include <EGL/eglext.h>
#include <stdio.h>

enum { MOST_DEVICES = 32 };

static cuseam_status fail(cuseam_status status, const char *what, unsigned code) {
    char text[128];
    (void)snprintf(text, sizeof text, "%s (error 0x%x)", what, code);
    return cuseam_set_last_error(status, text);
}

static cuseam_status start_on(opengl_engine *engine, EGLDeviceEXT device) {
    static const EGLint wanted[] = {EGL_SURFACE_TYPE, EGL_PBUFFER_BIT, EGL_RENDERABLE_TYPE, EGL_OPENGL_BIT,
                                    EGL_NONE};
    static const EGLint version[] = {EGL_CONTEXT_MAJOR_VERSION, 4, EGL_CONTEXT_MINOR_VERSION, 5, EGL_NONE};
    EGLConfig config;
    EGLint count = 0;
    engine->display = eglGetPlatformDisplay(EGL_PLATFORM_DEVICE_EXT, device, NULL);
    if (engine->display && eglInitialize(engine->display, NULL, NULL) && eglBindAPI(EGL_OPENGL_API) &&
        eglChooseConfig(engine->display, wanted, &config, 1, &count) && count > 0)
        engine->context = eglCreateContext(engine->display, config, EGL_NO_CONTEXT, version);
    if (engine->context && eglMakeCurrent(engine->display, EGL_NO_SURFACE, EGL_NO_SURFACE, engine->context))
        return CUSEAM_OK;
    return fail(CUSEAM_ERROR_NO_DEVICE, "EGL's device gives no OpenGL 4.5 context", (unsigned)eglGetError());
}

cuseam_status engine_start(opengl_engine *engine, cuseam_instance *instance, cuseam_device_info *info) {
    const PFNEGLQUERYDEVICESEXTPROC query =
        (PFNEGLQUERYDEVICESEXTPROC)eglGetProcAddress("eglQueryDevicesEXT");
    EGLDeviceEXT devices[MOST_DEVICES];
    EGLint count = 0;
    *engine = (opengl_engine){0};
    if (!query || !query(MOST_DEVICES, devices, &count) || count == 0)
        return fail(CUSEAM_ERROR_NO_DEVICE, "EGL lists no device; is its vendor's library installed?",
                    (unsigned)eglGetError());
    cuseam_status status = CUSEAM_OK;
    for (EGLint i = 0; i < count; i++) {
        status = start_on(engine, devices[i]);
        if (status == CUSEAM_OK && instance) status = cuseam_opengl_find_device(instance, info);
        if (status == CUSEAM_OK) break;
        /* Only the last reason is returned. */
        if (count > 1) (void)fprintf(stderr, "EGL's device %d is passed over: %s\n", i, cuseam_last_error());
        engine_stop(engine);
    }
    return status;
}

void engine_stop(opengl_engine *engine) {
    if (engine->context) {
        (void)eglMakeCurrent(engine->display, EGL_NO_SURFACE, EGL_NO_SURFACE, EGL_NO_CONTEXT);
        (void)eglDestroyContext(engine->display, engine->context);
    }
    if (engine->display) (void)eglTerminate(engine->display);
    *engine = (opengl_engine){0};
}

cuseam_status engine_frame_create(uint32_t width, uint32_t height, GLenum format, engine_frame *frame) {
    *frame = (engine_frame){.width = width, .height = height};
    glCreateTextures(GL_TEXTURE_2D, 1, &frame->texture);
    glTextureStorage2D(frame->texture, 1, format, (GLsizei)width, (GLsizei)height);
    glTextureParameteri(frame->texture, GL_TEXTURE_MIN_FILTER, GL_NEAREST);
    glCreateBuffers(1, &frame->buffer);
    glNamedBufferData(frame->buffer, (GLsizeiptr)width * height * 4, NULL, GL_DYNAMIC_COPY);
    const GLenum error = glGetError();
    return error ? fail(CUSEAM_ERROR_DRIVER, "OpenGL cannot make the frame", error) : CUSEAM_OK;
}

void engine_frame_destroy(const engine_frame *frame) {
    glDeleteTextures(1, &frame->texture);
    glDeleteBuffers(1, &frame->buffer);
}

void engine_frame_read(const engine_frame *frame) {
    glBindBuffer(GL_PIXEL_PACK_BUFFER, frame->buffer);
    glGetTextureImage(frame->texture, 0, GL_RGBA, GL_UNSIGNED_BYTE,
                      (GLsizei)(frame->width * frame->height * 4), NULL);
    glBindBuffer(GL_PIXEL_PACK_BUFFER, 0);
}
