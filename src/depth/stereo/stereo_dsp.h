/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * The stereo matcher's kernels. A row of features is STEREO_FEATURE_BYTES rows of bytes, `stride`
 * apart. Kernels may read and write STEREO_SLACK entries past a row's end.
 */
#ifndef FOVEA_DEPTH_STEREO_STEREO_DSP_H
#define FOVEA_DEPTH_STEREO_STEREO_DSP_H

#include "base/cpu.h"
#include "shaders/depth/stereo_math.h"

enum {
    STEREO_PADDING = 128
};

/* Before and after them lies enough memory for any match that a search can name. */
typedef struct Features {
    uint8_t *bytes;
    ptrdiff_t stride;
} Features;

static inline uint8_t *features_at(Features f, int x, int y)
{
    return f.bytes + y * STEREO_FEATURE_BYTES * f.stride + x;
}

static inline uint64_t feature_from(const uint8_t *bytes, ptrdiff_t stride)
{
    uint64_t feature = 0;

    for (int i = 0; i < STEREO_FEATURE_BYTES; i++)
        feature |= (uint64_t)bytes[i * stride] << 8 * i;
    return feature;
}

/* One view against the other. */
typedef struct StereoMatch {
    StereoShape shape;
    Features ref, other;
} StereoMatch;

/* The cells within `radius` of a row of them. Each row can be read that far past both ends. */
typedef struct CellRows {
    const uint16_t *levels[5], *guides[5];
    int radius;
} CellRows;

typedef struct StereoDsp {
    /* `rows` are those of image/rows.h within STEREO_RADIUS. If they are mirrored, `step` is -1. */
    void (*compute_features)(uint8_t *out, ptrdiff_t stride, const int16_t *const *rows, int step,
                             int width);

    /* Of a row of cells, from its two rows of features, whose last entries repeat. */
    void (*guide)(uint16_t *out, const uint8_t *upper, const uint8_t *lower, ptrdiff_t stride,
                  int columns);

    /* An SgmCosts of a StereoMatch. */
    void (*costs)(const void *match, uint8_t *costs, int stride, int row, int begin, int end);

    /* The least cost of `count` places of a patch, times 2^16, plus the first place that has it. */
    uint32_t (*search)(const uint8_t *const *ref, const uint8_t *const *other, ptrdiff_t stride,
                       int samples, int count);

    /* stereo_blend() of the two rows of pixels of a row of cells. */
    void (*blend)(uint16_t *const *out, const uint8_t *const *lumas, const CellRows *cells,
                  int columns);
} StereoDsp;

DECLARE_DSP(StereoDsp, fovea_stereo_dsp);

#endif
