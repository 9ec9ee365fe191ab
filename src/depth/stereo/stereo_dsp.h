/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * The stereo matcher's kernels. A row of features is STEREO_FEATURE_BYTES rows of bytes, `stride`
 * apart. Kernels may read and write STEREO_PADDING entries past a row's end.
 */
#ifndef FOVEA_DEPTH_STEREO_STEREO_DSP_H
#define FOVEA_DEPTH_STEREO_STEREO_DSP_H

#include "base/cpu.h"
#include "shaders/depth/stereo_math.h"

enum {
    STEREO_PADDING = 128
};

/* The buffer is padded at both ends for any match that the search range allows. */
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

/* The features of the reference view and of the view that is searched. */
typedef struct StereoMatch {
    StereoShape shape;
    Features ref, other;
} StereoMatch;

/* The rows of cells within `radius` of one row. Each can be read `radius` past both ends. */
typedef struct CellRows {
    const uint16_t *levels[5], *guides[5];
    int radius;
} CellRows;

typedef struct StereoDsp {
    /*
     * Computes a row of features. `rows` are the image/rows.h rows within STEREO_RADIUS of it, and
     * `step` is -1 if they are mirrored.
     */
    void (*compute_features)(uint8_t *out, ptrdiff_t stride, const int16_t *const *rows, int step,
                             int width);

    /*
     * Computes the guide of a row of cells from two rows of features, padded by their last entry.
     */
    void (*guide)(uint16_t *out, const uint8_t *upper, const uint8_t *lower, ptrdiff_t stride,
                  int columns);

    /* An SgmCosts callback. `match` is a StereoMatch. */
    void (*costs)(const void *match, uint8_t *costs, int stride, int row, int begin, int end);

    /* Tries a patch at `count` positions. Returns the lowest cost << 16 | its first position. */
    uint32_t (*search)(const uint8_t *const *ref, const uint8_t *const *other, ptrdiff_t stride,
                       int samples, int count);

    /* Applies stereo_blend() to the two rows of pixels in a row of cells. */
    void (*blend)(uint16_t *const *out, const uint8_t *const *lumas, const CellRows *cells,
                  int columns);
} StereoDsp;

DECLARE_DSP(StereoDsp, fovea_stereo_dsp);

#endif
