/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Vectorised stereo kernels. For matching costs, a vector holds labels of one cell. Elsewhere it
 * holds pixels or cells of a row.
 */
#include "depth/stereo/stereo_dsp.h"
#include "simd/bytes.h"
#include "simd/lanes.h"

/* These have as many lanes as a vector of 16-bit integers. */
typedef uint8_t vnarrow __attribute__((vector_size(WORDS)));
typedef int32_t vwide __attribute__((vector_size(4 * WORDS)));
typedef float vwide_f32 __attribute__((vector_size(4 * WORDS)));

ALWAYS_INLINE vi16 w_load(const void *source)
{
    return (vi16)v_load(source);
}

ALWAYS_INLINE vi16 w_splat(int value)
{
    return (vi16){ 0 } + (int16_t)value;
}

ALWAYS_INLINE void store_narrow(uint8_t *target, vi16 a)
{
    const vnarrow bytes = __builtin_convertvector(a, vnarrow);
    memcpy(target, &bytes, sizeof(bytes));
}

/* ---- Features ---- */

static void compute_features(uint8_t *out, ptrdiff_t stride, const int16_t *const *source_rows,
                             int step, int width)
{
    const int16_t *rows[2 * STEREO_RADIUS + 1];

    memcpy(rows, source_rows, sizeof(rows));
    for (int x = 0; x < width; x += WORDS) {
        const vi16 centre = w_load(rows[STEREO_RADIUS] + x);
        vi16 gradient = w_splat(0);

        UNROLL
        for (int r = 0; r < STEREO_RINGS; r++) {
            vi16 census = w_splat(0);

            UNROLL
            for (int i = STEREO_RING - 1; i >= 0; i--) {
                const vi16 other = w_load(rows[STEREO_RADIUS + stereo_ring_y[i] * (1 << r)] + x +
                                          step * stereo_ring_x[i] * (1 << r));

                census = census + census - (other < centre);
                if (r == 0)
                    gradient +=
                        (other >> 8) * w_splat(stereo_ring_x[i] * (stereo_ring_y[i] == 0 ? 2 : 1));
            }
            store_narrow(out + r * stride + x, census);
        }
        store_narrow(
            out + STEREO_GRADIENT * stride + x,
            w_min(w_max((gradient >> 1) + STEREO_ZERO_GRADIENT, w_splat(0)), w_splat(255)));
        store_narrow(out + STEREO_LUMA * stride + x,
                     (vi16)((vu16)v_flip_words((vu32)centre) >> (16 - STEREO_LUMA_BITS)));
    }
}

/* Each 16-bit lane holds the two bytes of one cell. */
static void guide(uint16_t *out, const uint8_t *upper, const uint8_t *lower, ptrdiff_t stride,
                  int columns)
{
    for (int x = 0; x < columns; x += WORDS, upper += VECTOR_BYTES, lower += VECTOR_BYTES) {
        const vi16 lumas =
            w_load(upper + STEREO_LUMA * stride) + w_load(lower + STEREO_LUMA * stride);
        vi16 censuses = w_splat(0);

        UNROLL
        for (int r = 0; r < STEREO_RINGS; r++)
            censuses |= w_load(upper + r * stride) | w_load(lower + r * stride);
        v_store(out + x,
                (vu32)(((lumas & 0xff) + (lumas >> 8)) | ((censuses == 0) & STEREO_BLANK)));
    }
}

/* ---- Matching costs ---- */

typedef struct Feature {
    vu8 bytes[STEREO_FEATURE_BYTES];
} Feature;

ALWAYS_INLINE Feature splat_feature(const uint8_t *bytes, ptrdiff_t stride)
{
    Feature f;

    UNROLL
    for (int i = 0; i < STEREO_FEATURE_BYTES; i++)
        f.bytes[i] = b_splat(bytes[i * stride]);
    return f;
}

ALWAYS_INLINE vu8 sum_by_nibbles(const uint8_t *values, vu8 a)
{
    const vu8 table = b_table(values);
    return b_lookup(table, a & 15) + b_lookup(table, (vu8)((vu16)a >> 4) & 15);
}

/*
 * The Hamming distance uses a full adder, which reduces three bytes of differing bits to two: one
 * of weight 1 and one of weight 2.
 */
