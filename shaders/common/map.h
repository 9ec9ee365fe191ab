/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * The values of a FoveaMap. On a device its layers follow each other without padding, as on the
 * host, and start as zeros.
 */
#ifndef FOVEA_SHADERS_COMMON_MAP_H
#define FOVEA_SHADERS_COMMON_MAP_H

#include "shaders/common/kernel_c.h"

ENUM(MAP_MAX_VALUE = 65535);

/* Converts a fraction of the layer's weight to a map value. */
ALWAYS_INLINE uint32_t map_value(float fraction)
{
    const float value = fraction * F32(MAP_MAX_VALUE);
    return U32(CLAMP(value, 0.0F, F32(MAP_MAX_VALUE)));
}

#endif
