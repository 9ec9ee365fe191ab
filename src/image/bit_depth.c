/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "image/bit_depth.h"

#include <stdint.h>

#include "image/plane.h"

enum {
    GRID = 16,       /* samples are taken at this many rows and columns */
    MIN_CHROMA = 96, /* below the centre of 8 bits, and above the noise in coded zeros */
};

static int count_at_least(const FoveaPicture *picture, int index, int level)
{
    const Plane plane = picture_plane(picture, index);
    int count = 0;

    for (int i = 0; i < GRID; i++) {
        const uint16_t *row =
            (const uint16_t *)(plane.data + i * plane.height / GRID * plane.stride);

        for (int j = 0; j < GRID; j++)
            count += row[(ptrdiff_t)(j * plane.width / GRID) * plane.step] >> plane.shift >= level;
    }
    return count;
}

int fovea_picture_has_more_bits(const FoveaPicture *picture)
{
    return picture->depth > 8 && count_at_least(picture, 0, 1 << picture->depth) > GRID * GRID / 8;
}

int fovea_picture_has_fewer_bits(const FoveaPicture *picture)
{
    if (picture->depth < 10 || !has_chroma(picture->layout))
        return 0;
    for (int i = 0; i < PLANES; i++)
        if (count_at_least(picture, i, 1 << (picture->depth - 2)))
            return 0;
    return count_at_least(picture, 1, MIN_CHROMA) > GRID * GRID / 2;
}
