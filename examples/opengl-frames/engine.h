/* Stands in for a renderer: an OpenGL context with no display, and the objects of a frame. */
#ifndef OPENGL_ENGINE_H
#define OPENGL_ENGINE_H

#define GL_GLEXT_PROTOTYPES
#define EGL_NO_X11
#include <EGL/egl.h>
#include <GL/glcorearb.h>
#include <cuseam/cuseam.h>

typedef struct opengl_engine {
    EGLDisplay display;
    EGLContext context;
} opengl_engine;

/* Makes a context current on the first of EGL's devices that cuseam drives too, and describes that device.
   With a null `instance` any of them will do. Failures leave their reason in cuseam_last_error. */
cuseam_status engine_start(opengl_engine *engine, cuseam_instance *instance, cuseam_device_info *info);
void engine_stop(opengl_engine *engine);

/* A texture of four bytes a pixel, and a buffer of the same size. */
typedef struct engine_frame {
    GLuint texture, buffer;
    uint32_t width, height;
} engine_frame;

/* `format` is such as GL_RGBA8. */
cuseam_status engine_frame_create(uint32_t width, uint32_t height, GLenum format, engine_frame *frame);
void engine_frame_destroy(const engine_frame *frame);
/* Queues OpenGL's copy of the texture into the buffer. */
void engine_frame_read(const engine_frame *frame);

#endif
