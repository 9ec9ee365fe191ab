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
    const CambiAnalysis *analysis;
    const CambiDsp *dsp;
    int threshold;
    int *columns, *rows; /* the input's, for each of the analysis */
    int next_row;
    int16_t *picked;
    uint16_t *pairs, *level_sums;
    Rows codes, levels;
    CambiPlane plane;
};

uint16_t *fovea_cambi_rows(Arena *arena, int width, int count, ptrdiff_t *stride)
{
    const int line = FOVEA_ALIGNMENT / sizeof(uint16_t);

    /* A row's slack is shared with the next one's, whose samples it must not reach. */
    *stride = ALIGN_UP(width + CAMBI_SLACK, line) | line;
    uint16_t *rows = ARENA_NEW(arena, uint16_t, CAMBI_SLACK + *stride * count);
    return rows ? rows + CAMBI_SLACK : NULL;
}

static Rows new_rows(Arena *arena, int width, int count)
{
    Rows rows = { .count = count };

    rows.first = fovea_cambi_rows(arena, width, count, &rows.stride);
    return rows;
}

static uint16_t *row_of(const Rows *rows, int y)
{
    return rows->first + y % rows->count * rows->stride;
}

/* It picks samples without a filter. The running binary32 sum is part of the definition. */
static int *plan_picks(Arena *arena, int input_size, int size)
{
    int *picks = ARENA_NEW(arena, int, size);
    const float ratio = (float)input_size / (float)size;
    float position = ratio / 2 - 0.5F;

    for (int i = 0; picks && i < size; i++) {
        picks[i] = MIN((int)(position + 0.5), input_size - 1);
        position += ratio;
    }
    return picks;
}

CambiPicture *fovea_cambi_picture_new(const CambiAnalysis *a, FoveaCpuLevel cpu, Arena *arena)
{
    CambiPicture *p = ARENA_NEW(arena, CambiPicture, 1);

    if (!p)
        return NULL;
    *p = (CambiPicture){
        .analysis = a,
        .dsp = DSP_FOR_LEVEL(fovea_cambi_dsp, cpu),
        /* A larger picture must be flatter. */
        .threshold = (15 + 3 * ceil_log2((a->width / 64) * (a->height / 64))) / 2,
        .columns = a->width != a->input_width ? plan_picks(arena, a->input_width, a->width) : NULL,
        .rows = plan_picks(arena, a->input_height, a->height),
        .pairs = new_rows(arena, a->width, 1).first,
        .codes = new_rows(arena, a->width, KEPT_ROWS),
        .levels = new_rows(arena, a->width, FLAT_SIDE),
        .level_sums = new_rows(arena, a->width, 1).first,
        .picked = ARENA_NEW(arena, int16_t, a->width + CAMBI_SLACK),
        .plane = { .width = ceil_shift(a->width, a->halved),
                   .height = ceil_shift(a->height, a->halved) },
    };
    p->plane.samples = fovea_cambi_rows(arena, p->plane.width, p->plane.height, &p->plane.stride);
    return p;
}

/* The sums must hold the rows within CAMBI_FLAT_RADIUS of y. */
static void mark_row(const CambiPicture *p, int y)
{
    const CambiAnalysis *a = p->analysis;

    if (y < 0 || (a->halved && y % 2))
        return;
    memset(p->level_sums + a->width, 0, CAMBI_FLAT_RADIUS * sizeof(uint16_t));
    p->dsp->mark_flat(p->plane.samples + (y >> a->halved) * p->plane.stride, row_of(&p->codes, y),
                      p->level_sums, p->threshold, a->halved, p->plane.width);
}

/* A neighbour outside the picture counts as equal. */
static void count_row(const CambiPicture *p, int y)
{
    const CambiAnalysis *a = p->analysis;

    p->dsp->count_level(p->level_sums, row_of(&p->levels, y), row_of(&p->codes, y),
                        row_of(&p->codes, MIN(y + 1, a->height - 1)), a->width);
    mark_row(p, y - CAMBI_FLAT_RADIUS);
}

/* Rows below the picture have no level sample. This leaves all counts at 0, for the next frame. */
static void finish(const CambiPicture *p)
{
    const CambiAnalysis *a = p->analysis;

    count_row(p, a->height - 1);
    for (int y = a->height; y < a->height + FLAT_SIDE; y++) {
        uint16_t *leaving = row_of(&p->levels, y);

        for (int x = 0; x < a->width; x++)
            p->level_sums[x] -= leaving[x];
        memset(leaving, 0, a->width * sizeof(*leaving));
        if (y - CAMBI_FLAT_RADIUS < a->height)
            mark_row(p, y - CAMBI_FLAT_RADIUS);
    }
}

/* Row y has just joined `codes`. */
static void add_codes(const CambiPicture *p, int y)
{
    const int width = p->analysis->width;
    uint16_t *codes = row_of(&p->codes, y);

    codes[width] = codes[width - 1];
    if (y > 0)
        count_row(p, y - 1);
    if (y == p->analysis->height - 1)
        finish(p);
}

/* Completes row y, given the one below. At the edges the mean is of the samples that exist. */
static void add_smoothed(const CambiPicture *p, int y, const int16_t *below)
{
    const int last = p->analysis->width - 1;
    const int16_t edge[2] = { below[last], below[last] };
    uint16_t *codes = row_of(&p->codes, MAX(y, 0)), edge_pair = p->pairs[last];

    p->dsp->to_smooth_codes(codes, p->pairs, below, last);
    p->pairs[last] = edge_pair;
    fovea_cambi_dsp_c.to_smooth_codes(codes + last, p->pairs + last, edge, 1);
    if (y >= 0)
        add_codes(p, y);
}

static void add_row(const CambiPicture *p, const int16_t *row, int y, int smooths)
{
    const CambiAnalysis *a = p->analysis;

    if (p->columns) {
        for (int x = 0; x < a->width; x++)
            p->picked[x] = row[p->columns[x]];
        row = p->picked;
    }
    if (smooths) {
        add_smoothed(p, y - 1, row);
        if (y == a->height - 1)
            add_smoothed(p, y, row);
    } else {
        p->dsp->to_codes(row_of(&p->codes, y), row, a->width);
        add_codes(p, y);
    }
}

CambiPlane fovea_cambi_picture_add(CambiPicture *p, const RowRing *ring, int begin, int end,
                                   int smooths)
{
    if (begin == 0)
        p->next_row = 0;
    for (; p->next_row < p->analysis->height && p->rows[p->next_row] < end; p->next_row++)
        add_row(p, ring_slot(ring, p->rows[p->next_row]), p->next_row, smooths);
    return p->plane;
}
