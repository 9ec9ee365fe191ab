/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "image/map.h"

#include <stdlib.h>
#include <string.h>

size_t fovea_map_capacity(int width, int height)
{
    size_t count = 0;

    for (int i = 0; i < FOVEA_MAX_MAP_LAYERS; i++)
        count += (size_t)ceil_shift(width, i) * ceil_shift(height, i);
    return count;
}

void fovea_map_init(FoveaMap *map, Arena *arena, int width, int height)
{
    map->layers[0].values =
        fovea_arena_reserve(arena, fovea_map_capacity(width, height), sizeof(uint16_t));
}

FoveaMapLayer *fovea_map_add_layer(FoveaMap *map, int width, int height, float weight)
{
    FoveaMapLayer *layer = &map->layers[map->layer_count];
    uint16_t *values = map->layer_count++ ? map_row(layer - 1, layer[-1].height) : layer->values;

    *layer = (FoveaMapLayer){ width, height, values, weight };
    memset(values, 0, sizeof(*values) * width * height);
    return layer;
}

/* Returns which of `to` samples lies under the centre of sample i of `from`. */
static int nearest(int i, int from, int to)
{
    return (int)((2 * (int64_t)i + 1) * to / (2 * (int64_t)from));
}

enum {
    STRIP = 256 /* columns that are drawn together */
};

/* One row of a layer, resampled across a strip. It is reused while the layer's row is the same. */
typedef struct LayerStrip {
    int columns[STRIP];
    int row;
    float shades[STRIP];
} LayerStrip;

static void resample_row(LayerStrip *strip, const FoveaMapLayer *layer, int row, int count)
{
    const uint16_t *values = map_row(layer, row);
    const float gain = layer->weight * UINT8_MAX / UINT16_MAX;

    for (int x = 0; strip->row != row && x < count; x++)
        strip->shades[x] = gain * (float)values[strip->columns[x]];
    strip->row = row;
}

void fovea_map_draw(const FoveaMap *map, uint8_t *pixels, ptrdiff_t stride, int width, int height)
{
    LayerStrip strips[FOVEA_MAX_MAP_LAYERS] = { { .row = 0 } };

    for (int left = 0; left < width; left += STRIP) {
        const int count = MIN(width - left, STRIP);

        for (int i = 0; i < map->layer_count; i++) {
            strips[i].row = -1;
            for (int x = 0; x < count; x++)
                strips[i].columns[x] = nearest(left + x, width, map->layers[i].width);
        }
        for (int y = 0; y < height; y++) {
            uint8_t *out = pixels + y * stride + left;
            float sums[STRIP] = { 0 };

            for (int i = 0; i < map->layer_count; i++) {
                resample_row(&strips[i], &map->layers[i], nearest(y, height, map->layers[i].height),
                             count);
                for (int x = 0; x < count; x++)
                    sums[x] += strips[i].shades[x];
            }
            for (int x = 0; x < count; x++)
                out[x] = (uint8_t)MIN((int)sums[x], UINT8_MAX);
        }
    }
}

static double mean_under(const FoveaMapLayer *layer, const FoveaMapBlock *block, int width,
                         int height)
{
    const int left = nearest(block->x, width, layer->width);
    const int right = nearest(block->x + block->width - 1, width, layer->width) + 1;
    const int top = nearest(block->y, height, layer->height);
    const int bottom = nearest(block->y + block->height - 1, height, layer->height) + 1;
    uint64_t sum = 0;

    for (int y = top; y < bottom; y++)
        for (int x = left; x < right; x++)
            sum += map_row(layer, y)[x];
    return (double)sum / UINT16_MAX / (right - left) / (bottom - top);
}

/* Ties are broken by position, so that the order does not depend on the C library's qsort(). */
static int worst_first(const void *first, const void *second)
{
    const FoveaMapBlock *a = first, *b = second;

    if (a->damage != b->damage)
        return a->damage > b->damage ? -1 : 1;
    return a->y != b->y ? a->y - b->y : a->x - b->x;
}

int fovea_map_rank_blocks(const FoveaMap *map, int width, int height, int side,
                          FoveaMapBlock *blocks)
{
    FoveaMapBlock *block = blocks;
    int damaged = 0;

    for (int y = 0; y < height; y += side) {
        for (int x = 0; x < width; x += side, block++) {
            *block = (FoveaMapBlock){ x, y, MIN(side, width - x), MIN(side, height - y), 0 };
            for (const FoveaMapLayer *l = map->layers; l < map->layers + map->layer_count; l++)
                block->damage += l->weight * mean_under(l, block, width, height);
            damaged += block->damage > 0;
        }
    }
    qsort(blocks, block - blocks, sizeof(*blocks), worst_first);
    return damaged;
}
