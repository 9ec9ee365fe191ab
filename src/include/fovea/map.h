/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Where in a picture a metric finds the damage. */
#ifndef FOVEA_MAP_H
#define FOVEA_MAP_H

#include <stddef.h>
#include <stdint.h>

#include <fovea/common.h>

#ifdef __cplusplus
extern "C" {
#endif

#define FOVEA_MAX_MAP_LAYERS 6

/* One of the metric's scales. It covers the whole picture, whatever its own size. */
typedef struct FoveaMapLayer {
    int width, height;
    uint16_t *values; /* row after row, with no padding */
    float weight;     /* what a value of 65535 adds to the damage */
} FoveaMapLayer;

/* The damage at a place is the sum over the layers: 0 for none, and 1 or more for severe. */
typedef struct FoveaMap {
    int layer_count;
    FoveaMapLayer layers[FOVEA_MAX_MAP_LAYERS];
} FoveaMap;

/* Draws the damage at any size, from 0 to 255. */
FOVEA_API void fovea_map_draw(const FoveaMap *map, uint8_t *pixels, ptrdiff_t stride, int width,
                              int height);

typedef struct FoveaMapBlock {
    int x, y, width, height;
    double damage; /* its mean */
} FoveaMapBlock;

/*
 * Cuts a picture of this size into squares, smaller at the right and the bottom, and lists them
 * with the worst first. `blocks` must have room for all. Returns how many have any damage.
 */
FOVEA_API int fovea_map_rank_blocks(const FoveaMap *map, int width, int height, int side,
                                    FoveaMapBlock *blocks);

#ifdef __cplusplus
}
#endif

#endif
