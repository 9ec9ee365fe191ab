/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "image/bit_depth.h"

#include <stdint.h>

#include "base/util.h"
#include "image/plane.h"

enum {
    GRID = 16 /* samples are taken at this many rows and columns */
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

/* Whether all samples fit this depth, and some chroma is near its centre. */
static int looks_like_depth(const FoveaPicture *picture, int depth)
{
    const int eighth = 1 << (depth - 3);

    for (int i = 0; i < PLANES; i++) {
        if (count_at_least(picture, i, 8 * eighth))
            return 0;
        if (i && count_at_least(picture, i, 3 * eighth) - count_at_least(picture, i, 5 * eighth) <
                     GRID * GRID / 8)
            return 0;
    }
    return 1;
}

int fovea_picture_has_fewer_bits(const FoveaPicture *picture)
{
    for (int depth = 8; depth <= MIN(picture->depth - 2, 12) && has_chroma(picture->layout);
         depth += 2)
        if (looks_like_depth(picture, depth))
            return 1;
    return 0;
}
