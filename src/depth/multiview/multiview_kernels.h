/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The kernels of multiview_dsp.h, written with simd/lanes.h. */
#include <math.h>

#include "depth/multiview/multiview_dsp.h"
#include "shaders/depth/multiview_math.h"

enum {
    PLAIN_SIDE = 2 * MV_PLAIN_RADIUS + 1
};

/* ---- Unweighted patches: running sums down the columns, then added along the rows ---- */

enum {
    VALUES,
    SQUARES,
    PRODUCTS,
    SUMS
};

typedef struct Columns {
    _Alignas(FOVEA_ALIGNMENT) int32_t sums[SUMS][MV_BLOCK_PITCH];
} Columns;

/* Adds row y to the column sums and, with `drops`, subtracts the row that leaves the window. */
ALWAYS_INLINE void slide(Columns *c, const MvBlock *b, int y, int drops)
{
    for (int x = 0, end = b->width + PLAIN_SIDE - 1; x < end; x += LANES) {
        const li32 added = l_load_i32(&b->other[y][x]);
        li32 changes[SUMS] = { added, added * added, added * l_load_i32(&b->ref[y][x]) };

        if (drops) {
            const li32 dropped = l_load_i32(&b->other[y - PLAIN_SIDE][x]);

            changes[VALUES] -= dropped;
            changes[SQUARES] = (added - dropped) * (added + dropped);
            changes[PRODUCTS] -= dropped * l_load_i32(&b->ref[y - PLAIN_SIDE][x]);
        }
        UNROLL
        for (int i = 0; i < SUMS; i++)
            l_store_i32(&c->sums[i][x], l_load_i32(&c->sums[i][x]) + changes[i]);
    }
}

/* Advances the column sums to the patches of row y. Rows must be visited in order. */
ALWAYS_INLINE void slide_to(Columns *c, const MvBlock *b, int y)
{
    if (y) {
        slide(c, b, y + PLAIN_SIDE - 1, 1);
        return;
    }
    memset(c, 0, sizeof(*c));
    for (int row = 0; row < PLAIN_SIDE; row++)
        slide(c, b, row, 0);
}

ALWAYS_INLINE li32 patch_sum(const Columns *c, int which, int x)
{
    li32 sum = l_load_i32(&c->sums[which][x]);

    UNROLL
    for (int i = 1; i < PLAIN_SIDE; i++)
        sum += l_load_i32(&c->sums[which][x + i]);
    return sum;
}

static void sum_ref_patches(MvBlock *b)
{
    Columns c;

    memcpy(b->other, b->ref, sizeof(b->ref));
    for (int y = 0; y < b->height; y++) {
        slide_to(&c, b, y);
        for (int x = 0; x < b->width; x += LANES) {
            const li32 sum = patch_sum(&c, VALUES, x);

            l_store_i32(&b->ref_sums[y][x], sum);
            l_store(&b->ref_variances[y][x],
                    mv_covariance(patch_sum(&c, SQUARES, x), sum, sum, b->scale));
        }
    }
}

ALWAYS_INLINE void add_vote(MvBlock *b, int tally, int x, int y, lf32 correlation)
{
    int32_t *at = &b->tallies[tally][y][x];

    l_store_i32(at, l_load_i32(at) +
                        mv_vote(correlation, l_load(&b->margin[y + b->radius][x + b->radius])));
}

ALWAYS_INLINE void vote_unweighted(MvBlock *b, int tally, int scale)
{
    const int width = b->width;
    Columns c;

    for (int y = 0; y < b->height; y++) {
        slide_to(&c, b, y);
        for (int x = 0; x < width; x += LANES) {
            const li32 sum = patch_sum(&c, VALUES, x);

            add_vote(b, tally, x, y,
                     mv_squared_correlation(
                         mv_covariance(patch_sum(&c, PRODUCTS, x), sum,
                                       l_load_i32(&b->ref_sums[y][x]), scale),
                         l_load(&b->ref_variances[y][x]),
                         mv_covariance(patch_sum(&c, SQUARES, x), sum, sum, scale), scale));
        }
    }
}

/* ---- Weighted patches ---- */

ALWAYS_INLINE void store_sample(MvBlock *b, int first, int x, int y, li32 value, li32 color)
{
    l_store(&b->samples[first][y][x], l_to_f32(value));
    UNROLL
    for (int i = 1; i < MV_CHANNELS; i++)
        l_store(&b->samples[first + i][y][x], mv_channel(color, i - 1));
}

ALWAYS_INLINE lf32 correlate_weighted(const MvBlock *b, int x, int y, const float *distances,
                                      int scale)
{
    const int radius = mv_radius(scale, 1);
    MvMoments m = { .weight = l_splat(0) };
    lf32 centre[MV_SAMPLE], differences[MV_SAMPLE];

    UNROLL
    for (int i = 0; i < MV_SAMPLE; i++)
        centre[i] = l_load(&b->samples[i][y + radius][x + radius]);
    for (int down = 0; down <= 2 * radius; down++) {
        for (int right = 0; right <= 2 * radius; right++) {
            UNROLL
            for (int i = 0; i < MV_SAMPLE; i++)
                differences[i] = l_load(&b->samples[i][y + down][x + right]) - centre[i];
            m = mv_add_sample(m, differences, *distances++, scale);
        }
    }
    return mv_weighted_squared_correlation(m, scale);
}

