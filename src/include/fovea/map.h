/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Distortion maps: where in a picture a metric finds damage. These functions only read the map, so
 * several threads can use one map at once. They cannot fail.
 */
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
    uint16_t *values; /* row by row, with no padding */
    float weight;     /* what a value of 65535 adds to the damage */
} FoveaMapLayer;

/* The damage at a point is the weighted sum of the layers: 0 is none, and 1 or more is severe. */
typedef struct FoveaMap {
    int layer_count;
    FoveaMapLayer layers[FOVEA_MAX_MAP_LAYERS];
} FoveaMap;

/*
 * Draws the map as an 8-bit gray image of any size, where 0 is no damage and 255 is severe.
 *
 * @param pixels Your buffer of `height` rows, each of `width` bytes.
 * @param stride Bytes from one row to the next.
 */
FOVEA_API void fovea_map_draw(const FoveaMap *map, uint8_t *pixels, ptrdiff_t stride, int width,
                              int height);

typedef struct FoveaMapBlock {
    int x, y, width, height;
    double damage; /* the mean over the block */
} FoveaMapBlock;

/*
 * Divides a picture into square blocks, and lists them with the worst first. Blocks at the right
 * and bottom edges can be smaller.
 *
 * @param width,height The size of the picture.
 * @param side The side of a block in pixels, at least 1.
 * @param blocks Your array of ceil(width / side) * ceil(height / side) entries. All are filled.
 * @return The number of blocks that have any damage.
 */
FOVEA_API int fovea_map_rank_blocks(const FoveaMap *map, int width, int height, int side,
                                    FoveaMapBlock *blocks);

#ifdef __cplusplus
}
#endif

#endif
