/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Helpers for metrics that fill in a FoveaMap. */
#ifndef FOVEA_IMAGE_MAP_H
#define FOVEA_IMAGE_MAP_H

#include <fovea/map.h>

#include "base/arena.h"

/*
 * Allocates layers for a picture of this size and each halved size. Sets arena->failed on failure.
 */
void fovea_map_init(FoveaMap *map, Arena *arena, int width, int height);

/* Appends a zeroed layer. */
FoveaMapLayer *fovea_map_add_layer(FoveaMap *map, int width, int height, float weight);

static inline uint16_t *map_row(const FoveaMapLayer *layer, int y)
{
    return layer->values + (ptrdiff_t)y * layer->width;
}

/* Converts a fraction of the layer's weight to a map value. */
static inline uint16_t map_value(float fraction)
{
    const float value = fraction * UINT16_MAX;
    return (uint16_t)CLAMP(value, 0, UINT16_MAX);
}

#endif
