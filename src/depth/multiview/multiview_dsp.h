/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The multi-view solver's kernels. The search takes a block at a time, which stays in the cache. */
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
    /* The caller fills these in, with a margin of `radius` all round. */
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
    /* Once the caller has filled a block in. */
    void (*prepare)(MvBlock *block, int is_weighted);

    /* Adds a neighbour's votes on the levels that are `step` steps on, to one of the tallies. */
    void (*vote)(MvBlock *block, const MvWarp *warp, const MvPicture *other, int step, int tally);

    /* Turns a tally into costs. */
    void (*cost)(MvBlock *block, int tally);

    /* Gives a row's refined levels, their trust and their similarity, in this order. */
    void (*peak)(float (*out)[MV_BLOCK_PITCH], const MvBlock *block, int y);

    /* mv_descend() of a row. `rows` are the one above, its own, and the one below; `targets` may be
     * NULL. */
    void (*descend)(float *out, const float *const *rows, const float *targets,
                    const float *data_weights, int width);
} MultiviewDsp;

DECLARE_DSP(MultiviewDsp, fovea_multiview_dsp);

#endif
