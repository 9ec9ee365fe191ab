/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The arguments of the kernels that prepare a frame: fill, unpack, scale and signature. */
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
    int scaled_depth; /* the bit depth that scaled samples are rounded to */
};

/* Each workgroup processes one row of luma cells; the last ones process a row of chroma cells. */
STRUCT(SignatureArgs)
{
    GpuAddress luma, cb, cr, sums;
    int width, height, chroma_width, chroma_height;
};

#endif
