/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Vectorised semi-global matching. Each vector holds consecutive labels of one point. */
#include "depth/sgm/sgm_dsp.h"
#include "simd/bytes.h"

_Static_assert(SGM_COST_WEIGHT == 2, "step() adds a cost twice");

/* Specialises for strides of up to four vectors, so that the loop over vectors is unrolled. */
#define FOR_STRIDE(stride, function, ...)                                                          \
    switch ((stride) / VECTOR_BYTES) {                                                             \
    case 1:                                                                                        \
        function(__VA_ARGS__, VECTOR_BYTES);                                                       \
        break;                                                                                     \
    case 2:                                                                                        \
        function(__VA_ARGS__, 2 * VECTOR_BYTES);                                                   \
        break;                                                                                     \
    case 3:                                                                                        \
        function(__VA_ARGS__, 3 * VECTOR_BYTES);                                                   \
        break;                                                                                     \
    case 4:                                                                                        \
        function(__VA_ARGS__, 4 * VECTOR_BYTES);                                                   \
        break;                                                                                     \
    default:                                                                                       \
        function(__VA_ARGS__, stride);                                                             \
    }

/* Adjacent labels come from shuffles, since a load that straddles two recent stores would stall. */
ALWAYS_INLINE vu8 step(const SgmRun *run, size_t at, uint8_t *path, vu8 min_cost, vu8 p2,
                       const uint8_t *previous, int has_previous, int stride)
{
    const vu8 p1 = b_splat(run->p1), max_cost = b_splat(SGM_MAX);
    vu8 before = max_cost, same = b_load(path), next_min = max_cost;

    for (int i = 0; i < stride; i += VECTOR_BYTES) {
        const vu8 after = i + VECTOR_BYTES < stride ? b_load(path + i + VECTOR_BYTES) : max_cost;
        const vu8 neighbour = b_min(b_previous(before, same), b_next(same, after));
        const vu8 increment = b_min(b_min(same, b_add(neighbour, p1)) - min_cost, p2);
        const vu8 cost = b_load(run->costs + at + i), value = b_add(cost, increment);

        b_store(path + i, value);
        b_store(run->totals + at + i,
                has_previous ? b_add(b_load(previous + at + i), increment) : b_add(value, cost));
        next_min = i ? b_min(next_min, value) : value;
        before = same;
        same = after;
    }
    return b_reduce_min(next_min);
}

ALWAYS_INLINE void advance_by(SgmRun run, uint8_t *paths, uint8_t *minima, const uint8_t *previous,
                              int has_previous, int stride)
{
    for (int x = 0; x < run.count; x++) {
        const size_t at = (size_t)x * stride;

        minima[x] = step(&run, at, paths + at, b_splat(minima[x]), b_splat(run.p2[x]), previous,
                         has_previous, stride)[0];
    }
}

static void advance(const SgmRun *run, uint8_t *paths, uint8_t *minima, const uint8_t *previous)
{
    if (previous) {
        FOR_STRIDE(run->stride, advance_by, *run, paths, minima, previous, 1);
    } else {
        FOR_STRIDE(run->stride, advance_by, *run, paths, minima, NULL, 0);
    }
}

/* Each step waits for the previous step's minimum, so the two paths are interleaved. */
ALWAYS_INLINE void cross_by(SgmRun run, uint8_t *restrict scratch, int stride)
{
    vu8 rightward = b_splat(0), leftward = b_splat(0);

    memset(scratch, 0, 2 * (size_t)stride);
    for (int x = 0, other = run.count - 1; x < run.count; x++, other--) {
        rightward = step(&run, (size_t)x * stride, scratch, rightward, b_splat(run.p2[x]),
                         run.totals, 1, stride);
        leftward = step(&run, (size_t)other * stride, scratch + stride, leftward,
                        b_splat(run.p2[other + 1]), run.totals, 1, stride);
    }
}

static void cross(const SgmRun *run, uint8_t *scratch)
{
    FOR_STRIDE(run->stride, cross_by, *run, scratch);
}

ALWAYS_INLINE int min_label(const uint8_t *totals, int stride)
{
    vu8 min_cost = b_load(totals);
    int label = 0;

    for (int i = VECTOR_BYTES; i < stride; i += VECTOR_BYTES)
        min_cost = b_min(min_cost, b_load(totals + i));
    min_cost = b_reduce_min(min_cost);
    for (int i = stride - VECTOR_BYTES; i >= 0; i -= VECTOR_BYTES) {
        const int position = b_first_equal(b_load(totals + i), min_cost);

        label = position < VECTOR_BYTES ? i + position : label;
    }
    return label;
}

ALWAYS_INLINE void choose_by(uint32_t *choices, SgmRun run, int labels, int stride)
{
    /* Read from offset SGM_MAX_LABELS - label, this masks that label and its two neighbours. */
    static const uint8_t exclusion_mask[2 * SGM_MAX_LABELS + 1] = { [SGM_MAX_LABELS - 1] = SGM_MAX,
                                                                    SGM_MAX,
                                                                    SGM_MAX };

    for (int x = 0; x < run.count; x++)
        choices[x] = min_label(run.totals + (size_t)x * stride, stride);
    for (int x = 0; x < run.count; x++) {
        const uint8_t *totals = run.totals + (size_t)x * stride;
        const int label = (int)choices[x];
        vu8 second_best = b_splat(SGM_MAX);

        for (int i = 0; i < stride; i += VECTOR_BYTES)
            second_best =
                b_min(second_best,
                      b_load(totals + i) | b_load(exclusion_mask + SGM_MAX_LABELS - label + i));
        choices[x] = sgm_choice_among(totals, labels, label, b_reduce_min(second_best)[0]);
    }
}

static void choose(uint32_t *choices, const SgmRun *run, int labels)
{
    FOR_STRIDE(run->stride, choose_by, choices, *run, labels);
}

const SgmDsp SIMD_NAME(fovea_sgm_dsp) = { VECTOR_BYTES, advance, cross, choose };
