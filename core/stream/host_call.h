/* Host functions that were captured, and so run at each replay of a graph. */
#ifndef SEAM_STREAM_HOST_CALL_H
#define SEAM_STREAM_HOST_CALL_H

#include "device/device.h"

/* Those of one capture, and then of its graph. These functions accept null. */
typedef struct seam_replays seam_replays;

/* Before a launch of the graph: notes which waits it follows, for its host functions to be told of a loss. */
cuseam_status seam_replay_begin(cuseam_device *device, seam_replays *replays, seam_stream *stream);
/* After a launch that failed. */
void seam_replay_cancel(cuseam_device *device, seam_replays *replays);
/* Once no replay can run. */
void seam_replays_free(cuseam_device *device, seam_replays *replays);

#endif
