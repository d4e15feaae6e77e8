/** @file
 * All of cuseam's SDK-free API. `cuseam/base.h` states the conventions.
 */
#ifndef CUSEAM_CUSEAM_H
#define CUSEAM_CUSEAM_H

#include <cuseam/base.h>
#include <cuseam/channel.h>
#include <cuseam/compile.h>
#include <cuseam/copy.h>
#include <cuseam/device.h>
#include <cuseam/event.h>
#include <cuseam/external.h>
#include <cuseam/graph.h>
#include <cuseam/handles.h>
#include <cuseam/image.h>
#include <cuseam/instance.h>
#include <cuseam/interop.h>
#include <cuseam/label.h>
#include <cuseam/launch.h>
#include <cuseam/memory.h>
#include <cuseam/module.h>
#include <cuseam/opengl.h>
#include <cuseam/os_handle.h>
#include <cuseam/status.h>
#include <cuseam/stream.h>
#include <cuseam/timeline.h>

#endif
