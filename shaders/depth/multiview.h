/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Arguments of the multi-view kernels. All views that a job needs are in one buffer, `views`. */
#ifndef FOVEA_SHADERS_DEPTH_MULTIVIEW_H
#define FOVEA_SHADERS_DEPTH_MULTIVIEW_H

#include "shaders/depth/multiview_levels.h"
#include "shaders/depth/sgm.h"

/* Offsets into `views` are in units of this many bytes, so that they fit in 32 bits. */
ENUM(MV_OFFSET_UNIT = 16);

/* The table of sources has an entry for the reference view, then one for each neighbour. */
STRUCT(MvSource)
{
    MvWarp warp;
    uint32_t values, colors;
};

ENUM(MV_SOURCE_WORDS = 17);

/*
 * A thread group handles a square of pixels, for one group of planes or for all steps of the fine
 * search, since those read mostly the same pixels of a neighbour. The kernel variant is the scale,
 * plus 2 for weighted patches.
 */
ENUM(MV_SQUARE = 16);

STRUCT(MvSearchArgs)
{
    GpuAddress views, sources;
    GpuAddress levels, steps, data_weights, similarities; /* used only at the fine scale */
    GpuAddress results; /* the cost volume, or the refined levels */
    MvArea area;
    int neighbours, groups;
};

/* The variants of multiview_path handle up to 128, 256 and 1024 planes. */
STRUCT(MvPathArgs)
{
    GpuAddress totals, guide, volume;
    SgmGrid grid;
    int direction, stride;
};

/* The variants of multiview_level. Each thread handles one pixel of `area`. */
#define MV_MEDIAN  0
#define MV_UPSCALE 1
#define MV_SMOOTH  2
#define MV_DESCEND 3

STRUCT(MvLevelArgs)
{
    GpuAddress from, to, steps, targets, data_weights;
    MvGrid from_grid;
    MvArea area;
    int to_pitch, from_x, from_y; /* from_x and from_y are the tile's origin */
    float step;
};

#endif
