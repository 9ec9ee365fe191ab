/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The GPU version of fovea_check_frame(). */
#ifndef FOVEA_QUALITY_FRAME_CHECK_GPU_H
#define FOVEA_QUALITY_FRAME_CHECK_GPU_H

#include "metrics/metric_gpu.h"
#include "quality/checker.h"

typedef struct FrameCheckResults {
    SignatureSums sums;
    uint64_t error; /* squared error against the reference, over all planes */
} FrameCheckResults;

/* The results must start as zeros. When `picture` is the reference, `reference` is NULL. */
void fovea_gpu_record_frame_check(Gpu *gpu, GpuAddress results, const GpuPicture *picture,
                                  const GpuPicture *reference);

void fovea_gpu_collect_frame_check(FrameCheck *check, const SignatureDsp *dsp,
                                   const FrameCheckResults *results, const FoveaPicture *picture,
                                   const FoveaPicture *reference);

#endif
