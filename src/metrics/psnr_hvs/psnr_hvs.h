/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Shared by psnr_hvs.c and psnr_hvs_gpu.c. The plan is an HvsWeights for each plane. */
#ifndef FOVEA_METRICS_PSNR_HVS_PSNR_HVS_H
#define FOVEA_METRICS_PSNR_HVS_PSNR_HVS_H

#include "metrics/metric.h"

/* A rendition's weighted squared errors. */
typedef struct HvsSums {
    double error[PLANES];
} HvsSums;

#endif