ALWAYS_INLINE void vote_weighted(MvBlock *b, int tally, int scale)
{
    const int radius = mv_radius(scale, 1);
    float distances[(2 * MV_MAX_RADIUS + 1) * (2 * MV_MAX_RADIUS + 1)], *next = distances;

    for (int y = -radius; y <= radius; y++)
        for (int x = -radius; x <= radius; x++)
            *next++ = sqrtf((float)(x * x + y * y));
    for (int y = 0; y < b->height; y++)
        for (int x = 0; x < b->width; x += LANES)
            add_vote(b, tally, x, y, correlate_weighted(b, x, y, distances, scale));
}

/* ---- Entry points ---- */

static void prepare(MvBlock *b, int is_weighted)
{
    _Static_assert(COUNT_OF(b->samples) == MV_SAMPLE, "a plane for each channel of both views");

    if (!is_weighted)
        sum_ref_patches(b);
    for (int y = 0; is_weighted && y < b->height + 2 * b->radius; y++)
        for (int x = 0; x < b->width + 2 * b->radius; x += LANES)
            store_sample(b, 0, x, y, l_load_i32(&b->ref[y][x]), l_load_i32(&b->ref_colors[y][x]));
}

ALWAYS_INLINE void warp_block(MvBlock *b, MvWarp warp, MvPicture other, float step, int is_weighted)
{
    const int width = b->width + 2 * b->radius, height = b->height + 2 * b->radius;

    for (int y = 0; y < height; y++) {
        const float row = b->ys[y];

        for (int x = 0; x < width; x += LANES) {
            const MvPosition position =
                mv_project(warp, l_load(&b->xs[x]), row,
                           l_load(&b->levels[y][x]) + l_load(&b->steps[y][x]) * step);
            const li32 value = mv_value_at(other.values, warp.grid.pitch, position);

            l_store(&b->margin[y][x], position.margin);
            if (is_weighted)
                store_sample(b, MV_CHANNELS, x, y, value,
                             mv_color_at(other.colors, warp.grid.pitch, position));
            else
                l_store_i32(&b->other[y][x], value);
        }
    }
}

static void vote(MvBlock *b, const MvWarp *warp, const MvPicture *other, int step, int tally)
{
    if (!other->colors) {
        warp_block(b, *warp, *other, (float)step, 0);
        if (b->scale == MV_COARSE)
            vote_unweighted(b, tally, MV_COARSE);
        else
            vote_unweighted(b, tally, MV_FINE);
        return;
    }
    warp_block(b, *warp, *other, (float)step, 1);
    if (b->scale == MV_COARSE)
        vote_weighted(b, tally, MV_COARSE);
    else
        vote_weighted(b, tally, MV_FINE);
}

static void cost(MvBlock *b, int tally)
{
    for (int y = 0; y < b->height; y++)
        for (int x = 0; x < b->width; x += LANES)
            l_store_i32(&b->tallies[tally][y][x], mv_cost(l_load_i32(&b->tallies[tally][y][x])));
}

static void peak(float (*out)[MV_BLOCK_PITCH], const MvBlock *b, int y)
{
    const float *levels = &b->levels[y + b->radius][b->radius],
                *steps = &b->steps[y + b->radius][b->radius];

    for (int x = 0; x < b->width; x += LANES) {
        li32 tallies[MV_STEPS];

        UNROLL
        for (int i = 0; i < MV_STEPS; i++)
            tallies[i] = l_load_i32(&b->tallies[i][y][x]);
        const MvPeak found = mv_peak(tallies);

        l_store(&out[0][x], l_load(levels + x) + l_load(steps + x) * found.steps);
        l_store(&out[1][x], found.data_weight);
        l_store(&out[2][x], found.similarity);
    }
}

/* At the left and right edges, a pixel stands in for its missing neighbour. */
static void descend(float *out, const float *const *rows, const float *targets,
                    const float *data_weights, int width)
{
    static const float lanes[] = { 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15 };
    const float *above = rows[0], *row = rows[1], *below = rows[2];

    for (int x = 0; x < width; x += LANES) {
        const lf32 level = l_load(row + x), column = l_load(lanes) + (float)x;
        const lf32 adjacent[4] = { l_select(l_less(l_splat(0), column), l_load(row + x - 1), level),
                                   l_select(l_less(column, l_splat((float)(width - 1))),
                                            l_load(row + x + 1), level),
                                   l_load(above + x), l_load(below + x) };

        l_store(out + x,
                targets ? mv_descend(level, adjacent, l_load(targets + x), l_load(data_weights + x))
                        : mv_descend(level, adjacent, level, l_splat(0)));
    }
}

const MultiviewDsp SIMD_NAME(fovea_multiview_dsp) = { prepare, vote, cost, peak, descend };
