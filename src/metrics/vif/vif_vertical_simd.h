/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The layout of a tile's scratch memory, and VIF's pass down the columns. Part of vif_simd.c. */
#ifndef FOVEA_METRICS_VIF_VIF_VERTICAL_SIMD_H
#define FOVEA_METRICS_VIF_VIF_VERTICAL_SIMD_H

#include "image/window_simd.h"
#include "metrics/vif/vif_dsp.h"

enum {
    ROWS = VIF_STRIP_ROWS,
    PHASES = 4,
    GROUP = PHASES * LANES,
    TILE_GROUPS = VIF_TILE_COLUMNS / GROUP,
    MARGIN_PAIRS = ROW_MARGIN / 2,
    INPUT_PAIRS = VIF_INPUT_ROWS / 2,
};

_Static_assert(TILE_GROUPS < 64, "a bit for each group");

#define SIGN_BIT UINT32_C(0x80000000)

/* One group of the input, as pairs of rows. */
typedef struct Staged {
    vu32 pairs[PHASES][INPUT_PAIRS];
} Staged;

/* A row that has been filtered down the columns: phases 0 and 1 as pairs, and phases 2 and 3. */
typedef struct FilteredRow {
    vu32 pairs[2][TILE_GROUPS + 1];
} FilteredRow;

typedef struct FilteredProduct {
    FilteredRow high[ROWS], low[ROWS];
} FilteredProduct;

/* What a picture carries from one tile to the next. */
typedef struct Filtered {
    FilteredRow mean[ROWS], halved[ROWS / 2];
    FilteredProduct square, cross;
} Filtered;

/* One row of one group. */
typedef struct Cell {
    vu32 mean[PHASES], variance[PHASES];
} Cell;

typedef struct Scratch {
    Staged reference_input[TILE_GROUPS + 1], rendition_input;
    Cell reference[ROWS * TILE_GROUPS], rendition[ROWS * TILE_GROUPS];
    int textured[ROWS * TILE_GROUPS]; /* the cells that have a textured position */
    uint64_t textured_groups;         /* a bit for each group that has such a cell */
    Filtered pictures[];
} Scratch;

/* Constants of one instance of the kernel. */
typedef struct Shape {
    int scale, is_8bit;
} Shape;

/* Where a tile lies. */
typedef struct Span {
    int x, groups, columns, rows;
} Span;

static size_t scratch_size(int picture_count)
{
    return sizeof(Scratch) + picture_count * sizeof(Filtered);
}

/* ---- Vertical pass ---- */

/* Interleaves two rows into phases 2h and 2h + 1 of a pair. `x` is where the group starts. */
ALWAYS_INLINE void stage(Staged *out, int pair, int h, const int16_t *const *rows, int x)
{
    vu32 columns[2];

    UNROLL
    for (int r = 0; r < 2; r++) {
        const int16_t *row = rows[2 * pair + r] + x;
        const vu32 left = v_load(row), right = v_load(row + WORDS);
        columns[r] = h ? v_odd_lanes(left, right) : v_even_lanes(left, right);
    }
    out->pairs[2 * h][pair] = v_low_halves(columns[0], columns[1]);
    out->pairs[2 * h + 1][pair] = v_high_halves(columns[0], columns[1]);
}

/* Also stages the input, whose loads and shuffles then hide behind these multiplies. */
ALWAYS_INLINE void mean_vertical(const Window *window, FilteredRow *out, int group, Staged *staged,
                                 const int16_t *const *rows, int x)
{
    UNROLL
    for (int h = 0; h < 2; h++) {
        vu32 means[2][ROWS];
        UNROLL
        for (int p = 0; p < 2; p++) {
            WindowSums sums;
            window_begin(&sums, window, ROWS / 2, WINDOW_HALF);
            FOR_WINDOW_PAIRS (i, window, ROWS / 2) {
                if (p == 0)
                    stage(staged, MARGIN_PAIRS + i, h, rows, x);
                window_feed(&sums, window, ROWS / 2, i, staged->pairs[2 * h + p][MARGIN_PAIRS + i]);
            }
            window_end(&sums, window, ROWS / 2, means[p]);
            /* Makes the compiler read the other phase back, and not spill it as well. */
            __asm__("" : "+r"(staged));
        }
        UNROLL
        for (int y = 0; y < ROWS; y++)
            out[y].pairs[h][group] = v_high_halves(means[0][y], means[1][y]);
    }
}

