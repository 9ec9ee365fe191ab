/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Turns rows into CAMBI's first scale: resampled, as ten-bit codes, smoothed, with flat areas
 * marked. Each step needs rows below its own, so each runs a little behind the one before.
 */
#include <string.h>

#include "metrics/cambi/cambi.h"

enum {
    FLAT_SIDE = 2 * CAMBI_FLAT_RADIUS + 1,
    KEPT_ROWS = CAMBI_FLAT_RADIUS + 2, /* from the row being marked to the newest */
};

typedef struct Rows {
    uint16_t *first;
    ptrdiff_t stride;
    int count;
} Rows;

struct CambiPicture {
    CambiAnalysis analysis;
    const CambiDsp *dsp;
    int threshold;
    int *columns, *rows; /* the source index of each output column and row */
    int next_row;
    int16_t *resampled;
    uint16_t *pairs, *zero_gradient_sums;
    Rows codes, zero_gradients;
    CambiPlane plane;
};

uint16_t *fovea_cambi_rows(Arena *arena, int width, int count)
{
    uint16_t *rows =
        fovea_arena_reserve(arena, CAMBI_SLACK + cambi_stride(width) * count, sizeof(*rows));
    return rows ? rows + CAMBI_SLACK : NULL;
}

static Rows new_rows(Arena *arena, int width, int count)
{
    return (Rows){ fovea_cambi_rows(arena, width, count), cambi_stride(width), count };
}

static uint16_t *row_of(const Rows *rows, int y)
{
    return rows->first + y % rows->count * rows->stride;
}

/* No filter is applied. Accumulating the position in a float is part of CAMBI's definition. */
void fovea_cambi_resample_indices(int *indices, int input_size, int size)
{
    const float ratio = (float)input_size / (float)size;
    float position = ratio / 2 - 0.5F;

    for (int i = 0; i < size; i++) {
        indices[i] = MIN((int)(position + 0.5), input_size - 1);
        position += ratio;
    }
}

CambiPicture *fovea_cambi_picture_new(const CambiAnalysis *a, FoveaCpuLevel cpu, Arena *arena)
{
    CambiPicture *p = ARENA_NEW(arena, CambiPicture, 1);

    if (!p)
        return NULL;
    *p = (CambiPicture){
        .dsp = DSP_FOR_LEVEL(fovea_cambi_dsp, cpu),
        .columns = ARENA_NEW(arena, int, a->width),
        .rows = ARENA_NEW(arena, int, a->height),
        .pairs = fovea_cambi_rows(arena, a->width, 1),
        .codes = new_rows(arena, a->width, KEPT_ROWS),
        .zero_gradients = new_rows(arena, a->width, FLAT_SIDE),
        .zero_gradient_sums = fovea_cambi_rows(arena, a->width, 1),
        .resampled = ARENA_NEW(arena, int16_t, a->width + CAMBI_SLACK),
        .plane.samples = fovea_cambi_rows(arena, a->width, a->height),
    };
    return p;
}

static void start(CambiPicture *p, const CambiAnalysis *a)
{
    p->analysis = *a;
    p->next_row = 0;
    p->threshold = cambi_flat_threshold(a);
    fovea_cambi_resample_indices(p->columns, a->input_width, a->width);
    fovea_cambi_resample_indices(p->rows, a->input_height, a->height);
    p->plane.width = ceil_shift(a->width, a->halved);
    p->plane.height = ceil_shift(a->height, a->halved);
    p->plane.stride = cambi_stride(p->plane.width);
    memset(p->zero_gradient_sums, 0, a->width * sizeof(uint16_t));
    memset(p->zero_gradients.first, 0,
           p->zero_gradients.count * p->zero_gradients.stride * sizeof(uint16_t));
}

/* The sums must hold the rows within CAMBI_FLAT_RADIUS of y. */
static void mark_row(const CambiPicture *p, int y)
{
    const CambiAnalysis *a = &p->analysis;

    if (y < 0 || (a->halved && y % 2))
        return;
    memset(p->zero_gradient_sums + a->width, 0, CAMBI_FLAT_RADIUS * sizeof(uint16_t));
    p->dsp->mark_flat(p->plane.samples + (y >> a->halved) * p->plane.stride, row_of(&p->codes, y),
                      p->zero_gradient_sums, p->threshold, a->halved, p->plane.width);
}

/* A neighbour outside the picture counts as equal. */
static void count_row(const CambiPicture *p, int y)
{
    const CambiAnalysis *a = &p->analysis;

    p->dsp->count_zero_gradient(p->zero_gradient_sums, row_of(&p->zero_gradients, y),
                                row_of(&p->codes, y), row_of(&p->codes, MIN(y + 1, a->height - 1)),
                                a->width);
    mark_row(p, y - CAMBI_FLAT_RADIUS);
}

/* Rows below the picture add nothing to the zero-gradient sums. */
static void finish(const CambiPicture *p)
{
    const CambiAnalysis *a = &p->analysis;

    count_row(p, a->height - 1);
    for (int y = a->height; y < a->height + CAMBI_FLAT_RADIUS; y++) {
        const uint16_t *leaving = row_of(&p->zero_gradients, y);

        for (int x = 0; x < a->width; x++)
            p->zero_gradient_sums[x] -= leaving[x];
        mark_row(p, y - CAMBI_FLAT_RADIUS);
    }
}

/* Call this when row y has been added to `codes`. */
static void add_codes(const CambiPicture *p, int y)
{
    const int width = p->analysis.width;
    uint16_t *codes = row_of(&p->codes, y);

    codes[width] = codes[width - 1];
    if (y > 0)
        count_row(p, y - 1);
    if (y == p->analysis.height - 1)
        finish(p);
}

/* Completes row y, given the one below. At the edges the mean is of the samples that exist. */
static void add_smoothed(const CambiPicture *p, int y, const int16_t *below)
{
    const int last = p->analysis.width - 1;
    const int16_t edge[2] = { below[last], below[last] };
    uint16_t *codes = row_of(&p->codes, MAX(y, 0)), edge_pair = p->pairs[last];

    p->dsp->to_smooth_codes(codes, p->pairs, below, last);
    p->pairs[last] = edge_pair;
    fovea_cambi_dsp_c.to_smooth_codes(codes + last, p->pairs + last, edge, 1);
    if (y >= 0)
        add_codes(p, y);
}

static void add_row(const CambiPicture *p, const int16_t *row, int y)
{
    const CambiAnalysis *a = &p->analysis;

    if (a->width != a->input_width) {
        for (int x = 0; x < a->width; x++)
            p->resampled[x] = row[p->columns[x]];
        row = p->resampled;
    }
    if (a->smooths) {
        add_smoothed(p, y - 1, row);
        if (y == a->height - 1)
            add_smoothed(p, y, row);
    } else {
        p->dsp->to_codes(row_of(&p->codes, y), row, a->width);
        add_codes(p, y);
    }
}

CambiPlane fovea_cambi_picture_add(CambiPicture *p, const CambiAnalysis *analysis,
                                   const RowRing *ring, int begin, int end, Prefetcher *prefetcher)
{
    if (begin == 0)
        start(p, analysis);
    for (; p->next_row < analysis->height && p->rows[p->next_row] < end; p->next_row++) {
        prefetch_step(prefetcher);
        add_row(p, ring_slot(ring, p->rows[p->next_row]), p->next_row);
    }
    return p->plane;
}
