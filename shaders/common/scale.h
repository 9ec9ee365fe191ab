/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The arguments of the scaler's two passes. Their arithmetic is that of image/scaler_dsp.c. */
#ifndef FOVEA_SHADERS_COMMON_SCALE_H
#define FOVEA_SHADERS_COMMON_SCALE_H

#include "shaders/common/import.h"

#define SCALE_HORIZONTAL 0
#define SCALE_VERTICAL   1

ENUM(SCALE_HORIZONTAL_BITS = 14, SCALE_VERTICAL_BITS = 12); /* of the weights */
ENUM(SCALE_ROWS = 8);                                       /* for each thread */

STRUCT(ScaleArgs)
{
    /* A row of each output's first input, and then a row for each pair of weights. */
    GpuAddress table;
    GpuAddress rows; /* between the passes: centred 32-bit values, with the pitch of `plane` */
    GpuAddress plane;
    SourcePlane source;
    int pairs;
    int width, height;
    int row_bits; /* the precision of `rows` */
    int depth;    /* the bit depth that the result is rounded to */
};

#endif
