/* What fovea_glance() finds out, on a GPU. */
#ifndef FOVEA_QUALITY_FRAME_CHECK_GPU_H
#define FOVEA_QUALITY_FRAME_CHECK_GPU_H

#include "quality/checker.h"
#include "metrics/metric_gpu.h"

typedef struct GlanceResults {
    SketchSums sums;
    uint64_t error; /* against the reference, over all planes */
} GlanceResults;

/* The results start as zeros. The reference's own glance has NULL for `reference`. */
void fovea_gpu_record_glance(Gpu *gpu, GpuAddress results, const GpuPicture *picture,
                             const GpuPicture *reference);

void fovea_gpu_collect_glance(Glance *glance, const SketchDsp *dsp, const GlanceResults *results,
                              const FoveaPicture *picture, const FoveaPicture *reference);

#endif
