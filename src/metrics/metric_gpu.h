/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * A metric's first step on a GPU: it records kernels for a pair of pictures, and later turns their
 * results into the sums that the CPU would have gathered. One plan serves every API.
 */
#ifndef FOVEA_METRICS_METRIC_GPU_H
#define FOVEA_METRICS_METRIC_GPU_H

#include "gpu/gpu.h"
#include "metrics/metric.h"

/* Only the planes that the plan reads are there. */
typedef struct GpuPicture {
    FoveaPicture tags; /* with the size that it has been scaled to */
    GpuPlane planes[PLANES];
} GpuPicture;

/* A frame's scored renditions come in turn. A metric with a reach gets each frame once, with none.
 */
typedef struct GpuPair {
    const GpuPicture *reference, *distorted;
    const GpuPicture *colors[2];               /* of those two, for FOVEA_READS_COLOR */
    const GpuPlane *earlier[METRIC_MAX_REACH]; /* the luma of earlier references, or NULL */
    int rendition;
    int is_first;       /* of the frame, so the reference's own work is due */
    GpuAddress results; /* zeros */
} GpuPair;

typedef struct GpuResults {
    const void *data;
    const FoveaPicture *distorted;
    int rendition, is_first;
    void *worker; /* the thread's */
} GpuResults;

typedef struct GpuMetric {
    const MetricSetup *setup;
    Gpu *gpu;
    void *state; /* the metric's own: zeros at first */
} GpuMetric;

typedef struct GpuPlan {
    size_t state_size;
    /* Returns the size of a pair's results. Failure shows in the Gpu, or in the arena. */
    size_t (*open)(const GpuMetric *m, Arena *arena);
    void (*record)(const GpuMetric *m, const GpuPair *pair);
    /* A thread takes a frame's pairs in the order that they were recorded. `sums` are the frame's.
     */
    void (*collect)(const GpuMetric *m, const GpuResults *results, void *sums);
    /* Optional: what one thread needs to collect. Failure shows in the arena. */
    void *(*new_worker)(const MetricSetup *setup, Arena *arena);
    int needs_threads; /* collecting takes about as long as a fast GPU does */
} GpuPlan;

#define DECLARE_GPU_PLAN(name) extern const GpuPlan fovea_gpu_plan_##name;
METRIC_TABLE(DECLARE_GPU_PLAN)

#endif
