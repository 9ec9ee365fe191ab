/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The resampler's arithmetic for one sample, and the arguments of its kernel. */
#ifndef FOVEA_SHADERS_COMMON_RESAMPLE_H
#define FOVEA_SHADERS_COMMON_RESAMPLE_H

#include "shaders/common/kernel_c.h"

ENUM(RESAMPLE_WEIGHT_BITS = 14);

/* What a sum starts from, so that dropping its low bits rounds to nearest. */
ALWAYS_INLINE int resample_bias(int offset, int depth)
{
    return offset + (1 << (RESAMPLE_WEIGHT_BITS + 15 - depth));
}

ALWAYS_INLINE int resample_pair(uint32_t weights, int first, int second)
{
    return (I32(weights << 16) >> 16) * first + (I32(weights) >> 16) * second;
}

/* Returns a centred sample. */
ALWAYS_INLINE int resample_result(int sum, int depth)
{
    return CLAMP(sum >> RESAMPLE_WEIGHT_BITS, -32768, 32767) & -(1 << (16 - depth));
}

/* Variant 0 is horizontal, and 1 is vertical. The tables are those of a ResampleAxis. */
STRUCT(ResampleArgs)
{
    GpuAddress source, plane, positions, weights;
    int source_width, source_height, width;
    int pairs, stride, offset, depth;
};

#endif