ALWAYS_INLINE void halve_vertical(const Window *window, FilteredRow *out, int group,
                                  const Staged *in)
{
    for (int h = 0; h < 2; h++) {
        vu32 sums[2][ROWS];
        UNROLL
        for (int p = 0; p < 2; p++)
            window_filter(window, in->pairs[2 * h + p] + MARGIN_PAIRS, ROWS / 2, WINDOW_HALF,
                          sums[p]);
        UNROLL
        for (int y = 0; y < ROWS; y += 2)
            out[y / 2].pairs[h][group] = v_high_halves(sums[0][y], sums[1][y]);
    }
}

/*
 * The rounded blur of a 32-bit quantity, minus 2^31, comes from two planes of flipped words. It is
 * the high plane's sum plus the high word of the low plane's sum. The latter starts from this
 * value, which undoes the plane's flip and rounds.
 */
#define LOW_PLANE_START (SIGN_BIT + WINDOW_HALF)

ALWAYS_INLINE void product_plane_vertical(const Window *window, const vu32 *a, const vu32 *b,
                                          int is_low, vu32 *out)
{
    WindowSums sums;

    window_begin(&sums, window, ROWS / 2, is_low ? LOW_PLANE_START : 0);
    FOR_WINDOW_PAIRS (i, window, ROWS / 2) {
        const vu32 x = v_flip_words(a[MARGIN_PAIRS + i]), y = v_flip_words(b[MARGIN_PAIRS + i]);
        const vu32 word = is_low ? (vu32)((vu16)x * (vu16)y) : v_mulhi_u16(x, y);
        window_feed(&sums, window, ROWS / 2, i, v_flip_words(word));
    }
    window_end(&sums, window, ROWS / 2, out);
}

ALWAYS_INLINE void store_product(FilteredProduct *out, int y, int h, int group, vu32 first,
                                 vu32 second)
{
    out->high[y].pairs[h][group] = v_high_halves(first, second);
    out->low[y].pairs[h][group] = v_flip_words(v_low_halves(first, second));
}

ALWAYS_INLINE void product_vertical(Shape shape, FilteredProduct *out, int group, const Staged *a,
                                    const Staged *b)
{
    const Window *window = &vif_windows[shape.scale];

    for (int h = 0; h < 2; h++) {
        vu32 sums[2][ROWS], low[ROWS];
        UNROLL
        for (int p = 0; p < 2; p++) {
            product_plane_vertical(window, a->pairs[2 * h + p], b->pairs[2 * h + p], 0, sums[p]);
            if (shape.is_8bit) /* the low plane is all zeros */
                continue;
            product_plane_vertical(window, a->pairs[2 * h + p], b->pairs[2 * h + p], 1, low);
            UNROLL
            for (int y = 0; y < ROWS; y++)
                sums[p][y] += low[y] >> WINDOW_BITS;
        }
        UNROLL
        for (int y = 0; y < ROWS; y++)
            store_product(out, y, h, group, sums[0][y], sums[1][y]);
    }
}

/* One phase of 8-bit samples, filtered down the columns. */
typedef struct FoldedPhase {
    vu32 mean[ROWS], square[ROWS], halved[ROWS];
} FoldedPhase;

/*
 * 8-bit samples have the spare bit that folding needs. So do their squares, once they are centred:
 * a sample is 128 + e, so its square is e * e plus terms that the mean's sum already holds.
 */
