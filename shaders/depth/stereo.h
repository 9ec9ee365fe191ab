/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Arguments of the stereo kernels. A view's features are 64 bits per pixel, with no padding. */
#ifndef FOVEA_SHADERS_DEPTH_STEREO_H
#define FOVEA_SHADERS_DEPTH_STEREO_H

#include "shaders/common/planes.h"
#include "shaders/depth/sgm.h"
#include "shaders/depth/stereo_cells.h"
#include "shaders/depth/stereo_gray.h"

/* The variants of stereo_gray. Each thread handles one pixel of `gray`, whose size is given. */
#define GRAY_READ  0
#define GRAY_REMAP 1
#define GRAY_HALVE 2

STRUCT(GrayArgs)
{
    GpuAddress gray, mesh;
    GpuAddress planes[3]; /* only the first, unless `is_rgb` */
    int width, height, source_pitch;
    int x, y, is_rgb; /* for GRAY_READ; x and y are the view's origin in the planes */
};

/* Each thread handles one cell. */
STRUCT(FeatureArgs)
{
    GpuAddress features, guide, gray;
    StereoShape shape;
    Exposure exposure;
    int is_mirrored;
};

/*
 * The variants of stereo_path compare 1, 2 or 4 pixels per cell: first for up to 128 labels, then
 * 256, then 1024.
 */
STRUCT(StereoPathArgs)
{
    GpuAddress totals, guide, ref, other, priors;
    StereoShape shape;
    PriorShape prior;
    SgmGrid grid;
    int direction;
};

/*
 * The variants of stereo_clean, in the order they run. Each thread handles one cell, or one row in
 * the last two.
 */
#define CLEAN_CLAIM     0
#define CLEAN_CHECK     1
#define CLEAN_SPECKLES  2
#define CLEAN_FILL      3
#define CLEAN_FIND_ROWS 4

STRUCT(CleanArgs)
{
    GpuAddress choices, others, guide, estimates, cell_levels, source_rows, coverage;
    StereoShape shape;
    int has_both_views, has_coverage;
};

/* Each thread handles one pixel. The variant is the radius minus 1. */
STRUCT(BlendArgs)
{
    GpuAddress levels, features, guide, cell_levels, source_rows;
    StereoShape shape;
    int level_pitch;
};

#endif
