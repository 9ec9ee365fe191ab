/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * SSIMULACRA 2's kernels. A scale is three planes of floats, one after the other and with no
 * padding. ssimulacra2_color makes a scale's XYB and the next one's linear light: variant 0 from a
 * picture, and variant 1 from linear light. ssimulacra2 compares two scales of XYB.
 */
#ifndef FOVEA_SHADERS_QUALITY_SSIMULACRA2_H
#define FOVEA_SHADERS_QUALITY_SSIMULACRA2_H

#include "shaders/common/planes.h"
#include "shaders/quality/ssimulacra2_terms.h"

STRUCT(XybArgs)
{
    GpuAddress xyb, next_light;
    GpuAddress planes[3];  /* variant 1 has its light in the first */
    GpuAddress conversion; /* a LightConversion */
    int width, height;
    int log2_chroma_width, log2_chroma_height;
};

/* `sums` has MAP_SUMS FloatSums for each channel. */
STRUCT(SsimulacraArgs)
{
    GpuAddress reference, distorted, sums;
    GpuAddress layer; /* of the damage map */
    int width, height;
    /*
     * If this is -1, three rows of workgroups share a row of tiles, one for each channel. Otherwise
     * it is the only channel, and its errors are added to `layer` with these weights.
     */
    int drawn_channel;
    float map_weights[MAPS];
    float gain; /* scales the fourth powers, which are otherwise too small for a FloatSum */
};

#ifdef IN_KERNEL

#include "shaders/quality/ssimulacra2_math.h"

ALWAYS_INLINE GpuAddress channel_of(GpuAddress scale, int channel, int width, int height)
{
    return scale + U64(channel * 4) * U64(width * height);
}

#endif

#endif
