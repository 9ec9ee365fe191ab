/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Converts the values of a depth or disparity map to output samples. */
#ifndef FOVEA_DEPTH_COMMON_MAP_SAMPLES_H
#define FOVEA_DEPTH_COMMON_MAP_SAMPLES_H

#include <math.h>
#include <string.h>

#include "base/util.h"

/* Marks a value that is out of range for a 16-bit sample. */
#define SAMPLE_OVERFLOW (1U << 16)

/*
 * Maps 0 (far) to 1 (near) onto dark blue, green, yellow and dark red. The result holds R, G and B
 * in memory order.
 */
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

/*
 * With a scale of 0, returns the bits of a float. Otherwise returns value * scale as a 16-bit
 * integer, or SAMPLE_OVERFLOW. Since 0 means unknown, a known value that rounds to 0 becomes 1.
 */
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

/* Returns 1 if the sample overflowed, in which case 0 is stored. */
ALWAYS_INLINE int store_map_sample(char *out, uint32_t sample, int size)
{
    const uint16_t integer = (uint16_t)sample;

    memcpy(out, size == sizeof(integer) ? (const void *)&integer : &sample, size);
    return size == sizeof(integer) && sample == SAMPLE_OVERFLOW;
}

#endif
