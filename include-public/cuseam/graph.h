/** @file
 * Stream capture: record work once and replay it at a fraction of the launch cost.
 */
#ifndef CUSEAM_GRAPH_H
#define CUSEAM_GRAPH_H

#include <cuseam/launch.h>

CUSEAM_BEGIN_C_

/** From now on work on `stream`, which is not the default stream, is recorded and not run. Launches,
 * copies, fills, batches, events, host functions and stream-ordered allocations can be captured. */
CUSEAM_API cuseam_status cuseam_capture_begin(cuseam_device *device, OpaqueCUstream stream);

/** Ends the capture, also on failure, and gives its work as a graph. The memory and modules that the work
 * uses must outlive the graph's last launch. */
CUSEAM_API cuseam_status cuseam_capture_end(cuseam_device *device, OpaqueCUstream stream,
                                            OpaqueCUgraphExec *graph);

/** As cuseam_capture_end(), but updates `*graph` in place if the work has the same shape. Otherwise, or if it
 * is null, `*graph` becomes a new graph, and the old one is destroyed without a wait. Replays that are queued
 * keep the old work. After a failure `*graph` is as it was; an unknown one also leaves the capture open. */
CUSEAM_API cuseam_status cuseam_capture_end_update(cuseam_device *device, OpaqueCUstream stream,
                                                   OpaqueCUgraphExec *graph);

/** Changes the shape and the arguments of one kernel, for the replays that are launched from now on. `index`
 * counts the calls of cuseam_launch() in the graph's latest capture from 0, on all of its streams. It is
 * checked as that call is, and the flags and the cluster must be as captured. After a failure the graph is as
 * it was. CUDA has it, and HIP from 6.0; others give `CUSEAM_ERROR_UNSUPPORTED`. */
CUSEAM_API cuseam_status cuseam_graph_set_launch(cuseam_device *device, OpaqueCUgraphExec graph, size_t index,
                                                 const cuseam_launch_config *config,
                                                 const void *const *arguments, const size_t *sizes,
                                                 size_t count);

/** Lets this device launch another library's graph, which stays its owner's and is never changed. Each
 * destroy ends one loan, as does cuseam_capture_end_update() when it replaces the graph. */
CUSEAM_API cuseam_status cuseam_graph_borrow(cuseam_device *device, OpaqueCUgraphExec graph);

/** Queues the graph's work. As in CUDA, one graph is launched or changed by one thread at a time. Not allowed
 * under capture. */
CUSEAM_API cuseam_status cuseam_graph_launch(cuseam_device *device, OpaqueCUgraphExec graph,
                                             OpaqueCUstream stream);

/** Waits for the device's queued work and destroys the graph. */
CUSEAM_API cuseam_status cuseam_graph_destroy(cuseam_device *device, OpaqueCUgraphExec graph);

/** Destroys the graph once `stream` gets here, without waiting. */
CUSEAM_API cuseam_status cuseam_graph_destroy_async(cuseam_device *device, OpaqueCUgraphExec graph,
                                                    OpaqueCUstream stream);

CUSEAM_END_C_
#endif
