/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The kernels that prepare a frame: fill, unpack, scale and sketch. */
#ifndef FOVEA_SHADERS_COMMON_IMPORT_H
#define FOVEA_SHADERS_COMMON_IMPORT_H

#include "shaders/common/planes.h"

/* Variant 0 writes zeros, and variant 1 copies the source. */
STRUCT(FillArgs)
{
    GpuAddress words, source;
    int count;
};

/* For unpack, the two sizes are the same. */
STRUCT(ImportArgs)
{
    GpuAddress source, plane;
    int source_width, source_height;
    int stride; /* in bytes */
    int step;   /* in samples */
    int depth, shift;
    int width, height;
    int scaled_depth; /* what a scaled sample is rounded to */
};

/* A group takes a row of cells, or after those a row of chroma. */
STRUCT(SignatureArgs)
{
    GpuAddress luma, cb, cr, sums;
    int width, height, chroma_width, chroma_height;
};

#endif
