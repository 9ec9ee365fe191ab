/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* SpEED's own kernel. Its pass over the picture is that of image/downscaler.h. */
#ifndef FOVEA_METRICS_SPEED_CHROMA_SPEED_DSP_H
#define FOVEA_METRICS_SPEED_CHROMA_SPEED_DSP_H

#include <math.h>

#include "base/cpu.h"

enum {
    SPEED_SIDE = 5, /* of a patch, and of a block */
    SPEED_AREA = SPEED_SIDE * SPEED_SIDE,
};

typedef struct SpeedBlock {
    double scale; /* its energy, relative to that of the band's patches */
    double entropy;
} SpeedBlock;

/* Returns the entropy of a block whose components all have this variance. */
static inline double speed_entropy_of(double variance)
{
    return SPEED_AREA * log(2 * M_PI * M_E * variance) / M_LN2;
}

typedef struct SpeedDsp {
    /*
     * Fills in the blocks in raster order, or returns 0 if the patches' covariance is singular.
     * `scratch` holds a row of the band.
     */
    int (*describe)(SpeedBlock *blocks, const double *band, int width, int height, double noise,
                    double *scratch);
} SpeedDsp;

DECLARE_DSP(SpeedDsp, fovea_speed_dsp);

#endif
