/* A graph's record. As in CUDA, one thread at a time launches or changes a graph. */
#ifndef SEAM_WORK_GRAPH_H
#define SEAM_WORK_GRAPH_H

#include "stream/capture.h"
#include "stream/host_call.h"

typedef struct seam_graph {
    seam_object object;
    seam_replays *replays;
    bool has_waits; /* for something outside the context */
    bool allocates;
    /* The plugin's template that it was made of, or 0 if it cannot change. The launches are the latest
       capture's, but their nodes stay those of this template. */
    uint64_t work, shape;
    seam_captured_launch *launches;
    size_t launch_count;
    /* Of its latest launch, which follows all earlier ones. The serial number is 0 before the first. */
    OpaqueCUstream stream;
    uint64_t stream_serial;
} seam_graph;

extern const seam_kind seam_graph_kind;

#endif
