/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* How a map's values are written out. */
#ifndef FOVEA_DEPTH_COMMON_MAP_SAMPLES_H
#define FOVEA_DEPTH_COMMON_MAP_SAMPLES_H

#include <math.h>
#include <string.h>

#include "base/util.h"

/* Above a word's bits in a sample. */
#define SAMPLE_OVERFLOW (1U << 16)

/* From far to near: dark blue, through green and yellow, to dark red. The bytes are in memory's
 * order. */
static inline uint32_t color_sample(double position)
{
    static const uint8_t knots[][3] = { { 40, 20, 90 },   { 50, 100, 230 }, { 30, 200, 210 },
                                        { 110, 235, 90 }, { 245, 215, 50 }, { 245, 115, 25 },
                                        { 150, 15, 15 } };
    const double along = CLAMP(position, 0, 1) * (COUNT_OF(knots) - 1);
    const int knot = MIN((int)along, COUNT_OF(knots) - 2);
    uint8_t bytes[4] = { 0 };
    uint32_t color = 0;

    for (int c = 0; c < 3; c++)
        bytes[c] = (uint8_t)lround(knots[knot][c] +
                                   (along - knot) * (knots[knot + 1][c] - knots[knot][c]));
    memcpy(&color, bytes, sizeof(color));
    return color;
}

/* A float's bits, or with a scale a word. A known value never becomes the word for an unknown one,
 * unless it does not fit. */
static inline uint32_t value_sample(double value, double scale)
{
    const float single = (float)value;
    uint32_t bits = 0;

    if (scale == 0) {
        memcpy(&bits, &single, sizeof(bits));
        return bits;
    }
    const double integer = round(value * scale);

    if (isnan(value))
        return 0;
    return integer < 0 || integer > UINT16_MAX ? SAMPLE_OVERFLOW : (uint32_t)MAX(integer, 1);
}

static inline int bytes_per_sample(int is_color, double scale)
{
    if (is_color)
        return 3;
    return (int)(scale == 0 ? sizeof(float) : sizeof(uint16_t));
}

/* Returns whether it did not fit. */
ALWAYS_INLINE int store_map_sample(char *out, uint32_t sample, int size)
{
    const uint16_t integer = (uint16_t)sample;

    memcpy(out, size == sizeof(integer) ? (const void *)&integer : &sample, size);
    return size == sizeof(integer) && sample == SAMPLE_OVERFLOW;
}

#endif
