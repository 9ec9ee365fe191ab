/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Finds the worst region in a gray damage map, and colours the map as an overlay. */
#ifndef FOVEA_CLI_REPORT_DAMAGE_H
#define FOVEA_CLI_REPORT_DAMAGE_H

#include <stdint.h>

#include <fovea/picture.h>
#include <libavutil/frame.h>

#include "cli/common/size.h"

enum {
    DAMAGE_LEVELS = 8
};

/* The overlay's colours as ARGB, from no damage to severe damage. */
extern const uint32_t damage_colors[DAMAGE_LEVELS];

/*
 * Finds the region of this size, which must fit in the map, with the most damage in and near its
 * centre. Returns 0 or an AVERROR.
 */
int damage_worst_region(FoveaRect *region, const AVFrame *map, Size size);

/* Returns a new frame with a palette that shows a region of the map, or NULL. */
AVFrame *damage_overlay(const AVFrame *map, FoveaRect region);

#endif
