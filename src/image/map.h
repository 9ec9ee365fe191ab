/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Helpers for metrics that fill in a FoveaMap. */
#ifndef FOVEA_IMAGE_MAP_H
#define FOVEA_IMAGE_MAP_H

#include <fovea/map.h>

#include "base/arena.h"
#include "shaders/common/map.h"

/* The number of values in layers for a picture of this size and each halved size. */
size_t fovea_map_capacity(int width, int height);

/* Allocates that many. Sets arena->failed on failure. */
void fovea_map_init(FoveaMap *map, Arena *arena, int width, int height);

/* Appends a zeroed layer. */
FoveaMapLayer *fovea_map_add_layer(FoveaMap *map, int width, int height, float weight);

static inline uint16_t *map_row(const FoveaMapLayer *layer, int y)
{
    return layer->values + (ptrdiff_t)y * layer->width;
}

#endif
