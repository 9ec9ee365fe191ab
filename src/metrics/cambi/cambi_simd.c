/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* CAMBI's kernels in vector code. */
#include "metrics/cambi/cambi_dsp.h"
#include "simd/simd.h"

ALWAYS_INLINE vu16 load(const uint16_t *source)
{
    return (vu16)v_load(source);
}

ALWAYS_INLINE void store(uint16_t *target, vu16 a)
{
    v_store(target, (vu32)a);
}

/* ---- The picture and its flat areas ---- */

ALWAYS_INLINE vu16 load_codes(const int16_t *source)
{
    return (vu16)v_round_shift_i16(v_load(source), CAMBI_CODE_SHIFT) + CAMBI_LARGEST_CODE / 2;
}

static void to_codes(uint16_t *out, const int16_t *row, int width)
{
    for (int x = 0; x < width; x += WORDS)
        store(out + x, load_codes(row + x));
}

static void to_smooth_codes(uint16_t *out, uint16_t *pairs, const int16_t *row, int width)
{
    for (int x = 0; x < width; x += WORDS) {
        const vu16 pair = load_codes(row + x) + load_codes(row + x + 1);

        store(out + x, (load(pairs + x) + pair) >> 2);
        store(pairs + x, pair);
    }
}

static void count_zero_gradient(uint16_t *sums, uint16_t *zero_gradients, const uint16_t *upper,
                                const uint16_t *lower, int width)
{
    for (int x = 0; x < width; x += WORDS) {
        const vu16 own = load(upper + x);
        const vu16 differs = (own ^ load(upper + x + 1)) | (own ^ load(lower + x));
        const vu16 is_zero = (vu16)v_min_u16((vu32)differs, v_splat_pair(1, 1)) ^ 1;

        store(sums + x, load(sums + x) + is_zero - load(zero_gradients + x));
        store(zero_gradients + x, is_zero);
    }
}

/* The flat bit is the sign of threshold - zero_count. */
ALWAYS_INLINE vu16 marked(const uint16_t *row, vu16 zero_count, int threshold)
{
    return load(row) | (((uint16_t)threshold - zero_count) & CAMBI_FLAT);
}

/* Only the even words are right. Their seven columns are three whole lanes and half of another. */
ALWAYS_INLINE vu32 mark_even(const uint16_t *row, const uint16_t *sums, int threshold)
{
    const vu32 before = v_load(sums - WORDS), here = v_load(sums), after = v_load(sums + WORDS);
    const vu32 pairs = v_previous_lanes(before, here) + here + v_next_lanes(here, after);

    return (vu32)marked(row, (vu16)(pairs + (pairs >> 16) + v_load(sums - CAMBI_FLAT_RADIUS)),
                        threshold);
}

static void mark_flat(uint16_t *out, const uint16_t *row, const uint16_t *sums, int threshold,
                      int halved, int count)
{
    for (int x = 0; halved && x < count; x += WORDS)
        v_store(out + x,
                v_even_words(mark_even(row + 2 * x, sums + 2 * x, threshold),
                             mark_even(row + 2 * x + WORDS, sums + 2 * x + WORDS, threshold)));
    for (int x = 0; !halved && x < count; x += WORDS) {
        vu16 zero_count = { 0 };

        UNROLL
        for (int i = -CAMBI_FLAT_RADIUS; i <= CAMBI_FLAT_RADIUS; i++)
            zero_count += load(sums + x + i);
        store(out + x, marked(row + x, zero_count, threshold));
    }
}

static void keep_even(uint16_t *out, const uint16_t *row, int count)
{
    for (int x = 0; x < count; x += WORDS)
        v_store(out + x, v_even_words(v_load(row + 2 * x), v_load(row + 2 * x + WORDS)));
}

/* The result is the smallest of the three, unless the other two are equal. */
static void mode_filter(uint16_t *out, const uint16_t *before, const uint16_t *middle,
                        const uint16_t *after, int width)
{
    const uint16_t value_bits = CAMBI_FLAT - 1;

    for (int x = 0; x < width; x += WORDS) {
        const vu16 own = load(middle + x);
        const vu32 a = (vu32)(load(before + x) & value_bits), b = (vu32)(own & value_bits);
        const vu32 c = (vu32)(load(after + x) & value_bits);
        const vu32 low = v_min_u16(a, b), high = a ^ b ^ low;
        const vu32 smallest = v_min_u16(low, c), rest = low ^ c ^ smallest;
        const vu16 tie = (vu16)((vu16)high == (vu16)rest);

        store(out + x, ((vu16)high & tie) | ((vu16)smallest & ~tie) | (own & CAMBI_FLAT));
    }
}

