/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cli/report/damage.h"

#include <stdlib.h>
#include <string.h>

#include "base/util.h"

enum {
    CELL = 8, /* the search's step in pixels */
    WINDOWS = 3
};

/* Brightness rises with the damage, so that the order holds for colour-blind readers too. */
const uint32_t damage_colors[DAMAGE_LEVELS] = { 0x00000000, 0x302c2cc8, 0x486a1fc8, 0x5ca81ca8,
                                                0x6cdc2860, 0x78f55a1e, 0x84ffa010, 0x90fff030 };

/* A summed-area table of the map's cells, with a first row and column of zeros. */
typedef struct Sums {
    int64_t *table;
    int columns, rows;
} Sums;

static int64_t *sum_at(const Sums *sums, int x, int y)
{
    return &sums->table[(size_t)y * (sums->columns + 1) + x];
}

static Sums sum_cells(const AVFrame *map)
{
    Sums sums = { NULL, (map->width + CELL - 1) / CELL, (map->height + CELL - 1) / CELL };

    if (!(sums.table = calloc((size_t)(sums.columns + 1) * (sums.rows + 1), sizeof(int64_t))))
        return sums;
    for (int y = 0; y < map->height; y++)
        for (int x = 0; x < map->width; x++)
            *sum_at(&sums, x / CELL + 1, y / CELL + 1) +=
                map->data[0][(ptrdiff_t)y * map->linesize[0] + x];
    for (int y = 1; y <= sums.rows; y++)
        for (int x = 1; x <= sums.columns; x++)
            *sum_at(&sums, x, y) +=
                *sum_at(&sums, x - 1, y) + *sum_at(&sums, x, y - 1) - *sum_at(&sums, x - 1, y - 1);
    return sums;
}

/* Returns the start of a span around `centre`, moved to lie within `limit`. */
static int span_start(int centre, int length, int limit)
{
    return CLAMP(centre - length / 2, 0, limit - length);
}

/* Adds the means of nested windows, each half as wide as the last, to favour centred damage. */
static double damage_around(const Sums *sums, int x, int y, Size size)
{
    double damage = 0;

    for (int i = 0; i < WINDOWS; i++) {
        const int width = MAX(size.width / CELL >> i, 1), height = MAX(size.height / CELL >> i, 1);
        const int left = span_start(x, width, sums->columns), right = left + width;
        const int top = span_start(y, height, sums->rows), bottom = top + height;

        damage += (double)(*sum_at(sums, right, bottom) - *sum_at(sums, left, bottom) -
                           *sum_at(sums, right, top) + *sum_at(sums, left, top)) /
                  (width * height);
    }
    return damage;
}

int damage_worst_region(FoveaRect *region, const AVFrame *map, Size size)
{
    const Sums sums = sum_cells(map);
    int worst_x = sums.columns / 2, worst_y = sums.rows / 2;
    double worst = 0;

    if (!sums.table)
        return AVERROR(ENOMEM);
    for (int y = 0; y < sums.rows; y++) {
        for (int x = 0; x < sums.columns; x++) {
            const double damage = damage_around(&sums, x, y, size);

            if (damage > worst) {
                worst = damage;
                worst_x = x;
                worst_y = y;
            }
        }
    }
    *region = (FoveaRect){ span_start(worst_x * CELL, size.width, map->width),
                           span_start(worst_y * CELL, size.height, map->height), size.width,
                           size.height };
    free(sums.table);
    return 0;
}

AVFrame *damage_overlay(const AVFrame *map, FoveaRect region)
{
    AVFrame *overlay = av_frame_alloc();

    if (!overlay)
        return NULL;
    overlay->width = region.width;
    overlay->height = region.height;
    overlay->format = AV_PIX_FMT_PAL8;
    if (av_frame_get_buffer(overlay, 0) < 0) {
        av_frame_free(&overlay);
        return NULL;
    }
    memset(overlay->data[1], 0, AVPALETTE_SIZE);
    memcpy(overlay->data[1], damage_colors, sizeof(damage_colors));
    for (int y = 0; y < region.height; y++) {
        const uint8_t *from =
            map->data[0] + (ptrdiff_t)(region.y + y) * map->linesize[0] + region.x;
        uint8_t *to = overlay->data[0] + (ptrdiff_t)y * overlay->linesize[0];

        for (int x = 0; x < region.width; x++)
            to[x] = from[x] * DAMAGE_LEVELS / 256;
    }
    return overlay;
}