ALWAYS_INLINE vu8 pixel_costs(const Feature *ref, const uint8_t *other, ptrdiff_t stride)
{
    static const uint8_t ones[16] = { 0, 1, 1, 2, 1, 2, 2, 3, 1, 2, 2, 3, 2, 3, 3, 4 };
    static const uint8_t twos[16] = { 0, 2, 2, 4, 2, 4, 4, 6, 2, 4, 4, 6, 4, 6, 6, 8 };
    const vu8 a = ref->bytes[0] ^ b_load(other), b = ref->bytes[1] ^ b_load(other + stride);
    const vu8 c = ref->bytes[2] ^ b_load(other + 2 * stride);
    const vu8 gradients =
        b_distance(ref->bytes[STEREO_GRADIENT], b_load(other + STEREO_GRADIENT * stride));
    const vu8 lumas = b_distance(ref->bytes[STEREO_LUMA], b_load(other + STEREO_LUMA * stride));

    return sum_by_nibbles(ones, a ^ b ^ c) + sum_by_nibbles(twos, (a & b) | (c & (a | b))) +
           b_min(gradients, b_splat(STEREO_MAX_GRADIENT_COST)) +
           b_min(lumas, b_splat(STEREO_MAX_LUMA_COST));
}

/* Sets the costs of matches outside the picture, which only cells near its sides have. */
ALWAYS_INLINE void mark_outside(StereoShape s, uint8_t *out, int stride, int column)
{
    const vu8 outside = b_splat(stereo_cell_cost(s, s.samples * STEREO_OUTSIDE_COST));

    for (int i = 0; i < stride; i += VECTOR_BYTES) {
        const vu8 kept =
            b_places(stereo_first_inside(s, column) - i, stereo_end_inside(s, column) - i) |
            b_places(s.labels - i, VECTOR_BYTES);

        b_store(out + i, (b_load(out + i) & kept) | (outside & ~kept));
    }
}

ALWAYS_INLINE void find_prior_costs(const StereoMatch *m, uint8_t *out, int stride, uint32_t prior)
{
    const int first = stereo_first_expected(m->shape, prior),
              end = stereo_end_expected(m->shape, prior);

    for (int i = 0; i < stride; i += VECTOR_BYTES)
        b_store(out + i, b_splat(m->priors.shape.cost) & ~b_places(first - i, end - i));
}

/* `ref` and `other` point to each sample's feature, and to that of its first candidate. */
ALWAYS_INLINE void cell_costs(uint8_t *out, const uint8_t *const *ref, const uint8_t *const *other,
                              ptrdiff_t feature_stride, const uint8_t *prior_costs,
                              vu8 past_the_last, int stride, int samples)
{
    Feature features[4];

    UNROLL
    for (int i = 0; i < samples; i++)
        features[i] = splat_feature(ref[i], feature_stride);
    for (int label = 0; label < stride; label += VECTOR_BYTES) {
        vu8 sum = b_load(prior_costs + label);

        UNROLL
        for (int i = 0; i < samples; i++)
            sum += pixel_costs(&features[i], other[i] + label, feature_stride);
        sum = samples > 2 ? b_mean(sum, b_splat(0)) : sum;
        b_store(out + label, label + VECTOR_BYTES < stride ? sum : sum | past_the_last);
    }
}

/* The cells of a run share a prior, and their pixels are evenly spaced. */
ALWAYS_INLINE void costs_of(const StereoMatch *match, uint8_t *out, int stride, int row, int begin,
                            int end, int samples)
{
    const StereoMatch m = *match;
    const StereoShape s = m.shape;
    const vu8 past_the_last = b_places(s.labels - (stride - VECTOR_BYTES), VECTOR_BYTES);
    const int block_mask = m.priors.shape.cost ? (1 << m.priors.shape.log2_block) - 1 : INT16_MAX;
    _Alignas(VECTOR_BYTES) uint8_t prior_costs[SGM_MAX_LABELS];
    const uint8_t *ref[4], *other[4];

    for (int column = begin; column < end;) {
        const int last = MIN(MIN(column | block_mask, end - 1), MAX(s.width / 2 - 1, column));

        find_prior_costs(match, prior_costs, stride, prior_at(&m.priors, column, row));
        UNROLL
        for (int i = 0; i < samples; i++) {
            const int x = stereo_sample_x(s, column, i), y = stereo_sample_y(s, row, i);

            ref[i] = features_at(m.ref, x, y);
            other[i] = features_at(m.other, stereo_first_match(s, x), y);
        }
        for (; column <= last; column++) {
            cell_costs(out + (column - begin) * stride, ref, other, m.ref.stride, prior_costs,
                       past_the_last, stride, samples);
            UNROLL
            for (int i = 0; i < samples; i++) {
                ref[i] += 2;
                other[i] -= 2;
            }
        }
    }
    int column = begin;

    for (; column < end && stereo_end_inside(s, column) < s.labels; column++)
        mark_outside(s, out + (column - begin) * stride, stride, column);
    for (int back = end - 1; back >= column && stereo_first_inside(s, back) > 0; back--)
        mark_outside(s, out + (back - begin) * stride, stride, back);
}

