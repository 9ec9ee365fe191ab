/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What PSNR's plan (psnr.c) shares with its GPU version (psnr_gpu.c). */
#ifndef FOVEA_METRICS_PSNR_PSNR_H
#define FOVEA_METRICS_PSNR_PSNR_H

#include "metrics/metric.h"

/* A rendition's squared errors, with samples scaled to 16 bits. */
typedef struct PsnrSums {
    uint64_t error[PLANES];
} PsnrSums;

#endif
