/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The multi-view solver's kernels. The views that a job needs lie in one buffer, `views`. */
#ifndef FOVEA_SHADERS_DEPTH_MULTIVIEW_H
#define FOVEA_SHADERS_DEPTH_MULTIVIEW_H

#include "shaders/depth/multiview_levels.h"
#include "shaders/depth/sgm.h"

/* Its offsets are in units of this many bytes, so that they fit a word. */
ENUM(MV_OFFSET_UNIT = 16);

/* A table has one for the view itself, and then one for each neighbour. */
STRUCT(MvSource)
{
    MvWarp warp;
    uint32_t values, colors;
};

ENUM(MV_SOURCE_WORDS = 17);

/*
 * A group takes a square of pixels, and a group of planes or all the fine steps: those read much
 * the same pixels of a neighbour. The variant is the scale, plus 2 for weighted patches.
 */
ENUM(MV_SQUARE = 16);

STRUCT(MvSearchArgs)
{
    GpuAddress views, sources;
    GpuAddress levels, steps, data_weights, similarities; /* of the fine scale */
    GpuAddress results;                                   /* the volume, or the targets */
    MvArea area;
    int neighbours, groups;
};

/* The variants have groups for 128, 256 and 1024 planes. */
STRUCT(MvPathArgs)
{
    GpuAddress totals, guide, volume;
    SgmGrid grid;
    int direction, stride;
};

/* The variants of multiview_level. A thread takes a pixel of `area`. */
#define MV_MEDIAN  0
#define MV_UPSCALE 1
#define MV_SMOOTH  2
#define MV_DESCEND 3

STRUCT(MvLevelArgs)
{
    GpuAddress from, to, steps, targets, data_weights;
    MvGrid from_grid;
    MvArea area;
    int to_pitch, from_x, from_y; /* the latter two are a tile's place */
    float step;
};

#endif
