/* The start and the end that the examples on one GPU share. */
#ifndef EXAMPLE_H
#define EXAMPLE_H

#include <cuseam/cuseam.h>

enum { EXAMPLE_SKIPPED = 77 };

static bool example_lacks_library;

/* Takes the status of a lookup in a library without which the example is skipped. */
static inline cuseam_status example_needs(cuseam_status status) {
    example_lacks_library = status == CUSEAM_ERROR_NOT_FOUND;
    return status;
}

/* Runs `body` on the first CUDA device and gives main's result. The body counts its wrong results, and may
   return at any point: destroying the instance releases all that was made through it. */
static inline int example_run(cuseam_status (*body)(cuseam_instance *, cuseam_device *, int *wrong)) {
    cuseam_instance *instance = NULL;
    cuseam_device *gpu = NULL;
    int wrong = 0;
    cuseam_status status = cuseam_instance_create(NULL, &instance);
    if (status == CUSEAM_OK) status = cuseam_device_open(instance, "cuda", &gpu);
    if (status == CUSEAM_OK) status = body(instance, gpu, &wrong);

    const bool cannot_run = (instance && !gpu) || status == CUSEAM_ERROR_NO_COMPILER || example_lacks_library;
    if (status != CUSEAM_OK)
        (void)fprintf(stderr, "%s: %s\n", cannot_run ? "skipped" : cuseam_status_name(status),
                      cuseam_last_error());
    CUSEAM_ASSERT_OK(cuseam_instance_destroy(instance));
    if (cannot_run) return EXAMPLE_SKIPPED;
    return status == CUSEAM_OK && wrong == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}

#endif
