/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The arguments of the kernels that prepare a frame: fill, unpack and signature. */
#ifndef FOVEA_SHADERS_COMMON_IMPORT_H
#define FOVEA_SHADERS_COMMON_IMPORT_H

#include "shaders/common/planes.h"

/* Variant 0 writes zeros, and variant 1 copies the source. */
STRUCT(FillArgs)
{
    GpuAddress words, source;
    int count;
};

/* One component of a caller's picture. It is the last of the buffers in a kernel's arguments. */
STRUCT(SourcePlane)
{
    GpuAddress samples;
    int width, height;
    int stride; /* in bytes */
    int step;   /* in samples */
    int depth, shift;
};

STRUCT(UnpackArgs)
{
    GpuAddress plane;
    SourcePlane source;
};

/* Each workgroup processes one row of luma cells; the last ones process a row of chroma cells. */
STRUCT(SignatureArgs)
{
    GpuAddress luma, cb, cr, sums;
    int width, height, chroma_width, chroma_height;
};

#endif
