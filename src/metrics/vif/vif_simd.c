/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * VIF's local moments in vector code.
 *
 * All filtering is done on pairs of signed words (window_simd.h). A 32-bit quantity travels as two
 * such planes, its high and its low words, and their sums recombine exactly.
 *
 * A lane covers four neighbouring columns, called phases, so a vector covers a group of 4 * LANES
 * columns. Along a row, ten loads then feed all four phases. A tile has a few groups, which stay in
 * the L1 and L2 caches between the pass down the columns and the pass along the rows. The first
 * pass runs one group ahead, since the second reads into the next group.
 */
#include "image/window_simd.h"
#include "metrics/vif/vif_dsp.h"
#include "metrics/vif/vif_information_simd.h"
#include "metrics/vif/vif_vertical_simd.h"

/* ---- Horizontal pass ---- */

ALWAYS_INLINE void filter_horizontal(const Window *window, const WindowTaps *taps,
                                     const FilteredRow *row, int group, uint32_t start, vu32 *out)
{
    WindowSums sums;

    window_begin(&sums, window, PHASES / 2, start);
    FOR_WINDOW_PAIRS (i, window, PHASES / 2) {
        const int pair = MARGIN_PAIRS + i;
        window_feed_with(&sums, window, taps, PHASES / 2, i,
                         v_load((const uint32_t *)&row->pairs[pair & 1][group] + pair / 2));
    }
    window_end(&sums, window, PHASES / 2, out);
}

ALWAYS_INLINE void halve_horizontal(const Window *window, const FilteredRow *in,
                                    const VifPicture *picture, Span span)
{
    WindowTaps taps;

    window_load_taps(&taps, window);
    for (int y = 0; y < ROWS / 2; y++) {
        for (int g = 0; g < span.groups; g++) {
            vu32 sums[PHASES];
            filter_horizontal(window, &taps, &in[y], g, WINDOW_HALF, sums);
            v_store(picture->halved[y] + (span.x + g * GROUP) / 2, v_high_halves(sums[0], sums[2]));
        }
    }
}

ALWAYS_INLINE void product_horizontal(const Window *window, const WindowTaps *taps,
                                      const FilteredProduct *in, int y, int group, vu32 *out)
{
    vu32 low[PHASES];

    filter_horizontal(window, taps, &in->low[y], group, LOW_PLANE_START, low);
    filter_horizontal(window, taps, &in->high[y], group, 0, out);
    UNROLL
    for (int p = 0; p < PHASES; p++)
        out[p] += low[p] >> WINDOW_BITS;
}

/* Rounded, and with the same offset of 2^31 as a blurred product. */
ALWAYS_INLINE vu32 product_of_means(vu32 a, vu32 b)
{
    return v_mul_shift_u32(a, b, (UINT64_C(1) << 63) + (UINT64_C(1) << 31), 32);
}

/* Columns past the picture's edge get a variance of zero, and so count for nothing. */
ALWAYS_INLINE Cell cell_horizontal(const Window *window, const WindowTaps *taps, const Filtered *in,
                                   int y, int group, Span span)
{
    const int columns = span.columns - group * GROUP;
    Cell cell;

    filter_horizontal(window, taps, &in->mean[y], group, SIGN_BIT, cell.mean);
    product_horizontal(window, taps, &in->square, y, group, cell.variance);
    UNROLL
    for (int p = 0; p < PHASES; p++)
        cell.variance[p] -= product_of_means(cell.mean[p], cell.mean[p]);
    if (columns < GROUP) {
        UNROLL
        for (int p = 0; p < PHASES; p++)
            cell.variance[p] =
                v_keep(v_first_lanes((columns - p + PHASES - 1) / PHASES), cell.variance[p]);
    }
    return cell;
}

ALWAYS_INLINE void store_cell(Cell *out, const Cell *cell)
{
    UNROLL
    for (int p = 0; p < PHASES; p++) {
        out->mean[p] = cell->mean[p];
        out->variance[p] = cell->variance[p];
    }
}

ALWAYS_INLINE vmask is_textured(vu32 reference_variance)
{
    return v_less_i32(v_splat(VIF_NOISE - 1), reference_variance);
}

/*
 * Returns the number of textured cells. The list is built without a branch, which would often be
 * mispredicted.
 */
