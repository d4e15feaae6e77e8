/** @file
 * Stream capture: record work once and replay it at a fraction of the launch cost.
 */
#ifndef CUSEAM_GRAPH_H
#define CUSEAM_GRAPH_H

#include <cuseam/handles.h>
#include <cuseam/status.h>

CUSEAM_BEGIN_C_

/** From now on work on `stream`, which is not the default stream, is recorded and not run. Launches,
 * copies, fills, batches, events and host functions can be captured. */
CUSEAM_API cuseam_status cuseam_capture_begin(cuseam_device *device, OpaqueCUstream stream);

/** Ends the capture, also on failure, and gives its work as a graph. The memory and modules that the work
 * uses must outlive the graph's last launch. */
CUSEAM_API cuseam_status cuseam_capture_end(cuseam_device *device, OpaqueCUstream stream,
                                            OpaqueCUgraphExec *graph);

/** Queues the graph's work. As in CUDA, one graph is launched by one thread at a time. Not allowed under
 * capture. */
CUSEAM_API cuseam_status cuseam_graph_launch(cuseam_device *device, OpaqueCUgraphExec graph,
                                             OpaqueCUstream stream);

/** Waits for the device's queued work and destroys the graph. */
CUSEAM_API cuseam_status cuseam_graph_destroy(cuseam_device *device, OpaqueCUgraphExec graph);

/** Destroys the graph once `stream` gets here, without waiting. */
CUSEAM_API cuseam_status cuseam_graph_destroy_async(cuseam_device *device, OpaqueCUgraphExec graph,
                                                    OpaqueCUstream stream);

CUSEAM_END_C_
#endif