ALWAYS_INLINE void fold_phase(FoldedPhase *out, const vu32 *staged)
{
    const uint32_t offset = 1 << 13; /* e * e is at most twice this */
    const uint32_t square_start = (offset << WINDOW_BITS) - (1U << 30) - WINDOW_HALF;
    vu32 in[INPUT_PAIRS];

    /* These make the compiler read the inputs back, and not spill them as well. */
    __asm__("" : "+r"(staged));
    UNROLL
    for (int i = 0; i < INPUT_PAIRS; i++)
        in[i] = (vu32)((vi16)staged[i] >> 1);
    UNROLL
    for (int y = 0; y < ROWS; y++)
        out->mean[y] = out->halved[y] = v_splat(WINDOW_HALF);
    window_fold(&vif_windows[1], 2, in + MARGIN_PAIRS, ROWS / 2, out->halved);
    window_fold(&vif_windows[0], 2, in + MARGIN_PAIRS, ROWS / 2, out->mean);

    __asm__("" : "+r"(staged));
    UNROLL
    for (int i = 0; i < INPUT_PAIRS; i++)
        in[i] = (vu32)((vu16)v_mulhi_i16(staged[i], staged[i]) - (uint16_t)offset);
    UNROLL
    for (int y = 0; y < ROWS; y++)
        out->square[y] = out->mean[y] + square_start;
    window_fold(&vif_windows[0], 1, in + MARGIN_PAIRS, ROWS / 2, out->square);
}

/* Does the work of mean_vertical(), halve_vertical() and the square's product_vertical(). */
ALWAYS_INLINE void fold_vertical(Filtered *out, int group, Staged *staged,
                                 const int16_t *const *rows, int x)
{
    for (int h = 0; h < 2; h++) {
        FoldedPhase a, b;

        UNROLL
        for (int i = 0; i < INPUT_PAIRS; i++)
            stage(staged, i, h, rows, x);
        fold_phase(&a, staged->pairs[2 * h]);
        fold_phase(&b, staged->pairs[2 * h + 1]);
        UNROLL
        for (int y = 0; y < ROWS; y++) {
            out->mean[y].pairs[h][group] = v_high_halves(a.mean[y], b.mean[y]);
            store_product(&out->square, y, h, group, a.square[y], b.square[y]);
            if (y % 2 == 0)
                out->halved[y / 2].pairs[h][group] = v_high_halves(a.halved[y], b.halved[y]);
        }
    }
}

ALWAYS_INLINE void carry(FilteredRow *rows, int count)
{
    UNROLL
    for (int y = 0; y < count; y++) {
        rows[y].pairs[0][0] = rows[y].pairs[0][TILE_GROUPS];
        rows[y].pairs[1][0] = rows[y].pairs[1][TILE_GROUPS];
    }
}

/* Fills in a picture's Filtered for this tile. Its first group may be the previous tile's last. */
ALWAYS_INLINE void filter_vertical(Shape shape, Scratch *scratch, const VifTile *tile, int p,
                                   Span span)
{
    const Window *window = &vif_windows[shape.scale];
    Filtered *out = &scratch->pictures[p];
    /*
     * Only textured cells need the covariance. They read into the next group, and the next tile's
     * are not known yet.
     */
    const uint64_t crossed =
        p ? scratch->textured_groups | scratch->textured_groups << 1 | UINT64_C(1) << TILE_GROUPS
          : 0;

    if (tile->continues) {
        carry(out->mean, ROWS);
        carry(out->halved, ROWS / 2);
        carry(out->square.high, ROWS);
        carry(out->square.low, ROWS);
    }
    if (tile->continues && p) {
        carry(out->cross.high, ROWS);
        carry(out->cross.low, ROWS);
    }
    for (int g = tile->continues; g <= span.groups; g++) {
        Staged *in = p ? &scratch->rendition_input : &scratch->reference_input[g];
        const int16_t *const *rows = tile->pictures[p].rows;
        const int x = span.x + g * GROUP - ROW_MARGIN;

        /* Folding trades a multiply for an add, which gains nothing where the two are fused. */
        if (shape.is_8bit && !DOT_IS_FUSED) {
            fold_vertical(out, g, in, rows, x);
        } else {
            mean_vertical(window, out->mean, g, in, rows, x);
            if (shape.scale + 1 < VIF_SCALES)
                halve_vertical(window + 1, out->halved, g, in);
            product_vertical(shape, &out->square, g, in, in);
        }
        if (crossed >> g & 1)
            product_vertical(shape, &out->cross, g, &scratch->reference_input[g], in);
    }
}

#endif
