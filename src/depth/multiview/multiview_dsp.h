/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The multi-view solver's kernels. They search one block at a time, so that it stays in cache. */
#ifndef FOVEA_DEPTH_MULTIVIEW_MULTIVIEW_DSP_H
#define FOVEA_DEPTH_MULTIVIEW_MULTIVIEW_DSP_H

#include "base/cpu.h"
#include "shaders/depth/multiview_types.h"

enum {
    MV_PADDING = 16, /* entries that kernels may touch past a row */
    MV_BLOCK_WIDTH = 128 - 2 * MV_MAX_RADIUS,
    MV_BLOCK_HEIGHT = 40,
    MV_BLOCK_PITCH = 128 + MV_PADDING,
    MV_BLOCK_ROWS = MV_BLOCK_HEIGHT + 2 * MV_MAX_RADIUS,
};

typedef float MvFloats[MV_BLOCK_ROWS][MV_BLOCK_PITCH];
typedef int32_t MvInts[MV_BLOCK_ROWS][MV_BLOCK_PITCH];

/* One scale of a view. */
typedef struct MvPicture {
    MvGrid grid;
    uint16_t *values;
    uint32_t *colors; /* NULL unless patches are weighted */
} MvPicture;

typedef struct MvBlock {
    /* The caller fills these in, with a margin of `radius` on all sides. */
    _Alignas(FOVEA_ALIGNMENT) float xs[MV_BLOCK_PITCH];
    MvFloats levels, steps;
    MvInts ref, ref_colors;
    float ys[MV_BLOCK_ROWS];
    int width, height, radius, scale;

    _Alignas(FOVEA_ALIGNMENT) MvInts tallies[MV_STEPS]; /* without the margin */

    MvInts other, ref_sums;
    MvFloats margin, ref_variances, samples[8];
} MvBlock;

typedef struct MultiviewDsp {
    /* Precomputes the reference view's data, once the caller has filled in the block. */
    void (*prepare)(MvBlock *block, int is_weighted);

    /* Adds a neighbour's votes for the levels `levels + step * steps` to `tallies[tally]`. */
    void (*vote)(MvBlock *block, const MvWarp *warp, const MvPicture *other, int step, int tally);

    /* Converts a tally to matching costs, in place. */
    void (*cost)(MvBlock *block, int tally);

    /* Gives a row's refined levels, data weights and similarities, in this order. */
    void (*peak)(float (*out)[MV_BLOCK_PITCH], const MvBlock *block, int y);

    /*
     * Applies mv_descend() to a row. `rows` are the row above, the row itself and the row below.
     * `targets` may be NULL.
     */
    void (*descend)(float *out, const float *const *rows, const float *targets,
                    const float *data_weights, int width);
} MultiviewDsp;

DECLARE_DSP(MultiviewDsp, fovea_multiview_dsp);

#endif