/* ---- Runs and their counts ---- */

/* Lists the columns where the value changes, then pairs each with the next. */
static int find_runs(uint32_t *runs, const uint16_t *row, int min_code, int max_code, int width)
{
    const uint32_t ignored = max_code - min_code + 1;
    int changes = 0, count = 0;

    vu32 before = { 0 }, columns = v_lane_index() << RUN_COLUMN_SHIFT;

    for (int x = 0; x < width; x += CAMBI_GROUP) {
        UNROLL
        for (int i = 0; i < CAMBI_GROUP; i += LANES) {
            /* Sign extension spreads the flat bit over the upper half. */
            const vu32 own =
                v_min_u32(v_widen_words(row + x + i) + (CAMBI_FLAT - min_code), v_splat(ignored));
            const vmask starts =
                ~v_equal(own, v_previous_lanes(i ? before : v_splat(UINT32_MAX), own));

            v_store(runs + changes, v_compress(starts, columns | own));
            changes += v_mask_count(starts);
            before = own;
            columns += LANES << RUN_COLUMN_SHIFT;
        }
    }
    while (run_column(runs[changes - 1]) >= (unsigned)width)
        changes--;
    runs[changes] = make_run(width, 0, 0);

    for (int i = 0; i < changes; i += LANES) {
        const vu32 start = v_load(runs + i);
        const vu32 length =
            (v_load(runs + i + 1) >> RUN_COLUMN_SHIFT) - (start >> RUN_COLUMN_SHIFT);
        const vmask wanted =
            v_less_i32(start & UINT16_MAX, v_splat(ignored)) & v_first_lanes(changes - i);

        v_store(runs + count, v_compress(wanted, (start + min_code) | length << RUN_LENGTH_SHIFT));
        count += v_mask_count(wanted);
    }
    return count;
}

/* Runs are short, so a wider vector would gain nothing. */
typedef uint16_t vline __attribute__((vector_size(sizeof(CambiLine)), aligned(2), may_alias));
typedef uint32_t vline32 __attribute__((vector_size(sizeof(CambiLine))));

#define LINE(pointer) (*(vline *)(pointer))

ALWAYS_INLINE void count_runs(CambiCounts counts, CambiRuns runs, int reach, int joins)
{
    const size_t span = 2 * reach + 1;

    for (int i = 0; i < runs.count; i++) {
        const uint32_t run = runs.runs[i];
        const CambiLine *before = counts.ramps + run_column(run) % CAMBI_GROUP * span;
        const CambiLine *through = before + run_length(run) * span;
        CambiLine *line =
            counts.lines + run_column(run) / CAMBI_GROUP * counts.stride + run_code(run);

        for (size_t g = 0; g < span; g++, line += counts.stride)
            LINE(line) +=
                joins ? LINE(through + g) - LINE(before + g) : LINE(before + g) - LINE(through + g);
    }
}

static void slide(const CambiCounts *counts, const CambiRuns *joining, const CambiRuns *leaving)
{
    if (counts->reach == 1) { /* up to 1080p, and 2160p under the v1 models */
        count_runs(*counts, *joining, 1, 1);
        count_runs(*counts, *leaving, 1, 0);
    } else {
        count_runs(*counts, *joining, counts->reach, 1);
        count_runs(*counts, *leaving, counts->reach, 0);
    }
}

