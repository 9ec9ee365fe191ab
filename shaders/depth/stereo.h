/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The stereo matcher's kernels. A view's features are 64 bits for each pixel, with no padding. */
#ifndef FOVEA_SHADERS_DEPTH_STEREO_H
#define FOVEA_SHADERS_DEPTH_STEREO_H

#include "shaders/common/planes.h"
#include "shaders/depth/sgm.h"
#include "shaders/depth/stereo_cells.h"
#include "shaders/depth/stereo_probe.h"

/* A thread takes a cell. */
STRUCT(FeatureArgs)
{
    GpuAddress features, guide;
    GpuAddress planes[3]; /* only the first, unless `is_rgb` */
    StereoShape shape;
    int plane_pitch, x, y; /* of the view within them */
    int is_rgb, is_mirrored;
};

/* A group takes a probe. */
STRUCT(ProbeArgs)
{
    GpuAddress left, right, probes;
    StereoShape shape;
};

/* The variants are for 1, 2 and 4 samples: first with groups for 128 labels, then 256, then 1024.
 */
STRUCT(StereoPathArgs)
{
    GpuAddress totals, guide, ref, other;
    StereoShape shape;
    SgmGrid grid;
    int direction;
};

/* The variants of stereo_clean, in their order. A thread takes a cell, or for the last two a row.
 */
#define CLEAN_CLAIM     0
#define CLEAN_CHECK     1
#define CLEAN_SPECKLES  2
#define CLEAN_FILL      3
#define CLEAN_FIND_ROWS 4

STRUCT(CleanArgs)
{
    GpuAddress choices, others, guide, estimates, cell_levels, source_rows;
    StereoShape shape;
    int has_both_views;
};

/* A thread takes a pixel. The variant is the radius less one. */
STRUCT(BlendArgs)
{
    GpuAddress levels, features, guide, cell_levels, source_rows;
    StereoShape shape;
    int level_pitch;
};

#endif
