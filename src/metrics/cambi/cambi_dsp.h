/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * CAMBI's kernels. They may read and write CAMBI_SLACK entries past either end of a row.
 *
 * The costly step is the histogram of the window around each sample. Banding consists of long runs
 * of equal samples, so the histograms are updated and read a run at a time.
 */
#ifndef FOVEA_METRICS_CAMBI_CAMBI_DSP_H
#define FOVEA_METRICS_CAMBI_CAMBI_DSP_H

#include "base/cpu.h"
#include "shaders/quality/cambi_math.h"

enum {
    CAMBI_SLACK = 128,
    CAMBI_GROUP = 16, /* columns; a run never crosses a group boundary */
};

/* A run is a first column, a length and a value in 32 bits. */
enum {
    RUN_LENGTH_SHIFT = 11,
    RUN_COLUMN_SHIFT = 16,
};

static inline uint32_t make_run(int x, int length, int value)
{
    return (uint32_t)x << RUN_COLUMN_SHIFT | length << RUN_LENGTH_SHIFT | value;
}

static inline unsigned run_column(uint32_t run)
{
    return run >> RUN_COLUMN_SHIFT;
}

static inline unsigned run_length(uint32_t run)
{
    return (uint16_t)run >> RUN_LENGTH_SHIFT;
}

static inline unsigned run_code(uint32_t run)
{
    return run & ((1 << RUN_LENGTH_SHIFT) - 1);
}

typedef struct CambiRuns {
    uint32_t *runs;
    int count;
} CambiRuns;

/* One number for each column of a group. */
typedef struct CambiLine {
    uint16_t at[CAMBI_GROUP];
} CambiLine;

/* The histogram of the window around each column of the current row. */
typedef struct CambiCounts {
    CambiLine *lines; /* [group * stride + value]; from `reach` groups left of the picture */
    ptrdiff_t stride;
    int radius;
    int reach; /* how many groups to either side a window extends into */
    /* [n][-reach to reach]: how many of a group's first n columns each window around there holds */
    CambiLine *ramps;
} CambiCounts;

/* The code differences that count as a band's edge: 1 to `count`. */
typedef struct CambiSteps {
    int count;
    float weights[CAMBI_MAX_STEPS];
    const uint32_t *visible; /* [code][step - 1]: all ones if the step is visible, or else 0 */
} CambiSteps;

typedef struct CambiDsp {
    /* Converts a row of rows.h to 10-bit codes. */
    void (*to_codes)(uint16_t *out, const int16_t *row, int width);

    /*
     * The same for the previous row, with each code the mean of 2x2 samples, rounded down. `pairs`
     * holds that row's sums of two neighbours, and is updated to this row's. This kernel and the
     * next read one column past the width.
     */
    void (*to_smooth_codes)(uint16_t *out, uint16_t *pairs, const int16_t *row, int width);

    /*
     * A sample has zero gradient if it equals its right and lower neighbours. `zero_gradients` has
     * a 1 for each such sample of an earlier row, and is updated to this row's. `sums` changes by
     * the difference.
     */
    void (*count_zero_gradient)(uint16_t *sums, uint16_t *zero_gradients, const uint16_t *upper,
                                const uint16_t *lower, int width);

    /*
     * Marks the samples for which the `sums` within CAMBI_FLAT_RADIUS exceed the threshold. With
     * `halved`, the `count` samples are those of the even columns.
     */
    void (*mark_flat)(uint16_t *out, const uint16_t *row, const uint16_t *sums, int threshold,
                      int halved, int count);

    /* Copies `count` samples from the even columns. `out` may be `row`. */
    void (*keep_even)(uint16_t *out, const uint16_t *row, int count);

    /* cambi_mode3() of each column. */
    void (*mode_filter)(uint16_t *out, const uint16_t *before, const uint16_t *middle,
                        const uint16_t *after, int width);

    /* Lists the runs of flat samples from `min_code` to `max_code`, and returns their number. */
    int (*find_runs)(uint32_t *runs, const uint16_t *row, int min_code, int max_code, int width);

    /* Adds one row to the histograms, and removes another. */
    void (*slide)(const CambiCounts *counts, const CambiRuns *joining, const CambiRuns *leaving);

    /*
     * Lists the banding values above `threshold` at the samples of the runs, and returns their
     * number. `scratch` has one row more than there are steps, `stride` apart.
     */
    int (*find_banding)(float *out, const CambiCounts *counts, const CambiRuns *runs,
                        const CambiSteps *steps, float threshold, uint16_t *scratch,
                        ptrdiff_t stride);
} CambiDsp;

DECLARE_DSP(CambiDsp, fovea_cambi_dsp);

/* ---- Pooling ---- */

/* An exact sum, the same in any order. */
typedef struct CambiTotal {
    int64_t count;
    uint64_t integer, fraction;
} CambiTotal;

static inline double cambi_total_value(CambiTotal sum_above)
{
    return (double)sum_above.integer + (double)sum_above.fraction / (1 << CAMBI_FRACTION_BITS);
}

typedef struct CambiPoolDsp {
    /* Counts and sums the values above `threshold`. */
    void (*sum_above)(CambiTotal *total, const float *values, int count, float threshold);

    /* Keeps the values strictly between the two bounds, and returns how many. */
    int (*keep_between)(float *values, int count, float low, float high);
} CambiPoolDsp;

DECLARE_DSP(CambiPoolDsp, fovea_cambi_pool_dsp);

#endif