ALWAYS_INLINE int reference_horizontal(Shape shape, Scratch *scratch, Span span)
{
    const Window *window = &vif_windows[shape.scale];
    uint64_t groups = 0;
    int textured = 0;
    WindowTaps taps;

    window_load_taps(&taps, window);
    for (int y = 0; y < span.rows; y++) {
        for (int g = 0; g < span.groups; g++) {
            const Cell cell = cell_horizontal(window, &taps, &scratch->pictures[0], y, g, span);
            const vu32 max_variance = v_max_i32(v_max_i32(cell.variance[0], cell.variance[1]),
                                                v_max_i32(cell.variance[2], cell.variance[3]));
            const int has_texture = v_mask_bits(is_textured(max_variance)) != 0;
            store_cell(&scratch->reference[y * TILE_GROUPS + g], &cell);
            scratch->textured[textured] = y * TILE_GROUPS + g;
            textured += has_texture;
            groups |= (uint64_t)has_texture << g;
        }
    }
    scratch->textured_groups = groups;
    return textured;
}

/* A tile's variances can overflow a lane, but their high words cannot. */
typedef struct FlatSum {
    vu32 wrapped, high;
} FlatSum;

/* Clamps a cell's variances to zero, and adds those at the reference's flat positions. */
ALWAYS_INLINE void add_flat(FlatSum *sum, Cell *cell, const Cell *reference)
{
    vu32 flat[PHASES];

    UNROLL
    for (int p = 0; p < PHASES; p++) {
        cell->variance[p] = v_max_i32(cell->variance[p], v_splat(0));
        flat[p] = v_select(is_textured(reference->variance[p]), v_splat(0), cell->variance[p]);
    }
    UNROLL
    for (int p = 0; p < PHASES; p += 2) {
        sum->wrapped += flat[p] + flat[p + 1];
        sum->high += (flat[p] + flat[p + 1]) >> 16;
    }
}

ALWAYS_INLINE uint64_t flat_total(FlatSum sum)
{
    return (v_sum_u32(sum.high) << 16) + v_sum_u32(sum.wrapped - (sum.high << 16));
}

static uint64_t reference_flat_variance(const Scratch *scratch, Span span)
{
    FlatSum sum = { { 0 }, { 0 } };

    for (int y = 0; y < span.rows; y++) {
        for (int g = 0; g < span.groups; g++) {
            Cell cell = scratch->reference[y * TILE_GROUPS + g];
            add_flat(&sum, &cell, &cell);
        }
    }
    return flat_total(sum);
}

/* Returns the sum of the variances at flat positions. */
ALWAYS_INLINE uint64_t rendition_horizontal(Shape shape, Scratch *scratch, const Filtered *in,
                                            Span span)
{
    const Window *window = &vif_windows[shape.scale];
    FlatSum sum = { { 0 }, { 0 } };
    WindowTaps taps;

    window_load_taps(&taps, window);
    for (int y = 0; y < span.rows; y++) {
        for (int g = 0; g < span.groups; g++) {
            Cell cell = cell_horizontal(window, &taps, in, y, g, span);

            add_flat(&sum, &cell, &scratch->reference[y * TILE_GROUPS + g]);
            store_cell(&scratch->rendition[y * TILE_GROUPS + g], &cell);
        }
    }
    return flat_total(sum);
}

/* ---- Lists of the textured positions ---- */

/* Returns the list's length. */
static int list_reference(const Scratch *scratch, int cells, int32_t *list)
{
    int count = 0;

    for (int i = 0; i < cells; i++) {
        const Cell *cell = &scratch->reference[scratch->textured[i]];
        UNROLL
        for (int p = 0; p < PHASES; p++) {
            const vmask textured = is_textured(cell->variance[p]);
            v_store(list + count, v_compress(textured, cell->variance[p]));
            count += v_mask_count(textured);
        }
    }
    return count;
}

static void list_positions(const Scratch *scratch, int cells, int32_t *list)
{
    for (int i = 0; i < cells; i++) {
        const int index = scratch->textured[i];
        const int first = index * GROUP;

        for (int p = 0; p < PHASES; p++) {
            const vmask textured = is_textured(scratch->reference[index].variance[p]);
            v_store(list, v_compress(textured, v_lane_index() * PHASES + (first + p)));
            list += v_mask_count(textured);
        }
    }
}

