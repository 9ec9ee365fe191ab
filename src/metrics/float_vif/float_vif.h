/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the plan of floating-point VIF (float_vif.c) shares with its rows (float_vif_rows.c). */
#ifndef FOVEA_METRICS_FLOAT_VIF_FLOAT_VIF_H
#define FOVEA_METRICS_FLOAT_VIF_FLOAT_VIF_H

#include "image/floats_resize.h"
#include "metrics/float_vif/float_vif_dsp.h"
#include "metrics/metric.h"
#include "metrics/vif/vif_dsp.h"

/* The scales and their filters, which serve all variants that differ only in their channel. */
typedef struct VifPyramid {
    uint32_t variants; /* a bit for each */
    int width, height; /* of scale 0 */
    Resizer prescaler; /* has no rows if that is the picture's size */
    Convolution filters[VIF_SCALES];
    int first_scale; /* that is measured */
} VifPyramid;

typedef struct FloatVifPlan {
    VifPyramid pyramids[METRIC_MAX_VARIANTS];
    int pyramid_count;
    VifChannel channels[METRIC_MAX_VARIANTS];
} FloatVifPlan;

/* A frame has, for each rendition, one for each variant. */
typedef struct FloatVifSums {
    float info[VIF_SCALES][INFO_KINDS];
} FloatVifSums;

void *fovea_float_vif_new_worker(const MetricSetup *setup, Arena *arena);
void fovea_float_vif_measure(void *worker, const FrameRows *frame, int begin, int end, void *sums);

#endif
