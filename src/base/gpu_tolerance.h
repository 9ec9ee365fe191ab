/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* How far a GPU's value of a series may lie from the CPU's. doc/guide/gpu.md has the same. */
#ifndef FOVEA_BASE_GPU_TOLERANCE_H
#define FOVEA_BASE_GPU_TOLERANCE_H

#include <string.h>

#include "base/util.h"

/* All that is not listed is made of integers, and has the same bits. */
static inline double gpu_tolerance(const char *series)
{
    static const struct {
        const char *start;
        double tolerance;
    } floats[] = {
        { "cambi", 1e-5 },  { "ciede2000", 1e-3 },  { "float_", 2e-5 },  { "psnr_hvs", 5e-3 },
        { "speed_", 2e-3 }, { "ssimulacra2", 0.3 }, { "vmaf_v1", 2e-3 },
    };

    for (int i = 0; i < COUNT_OF(floats); i++)
        if (!strncmp(series, floats[i].start, strlen(floats[i].start)))
            return floats[i].tolerance;
    return 0;
}

#endif
