/* The text that selects a device. */
#ifndef SEAM_LOADER_SELECTOR_H
#define SEAM_LOADER_SELECTOR_H

#include <cuseam/device.h>

typedef struct seam_selector {
    enum { SEAM_SELECT_ANY, SEAM_SELECT_PLUGIN, SEAM_SELECT_UUID } form;
    char plugin[32]; /* lower case; may be "host" */
    uint32_t index;
    cuseam_uuid uuid;
} seam_selector;

/* Fails with CUSEAM_ERROR_INVALID_SELECTOR. */
cuseam_status seam_selector_parse(const char *text, seam_selector *selector);
cuseam_status seam_selector_refuse(const char *text);

/* Whether a plugin may call itself this. */
bool seam_is_plugin_name(const char *name);

/* An all-zero UUID matches nothing, itself included. */
bool seam_uuid_matches(const cuseam_uuid *a, const cuseam_uuid *b);

#endif
