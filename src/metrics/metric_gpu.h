/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * A metric's first step on a GPU: it records kernels for a pair of pictures, and later turns their
 * results into the sums that the CPU would have gathered. One plan serves every API.
 */
#ifndef FOVEA_METRICS_METRIC_GPU_H
#define FOVEA_METRICS_METRIC_GPU_H

#include "gpu/gpu.h"
#include "metrics/metric.h"

/* Only the planes that the plan reads are valid. */
typedef struct GpuPicture {
    FoveaPicture tags; /* with the size that it has been scaled to */
    GpuPlane planes[PLANES];
} GpuPicture;

/*
 * A frame's scored renditions are recorded in turn. A metric with a reach gets each frame once,
 * without a distorted picture.
 */
typedef struct GpuPair {
    const GpuPicture *reference, *distorted;
    const GpuPicture *colors[2];               /* of those two, for FOVEA_READS_COLOR */
    const GpuPlane *earlier[METRIC_MAX_REACH]; /* the luma of earlier references, or NULL */
    int rendition;
    int is_first;       /* the frame's first pair, which also does the reference's work */
    GpuAddress results; /* initially zeroed */
    GpuAddress map;     /* see shaders/common/map.h; for a variant with draws_map */
} GpuPair;

typedef struct GpuResults {
    const void *data;
    const FoveaPicture *distorted;
    int rendition, is_first;
    void *worker;  /* the thread's */
    FoveaMap *map; /* a variant with draws_map adds its layers, and the back end fills them */
} GpuResults;

typedef struct GpuMetric {
    const MetricSetup *setup;
    Gpu *gpu;
    void *state; /* the metric's state, initially zeroed */
} GpuMetric;

typedef struct GpuPlan {
    size_t state_size;
    /* Returns the size of a pair's results. Errors are left in the Gpu's status or the arena. */
    size_t (*open)(const GpuMetric *m, Arena *arena);
    void (*record)(const GpuMetric *m, const GpuPair *pair);
    /* One thread collects a frame's pairs, in recording order. `sums` are the frame's. */
    void (*collect)(const GpuMetric *m, const GpuResults *results, void *sums);
    /* Optional. Allocates one thread's state for collect(). Sets arena->failed on failure. */
    void *(*new_worker)(const MetricSetup *setup, Arena *arena);
    int needs_threads; /* collect() takes about as long as the kernels on a fast GPU */
} GpuPlan;

#define DECLARE_GPU_PLAN(name) extern const GpuPlan fovea_gpu_plan_##name;
GPU_METRIC_TABLE(DECLARE_GPU_PLAN)

#endif
