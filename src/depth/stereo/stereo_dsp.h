/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * The stereo matcher's kernels. A row of features is STEREO_FEATURE_BYTES rows of bytes, `stride`
 * apart. Kernels may read and write STEREO_PADDING entries past a row's end.
 */
#ifndef FOVEA_DEPTH_STEREO_STEREO_DSP_H
#define FOVEA_DEPTH_STEREO_STEREO_DSP_H

#include "base/cpu.h"
#include "shaders/depth/stereo_gray.h"
#include "shaders/depth/stereo_math.h"

enum {
    STEREO_PADDING = 128
};

/* Centred 16-bit samples. The pitch is plane_pitch(width), so rows hold whole vectors. */
typedef struct GrayPlane {
    int16_t *samples;
    int width, height, pitch;
} GrayPlane;

static inline int16_t *gray_row(const GrayPlane *plane, int y)
{
    return plane->samples + (ptrdiff_t)y * plane->pitch;
}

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

typedef struct Priors {
    PriorShape shape;
    const uint32_t *ranges; /* not read if the cost is 0 */
} Priors;

static inline uint32_t prior_at(const Priors *p, int column, int row)
{
    return p->shape.cost ? p->ranges[stereo_prior_index(p->shape, column, row)] : 0;
}

/* The features of the reference view and of the view that is searched. */
typedef struct StereoMatch {
    StereoShape shape;
    Features ref, other;
    Priors priors;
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

    /*
     * Resamples a row of the width of `in`, with gray_sample(). `xs` and `ys` hold mesh_column()
     * for each node of the row.
     */
    void (*remap)(int16_t *out, const GrayPlane *in, const int32_t *xs, const int32_t *ys);

    /* Applies gray_halve() to two rows. */
    void (*halve)(int16_t *out, const int16_t *upper, int pitch, int width);

    /* Writes a row in reverse order, with gray_expose() applied. */
    void (*mirror)(int16_t *out, const int16_t *in, const Exposure *exposure, int width);
} StereoDsp;

DECLARE_DSP(StereoDsp, fovea_stereo_dsp);

#endif
