/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Resamples a plane row by row, with zimg's filters, sample positions and integer rounding.
 *
 *     for each output row y:
 *         while (resampler_needs_input(r, y)):
 *             fill resampler_input(r), then fovea_resampler_push(r)
 *         row = fovea_resampler_output(r, y)
 */
#ifndef FOVEA_IMAGE_RESAMPLER_H
#define FOVEA_IMAGE_RESAMPLER_H

#include "base/arena.h"
#include "image/hdr/resampler_dsp.h"

typedef enum ResampleFilter {
    FILTER_BILINEAR,
    FILTER_BICUBIC, /* Catmull-Rom */
    FILTER_LANCZOS, /* three lobes */
} ResampleFilter;

/* The samples of a plane. Subsampled chroma is sited at the left, and centred vertically. */
typedef struct SampleGrid {
    int luma_width, luma_height;
    int log2_width, log2_height; /* of the subsampling */
} SampleGrid;

typedef struct ResampleParams {
    SampleGrid from, to;
    ResampleFilter filter;
    int depth;           /* results are rounded to this after each axis */
    double gain, offset; /* applied to the centred samples, unless the gain is 0 */
} ResampleParams;

/* Read-only, so threads share it. */
typedef struct ResamplePlan {
    ResampleAxis horizontal, vertical;
    int horizontal_first;
    int depth;
} ResamplePlan;

/* The filters must fit in RESAMPLE_MAX_PAIRS. Sets arena->failed on failure. */
void fovea_resample_plan(ResamplePlan *plan, const ResampleParams *params, Arena *arena);

/* One thread's state for one plane. */
typedef struct Resampler {
    const ResamplerDsp *dsp;
    int16_t *memory;
    /* Of the current plane: */
    const ResamplePlan *plan;
    int16_t *ring, *between, *output;
    ptrdiff_t ring_stride;
    int ring_rows;
    int pushed;
} Resampler;

/* For planes of up to this width on either side. Sets arena->failed on failure. */
void fovea_resampler_init(Resampler *r, Arena *arena, int width, FoveaCpuLevel cpu);

void fovea_resampler_start(Resampler *r, const ResamplePlan *plan);

/* Returns the index of the last input row that output row y depends on. */
static inline int resample_last_input(const ResamplePlan *plan, int y)
{
    const ResampleAxis *axis = &plan->vertical;

    return axis->pairs ? MIN(axis->positions[y] + 2 * axis->pairs, axis->input_size) - 1 : y;
}

static inline int resampler_needs_input(const Resampler *r, int y)
{
    return r->pushed <= resample_last_input(r->plan, y);
}

static inline int16_t *resampler_ring_row(const Resampler *r, int y)
{
    return r->ring + y % r->ring_rows * r->ring_stride;
}

/* Returns where the next input row goes, in the format of rows.h but without margins. */
static inline int16_t *resampler_input(const Resampler *r)
{
    return r->plan->horizontal_first ? r->between : resampler_ring_row(r, r->pushed);
}

void fovea_resampler_push(Resampler *r);

/* The row is valid until the next input or output. No more rows than it needs may be pushed. */
const int16_t *fovea_resampler_output(Resampler *r, int y);

#endif