/* Only textured cells need the covariance, so its pass along the rows is done here. */
ALWAYS_INLINE void list_rendition(const Window *window, const Scratch *scratch, const Filtered *in,
                                  int cells, int32_t *variances, int32_t *covariances)
{
    WindowTaps taps;

    window_load_taps(&taps, window);
    for (int i = 0, count = 0; i < cells; i++) {
        const unsigned index = scratch->textured[i];
        const Cell *reference = &scratch->reference[index], *rendition = &scratch->rendition[index];
        vu32 covariance[PHASES];

        product_horizontal(window, &taps, &in->cross, (int)(index / TILE_GROUPS),
                           (int)(index % TILE_GROUPS), covariance);
        UNROLL
        for (int p = 0; p < PHASES; p++) {
            const vmask textured = is_textured(reference->variance[p]);
            covariance[p] -= product_of_means(reference->mean[p], rendition->mean[p]);
            v_store(variances + count, v_compress(textured, rendition->variance[p]));
            v_store(covariances + count, v_compress(textured, covariance[p]));
            count += v_mask_count(textured);
        }
    }
}

static Span span_of(const VifTile *tile)
{
    return (Span){ tile->x, (tile->width + GROUP - 1) / GROUP, tile->width, tile->height };
}

ALWAYS_INLINE int moments_of_shape(Shape shape, const VifTile *tile)
{
    const Window *window = &vif_windows[shape.scale];
    const Span span = span_of(tile);
    Scratch *scratch = tile->scratch;
    uint64_t rest = tile->renditions;
    int cells = 0, count = 0;

    for (int p = 0;; p = 1 + __builtin_ctzll(rest), rest &= rest - 1) {
        VifPicture *picture = &tile->pictures[p];
        const Filtered *filtered = &scratch->pictures[p];

        filter_vertical(shape, scratch, tile, p, span);
        if (shape.scale + 1 < VIF_SCALES)
            halve_horizontal(window + 1, filtered->halved, picture, span);
        if (p == 0) {
            cells = reference_horizontal(shape, scratch, span);
            count = list_reference(scratch, cells, picture->variance);
        } else {
            picture->flat_variance = rendition_horizontal(shape, scratch, filtered, span);
            list_rendition(window, scratch, filtered, cells, picture->variance,
                           picture->covariance);
        }
        if (!rest)
            break;
    }
    if (tile->positions)
        list_positions(scratch, cells, tile->positions);
    if (tile->needs_flat_reference)
        tile->pictures->flat_variance = reference_flat_variance(scratch, span);
    return count;
}

#define DEFINE_MOMENTS(name, scale, is_8bit)                                                       \
    static int name(const VifTile *tile)                                                           \
    {                                                                                              \
        return moments_of_shape((Shape){ scale, is_8bit }, tile);                                  \
    }

DEFINE_MOMENTS(moments_8bit, 0, 1)
DEFINE_MOMENTS(moments_0, 0, 0)
DEFINE_MOMENTS(moments_1, 1, 0)
DEFINE_MOMENTS(moments_2, 2, 0)
DEFINE_MOMENTS(moments_3, 3, 0)

static int moments(const VifTile *tile)
{
    static int (*const by_scale[VIF_SCALES])(const VifTile *) = { moments_0, moments_1, moments_2,
                                                                  moments_3 };
    return tile->is_8bit && tile->scale == 0 ? moments_8bit(tile) : by_scale[tile->scale](tile);
}

ALWAYS_INLINE void halve_with(const Window *window, const VifPicture *picture, Span span)
{
    FilteredRow filtered[ROWS / 2];

    for (int g = 0; g <= span.groups; g++) {
        Staged in;

        UNROLL
        for (int h = 0; h < 2; h++)
            FOR_WINDOW_PAIRS (i, window, ROWS / 2)
                stage(&in, MARGIN_PAIRS + i, h, picture->rows, span.x + g * GROUP - ROW_MARGIN);
        halve_vertical(window, filtered, g, &in);
    }
    halve_horizontal(window, filtered, picture, span);
}

static void halve(const VifTile *tile, const VifPicture *picture)
{
    if (tile->scale == 0)
        halve_with(&vif_windows[1], picture, span_of(tile));
    else if (tile->scale == 1)
        halve_with(&vif_windows[2], picture, span_of(tile));
    else
        halve_with(&vif_windows[3], picture, span_of(tile));
}

const VifDsp SIMD_NAME(fovea_vif_dsp) = { scratch_size,   moments,        halve,
                                          reference_info, distorted_info, lost_info };