static void costs(const void *match, uint8_t *out, int stride, int row, int begin, int end)
{
    const StereoMatch *m = match;

    if (m->shape.samples == 2 && stride == VECTOR_BYTES)
        costs_of(m, out, VECTOR_BYTES, row, begin, end, 2);
    else if (m->shape.samples == 2 && stride == 2 * VECTOR_BYTES)
        costs_of(m, out, 2 * VECTOR_BYTES, row, begin, end, 2);
    else if (m->shape.samples == 1)
        costs_of(m, out, stride, row, begin, end, 1);
    else if (m->shape.samples == 2)
        costs_of(m, out, stride, row, begin, end, 2);
    else
        costs_of(m, out, stride, row, begin, end, 4);
}

static uint32_t search(const uint8_t *const *ref, const uint8_t *const *other, ptrdiff_t stride,
                       int samples, int count)
{
    uint32_t best = UINT32_MAX;

    for (int first = 0; first < count; first += VECTOR_BYTES) {
        vu8 sum = b_places(count - first, VECTOR_BYTES);

        for (int i = 0; i < samples; i++) {
            const Feature feature = splat_feature(ref[i], stride);

            sum = b_add(sum, pixel_costs(&feature, other[i] + first, stride));
        }
        const vu8 min_cost = b_reduce_min(sum);

        best = MIN(best, (uint32_t)min_cost[0] << 16 | (first + b_first_equal(sum, min_cost)));
    }
    return best;
}

/* ---- Upsampling from cells to pixels ---- */

typedef struct Taps {
    vi16 levels[STEREO_MAX_TAPS], bins[STEREO_MAX_TAPS], guides[STEREO_MAX_TAPS];
    vi16 low, high; /* of the bins */
} Taps;

/* Finds the weighted median by bisection. All lanes iterate until the last has converged. */
ALWAYS_INLINE vi16 median_bin(const Taps *t, const vi16 *weights, vi16 total, int taps)
{
    vi16 low = t->low, high = t->high;

    while (v_any_bits((vu32)(low ^ high), UINT32_MAX)) {
        const vi16 bin = (low + high) >> 1;
        vi16 above = w_splat(0);

        UNROLL
        for (int i = 0; i < taps; i++)
            above += weights[i] & (t->bins[i] > bin);
        const vi16 is_higher = above + above > total;

        low = (low & ~is_higher) | ((bin + 1) & is_higher);
        high = (bin & ~is_higher) | (high & is_higher);
    }
    return low;
}

/* Float division is safe: a quotient of such small numbers never rounds up to the next integer. */
ALWAYS_INLINE void store_means(int32_t *out, vi16 base, vu16 sum, vi16 weight_sum, int is_odd)
{
    const vwide_f32 above = __builtin_convertvector(
        __builtin_convertvector(sum + (vu16)(weight_sum >> 1), vwide), vwide_f32);
    const vwide_f32 below =
        __builtin_convertvector(__builtin_convertvector(weight_sum, vwide), vwide_f32);
    vwide levels =
              __builtin_convertvector(base, vwide) + __builtin_convertvector(above / below, vwide),
          even;

    memcpy(&even, out, sizeof(even));
    levels = is_odd ? even | levels << 16 : levels;
    memcpy(out, &levels, sizeof(levels));
}

ALWAYS_INLINE void blend_pixels(int32_t *out, const Taps *t, vi16 luma, int taps, int is_odd)
{
    vi16 weights[STEREO_MAX_TAPS], total = w_splat(0), weight_sum = w_splat(0);
    vu16 sum = (vu16)w_splat(0);

    UNROLL
    for (int i = 0; i < taps; i++) {
        const vi16 affinity = (vi16)b_sub((vu8)w_splat(STEREO_MAX_AFFINITY),
                                          b_distance((vu8)t->guides[i], (vu8)(luma << 2)));

        weights[i] = (affinity * affinity >> STEREO_WEIGHT_SHIFT) + 1;
        total += weights[i];
    }
    const vi16 base = (median_bin(t, weights, total, taps) << STEREO_BIN_BITS) +
                      (int16_t)((1 << (STEREO_BIN_BITS - 1)) - STEREO_SAME_SURFACE);

    UNROLL
    for (int i = 0; i < taps; i++) {
        const vu16 offset = (vu16)(t->levels[i] - base);
        const vi16 weight = weights[i] & (offset <= 2 * STEREO_SAME_SURFACE);

        sum += (vu16)weight * offset;
        weight_sum += weight;
    }
    store_means(out, base, sum, weight_sum, is_odd);
}

