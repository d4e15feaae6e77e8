/* A wait for a context ruins every capture in it, and all devices that are opened on one GPU share its
   primary context, whichever instance they belong to. The core keeps their waits and captures apart, but that
   of release 1.0 does so only within one device, and leaves the rest to this gate. */
#ifndef PLUGIN_DEVICE_CAPTURE_GATE_H
#define PLUGIN_DEVICE_CAPTURE_GATE_H

#include "device/backend.h"

/* Returns once the waits that have begun are over. */
void gate_capture_begin(const gpu *device);
void gate_capture_end(const gpu *device);

/* Gives CUSEAM_ERROR_INVALID_STATE during a capture, and then needs no end. */
cuseam_status gate_wait_begin(const gpu *device);
void gate_wait_end(const gpu *device);

#endif
