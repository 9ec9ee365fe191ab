/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "depth/stereo/stereo_dsp.h"

#include "image/rows.h"

static void compute_features(uint8_t *out, ptrdiff_t stride, const int16_t *const *rows, int step,
                             int width)
{
    for (int x = 0; x < width; x++) {
        int around[STEREO_RINGS * STEREO_RING];

        for (int i = 0; i < COUNT_OF(around); i++) {
            const int radius = 1 << i / STEREO_RING;

            around[i] = uncentred(rows[STEREO_RADIUS + radius * stereo_ring_y[i % STEREO_RING]]
                                      [x + step * radius * stereo_ring_x[i % STEREO_RING]]);
        }
        const uint64_t feature = stereo_feature(uncentred(rows[STEREO_RADIUS][x]), around);

        for (int i = 0; i < STEREO_FEATURE_BYTES; i++)
            out[i * stride + x] = (uint8_t)stereo_byte(feature, i);
    }
}

static void guide(uint16_t *out, const uint8_t *upper, const uint8_t *lower, ptrdiff_t stride,
                  int columns)
{
    for (int x = 0; x < columns; x++) {
        uint32_t censuses = 0;
        int lumas = 0;

        for (int i = 0; i < 4; i++) {
            const uint64_t feature = feature_from((i / 2 ? lower : upper) + 2 * x + i % 2, stride);

            lumas += stereo_byte(feature, STEREO_LUMA);
            censuses |= stereo_census(feature);
        }
        out[x] = (uint16_t)stereo_guide(lumas, censuses);
    }
}

static void cell_costs(const StereoMatch *m, uint8_t *out, int stride, int column, int row)
{
    const StereoShape s = m->shape;
    const int begin = MAX(stereo_first_inside(s, column), 0),
              end = MIN(stereo_end_inside(s, column), s.labels);
    const uint32_t prior = prior_at(&m->priors, column, row);

    for (int label = 0; label < stride; label++)
        out[label] = label >= begin && label < end
                         ? stereo_prior_cost(s, m->priors.shape, prior, label)
                         : s.samples * STEREO_OUTSIDE_COST;
    for (int i = 0; i < s.samples; i++) {
        const int x = stereo_sample_x(s, column, i), y = stereo_sample_y(s, row, i);
        const uint64_t ref = feature_from(features_at(m->ref, x, y), m->ref.stride);
        const uint8_t *other = features_at(m->other, stereo_first_match(s, x), y);

        for (int label = begin; label < end; label++)
            out[label] += stereo_cost(ref, feature_from(other + label, m->other.stride));
    }
    for (int label = 0; label < stride; label++)
        out[label] = label < s.labels ? stereo_cell_cost(s, out[label]) : SGM_MAX;
}

static void costs(const void *match, uint8_t *out, int stride, int row, int begin, int end)
{
    for (int column = begin; column < end; column++, out += stride)
        cell_costs(match, out, stride, column, row);
}

static uint32_t search(const uint8_t *const *ref, const uint8_t *const *other, ptrdiff_t stride,
                       int samples, int count)
{
    uint32_t best = UINT32_MAX;

    for (int position = 0; position < count; position++) {
        uint32_t cost = 0;

        for (int i = 0; i < samples; i++)
            cost += stereo_cost(feature_from(ref[i], stride),
                                feature_from(other[i] + position, stride));
        best = MIN(best, MIN(cost, SGM_MAX) << 16 | position);
    }
    return best;
}

static void blend(uint16_t *const *out, const uint8_t *const *lumas, const CellRows *cells,
                  int columns)
{
    const int side = 2 * cells->radius + 1;
    int levels[STEREO_MAX_TAPS] = { 0 }, guides[STEREO_MAX_TAPS] = { 0 };

    for (int column = 0; column < columns; column++) {
        for (int i = 0; i < side * side; i++) {
            levels[i] = cells->levels[i / side][column - cells->radius + i % side];
            guides[i] = cells->guides[i / side][column - cells->radius + i % side];
        }
        for (int i = 0; i < 4; i++)
            out[i / 2][2 * column + i % 2] = (uint16_t)stereo_blend(
                levels, guides, side * side, lumas[i / 2][2 * column + i % 2]);
    }
}

static void remap(int16_t *out, const GrayPlane *in, const int32_t *xs, const int32_t *ys)
{
    for (int x = 0; x < in->width; x++) {
        const int node = x / MESH_STEP, across = x % MESH_STEP;

        out[x] = (int16_t)gray_sample(in->samples, in->pitch, in->width, in->height,
                                      mesh_between(xs[node], xs[node + 1], across),
                                      mesh_between(ys[node], ys[node + 1], across));
    }
}

static void halve(int16_t *out, const int16_t *upper, int pitch, int width)
{
    for (int x = 0; x < width; x++)
        out[x] = (int16_t)gray_halve((Buffer)upper, pitch, x, 0);
}

static void mirror_row(int16_t *out, const int16_t *in, const Exposure *exposure, int width)
{
    for (int x = 0; x < width; x++)
        out[x] = (int16_t)gray_expose(*exposure, in[width - 1 - x]);
}

const StereoDsp fovea_stereo_dsp_c = { compute_features, guide, costs, search, blend, remap, halve,
                                       mirror_row };
