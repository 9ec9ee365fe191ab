/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What PSNR-HVS's plan (psnr_hvs.c), the HvsWeights of each plane, shares with psnr_hvs_gpu.c. */
#ifndef FOVEA_METRICS_PSNR_HVS_PSNR_HVS_H
#define FOVEA_METRICS_PSNR_HVS_PSNR_HVS_H

#include "metrics/metric.h"

/* A rendition's weighted squared errors. */
typedef struct HvsSums {
    double error[PLANES];
} HvsSums;

#endif