/* Packs the counts that the runs' samples need side by side. Each store's excess is overwritten. */
ALWAYS_INLINE int gather_counts(uint16_t *scratch, ptrdiff_t stride, CambiCounts counts,
                                CambiRuns runs, const uint32_t *visible, int step_count)
{
    const CambiLine *lines = counts.lines + counts.reach * counts.stride;
    size_t count = 0;

    for (int i = 0; i < runs.count; i++) {
        const uint32_t run = runs.runs[i];
        const uint16_t *own =
            lines[run_column(run) / CAMBI_GROUP * counts.stride + run_code(run)].at +
            run_column(run) % CAMBI_GROUP;
        const uint32_t *masks = visible + (size_t)run_code(run) * step_count;

        LINE(scratch + count) = LINE(own);
        for (int d = 1; d <= step_count; d++) {
            vline larger;

            v_max_16_words(&larger, own + d * CAMBI_GROUP, own - d * CAMBI_GROUP);
            LINE(scratch + d * stride + count) = (vline)((vline32)larger & masks[d - 1]);
        }
        count += run_length(run);
    }
    return (int)count;
}

ALWAYS_INLINE vf32 load_counts(const uint16_t *source)
{
    return v_i32_to_f32(v_widen_words(source));
}

ALWAYS_INLINE int find_banding_for(float *out, const CambiCounts *counts, const CambiRuns *runs,
                                   const CambiSteps *steps, float threshold, uint16_t *scratch,
                                   ptrdiff_t stride, int step_count)
{
    const int samples = gather_counts(scratch, stride, *counts, *runs, steps->visible, step_count);
    int count = 0;

    for (int i = 0; i < samples; i += LANES) {
        const vf32 own = load_counts(scratch + i);
        vf32 strongest = v_splat_f32(0);

        for (int d = 1; d <= step_count; d++) {
            const vf32 other = load_counts(scratch + d * stride + i);
            strongest = v_max_f32(strongest, steps->weights[d - 1] * own * other / (own + other));
        }
        const vmask banded =
            v_less_f32(v_splat_f32(threshold), strongest) & v_first_lanes(samples - i);
        v_store(out + count, v_compress(banded, (vu32)strongest));
        count += v_mask_count(banded);
    }
    return count;
}

static int find_banding(float *out, const CambiCounts *counts, const CambiRuns *runs,
                        const CambiSteps *steps, float threshold, uint16_t *scratch,
                        ptrdiff_t stride)
{
    enum {
        USUAL_STEPS = 4
    };

    return steps->count == USUAL_STEPS
               ? find_banding_for(out, counts, runs, steps, threshold, scratch, stride, USUAL_STEPS)
               : find_banding_for(out, counts, runs, steps, threshold, scratch, stride,
                                  steps->count);
}

const CambiDsp SIMD_NAME(fovea_cambi_dsp) = {
    to_codes,  to_smooth_codes, count_zero_gradient, mark_flat, keep_even, mode_filter,
    find_runs, slide,           find_banding,
};

/* ---- Pooling ---- */

static void sum_above(CambiTotal *total, const float *values, int count, float threshold)
{
    enum {
        BATCH = LANES << (32 - CAMBI_FRACTION_BITS) /* this many fractions fit in the lanes */
    };

    *total = (CambiTotal){ .count = 0 };
    for (int first = 0; first < count; first += BATCH) {
        vu32 integers = { 0 }, fractions = { 0 };
        int chosen = 0;

        for (int i = first; i < MIN(first + BATCH, count); i += LANES) {
            const vu32 all = v_load(values + i);
            const vmask above =
                v_less_f32(v_splat_f32(threshold), (vf32)all) & v_first_lanes(count - i);
            const vf32 value = (vf32)v_keep(above, all);
            const vu32 integer = v_f32_to_i32(value);

            integers += integer;
            fractions +=
                v_f32_to_i32((value - v_i32_to_f32(integer)) * (float)(1 << CAMBI_FRACTION_BITS));
            chosen += v_mask_count(above);
        }
        total->count += chosen;
        total->integer += v_sum_u32(integers);
        total->fraction += v_sum_u32(fractions);
    }
}

static int keep_between(float *values, int count, float low, float high)
{
    int kept = 0;

    for (int i = 0; i < count; i += LANES) {
        const vf32 value = (vf32)v_load(values + i);
        const vmask between = v_less_f32(v_splat_f32(low), value) &
                              v_less_f32(value, v_splat_f32(high)) & v_first_lanes(count - i);

        v_store(values + kept, v_compress(between, (vu32)value));
        kept += v_mask_count(between);
    }
    return kept;
}

const CambiPoolDsp SIMD_NAME(fovea_cambi_pool_dsp) = { sum_above, keep_between };
