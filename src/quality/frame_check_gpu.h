/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What fovea_check_frame() finds out, on a GPU. */
#ifndef FOVEA_QUALITY_FRAME_CHECK_GPU_H
#define FOVEA_QUALITY_FRAME_CHECK_GPU_H

#include "metrics/metric_gpu.h"
#include "quality/checker.h"

typedef struct FrameCheckResults {
    SignatureSums sums;
    uint64_t error; /* against the reference, over all planes */
} FrameCheckResults;

/* The results start as zeros. The reference's own glance has NULL for `reference`. */
void fovea_gpu_record_frame_check(Gpu *gpu, GpuAddress results, const GpuPicture *picture,
                                  const GpuPicture *reference);

void fovea_gpu_collect_frame_check(FrameCheck *check, const SignatureDsp *dsp,
                                   const FrameCheckResults *results, const FoveaPicture *picture,
                                   const FoveaPicture *reference);

#endif