ALWAYS_INLINE void blend_within(uint16_t *const *out, const uint8_t *const *lumas,
                                const CellRows *cells, int columns, int radius)
{
    const int side = 2 * radius + 1;
    Taps t;

    for (int column = 0; column < columns; column += WORDS) {
        UNROLL
        for (int i = 0; i < side * side; i++) {
            /* The mask keeps garbage past the row's end from upsetting the bisection. */
            t.levels[i] = w_load(cells->levels[i / side] + column - radius + i % side) &
                          (SGM_MAX_LABELS * SGM_LEVELS - 1);
            t.guides[i] = w_load(cells->guides[i / side] + column - radius + i % side);
            t.bins[i] = t.levels[i] >> STEREO_BIN_BITS;
            t.low = i ? w_min(t.low, t.bins[i]) : t.bins[i];
            t.high = i ? w_max(t.high, t.bins[i]) : t.bins[i];
        }
        for (int i = 0; i < 4; i++) {
            const vu16 both = (vu16)v_load(lumas[i / 2] + 2 * column);

            blend_pixels((int32_t *)(out[i / 2] + 2 * column), &t,
                         (vi16)(i % 2 ? both >> 8 : both & 0xff), side * side, i % 2);
        }
    }
}

static void blend(uint16_t *const *out, const uint8_t *const *lumas, const CellRows *cells,
                  int columns)
{
    if (cells->radius == 1)
        blend_within(out, lumas, cells, columns, 1);
    else
        blend_within(out, lumas, cells, columns, 2);
}

/* ---- Gray planes ---- */

/* Applies mesh_between() to the pixels from x on, and clamps the positions to the picture. */
ALWAYS_INLINE vi32 positions_from(const int32_t *columns, int x, int pixels)
{
    const vu32 places = v_lane_index() + x % MESH_STEP, nodes = places >> MESH_LOG2_STEP;
    const vu32 near = v_load(columns + x / MESH_STEP);
    const vu32 left = v_permute(near, nodes), right = v_permute(near, nodes + 1);
    /* Unsigned, since lanes past the end of the row hold anything. */
    const vi32 at = (vi32)(left * MESH_STEP + (right - left) * (places & (MESH_STEP - 1)) +
                           MESH_STEP * MESH_STEP / 2) >>
                    2 * MESH_LOG2_STEP;

    return (vi32)v_min_i32(v_max_i32((vu32)at, (vu32){ 0 }),
                           (vu32){ 0 } + (uint32_t)gray_last_position(pixels));
}

ALWAYS_INLINE vi32 weigh_pairs(vi32 pairs, vi32 weights)
{
    return (vi32)v_dot_end(v_dot_add(v_dot_start((vu32){ 0 }), (vu32)pairs, (vu32)weights));
}

static void remap(int16_t *out, const GrayPlane *in, const int32_t *xs, const int32_t *ys)
{
    const GrayPlane p = *in;
    const uint16_t *samples = (const uint16_t *)p.samples;

    for (int x = 0; x < p.width; x += LANES) {
        const vi32 u = positions_from(xs, x, p.width), v = positions_from(ys, x, p.height);
        const vi32 at = (v >> MESH_BITS) * p.pitch + (u >> MESH_BITS);
        const vi32 across = u & (MESH_UNIT - 1), weights = across << 16 | (MESH_UNIT - across);
        const vi32 upper = weigh_pairs(l_gather(samples, at), weights),
                   lower = weigh_pairs(l_gather(samples + p.pitch, at), weights);

        v_store_words(out + x, (vu32)((upper * MESH_UNIT + (lower - upper) * (v & (MESH_UNIT - 1)) +
                                       MESH_UNIT * MESH_UNIT / 2) >>
                                      2 * MESH_BITS));
    }
}

static void halve(int16_t *out, const int16_t *upper, int pitch, int width)
{
    for (int x = 0; x < width; x += LANES) {
        const vi16 sums = (w_load(upper + 2 * x) >> 2) + (w_load(upper + pitch + 2 * x) >> 2);

        v_store_words(out + x, (vu32)weigh_pairs((vi32)sums, (vi32)w_splat(1)));
    }
}

static void mirror_row(int16_t *out, const int16_t *in, const Exposure *exposure, int width)
{
    const Exposure e = *exposure;
    int x = 0;

    for (; x + LANES <= width; x += LANES) {
        const vi32 values =
            (vi32)v_permute(v_widen_words(in + width - LANES - x), LANES - 1 - v_lane_index());

        v_store_words(out + x, (vu32)((values * e.gain >> EXPOSURE_BITS) + e.bias));
    }
    for (; x < width; x++)
        out[x] = (int16_t)gray_expose(e, in[width - 1 - x]);
}

const StereoDsp SIMD_NAME(fovea_stereo_dsp) = {
    compute_features, guide, costs, search, blend, remap, halve, mirror_row
};
