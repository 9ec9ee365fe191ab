/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* CAMBI's samples. GPU kernels include this too. */
#ifndef FOVEA_SHADERS_QUALITY_CAMBI_MATH_H
#define FOVEA_SHADERS_QUALITY_CAMBI_MATH_H

#include "shaders/common/kernel_c.h"

ENUM(CAMBI_SCALES = 5);

/* A sample is a ten-bit code, which can reach 1024, and a bit that says it lies in a flat area. */
ENUM(CAMBI_LARGEST_CODE = 1024, CAMBI_FLAT = 0x8000);
ENUM(CAMBI_FLAT_RADIUS = 3); /* of the square in which zero gradients are counted */
ENUM(CAMBI_MAX_STEPS = 32);

/* A banding value is at least one half, so it is a multiple of 2^-24. */
ENUM(CAMBI_FRACTION_BITS = 24);

ENUM(CAMBI_CODE_SHIFT = 6); /* from 16 bits */

ALWAYS_INLINE int cambi_code(int value)
{
    return (value + (1 << (CAMBI_CODE_SHIFT - 1))) >> CAMBI_CODE_SHIFT;
}

/*
 * Returns the mode of three values, or the smallest if all differ, with the middle one's flat bit.
 */
ALWAYS_INLINE int cambi_mode3(int before, int middle, int after)
{
    const int a = before & ~CAMBI_FLAT, b = middle & ~CAMBI_FLAT, c = after & ~CAMBI_FLAT;

    return (a == b || a == c ? a : (b == c ? b : MIN(a, MIN(b, c)))) | (middle & CAMBI_FLAT);
}

#endif
