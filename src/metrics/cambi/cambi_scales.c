/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Finds a picture's banding at each of five scales. Each scale overwrites the one before. */
#include <math.h>

#include "metrics/cambi/cambi.h"

enum {
    MODE_TAPS = 3,
    SEVERE_SCORE = 24, /* white in a map */
};

struct CambiScorer {
    const CambiAnalysis *analysis; /* of the current picture */
    const CambiDsp *dsp;
    const CambiPoolDsp *pool_dsp;
    CambiCounts counts; /* all 0 between scales, since each added row is also removed */
    CambiRuns *runs;    /* a ring: the window's rows, and one that leaves it */
    uint16_t *filtered; /* a ring of MODE_TAPS horizontally filtered rows, then the output row */
    uint16_t *scratch;
    ptrdiff_t stride; /* of both */
    float *banding;
};

static int run_rows(const CambiAnalysis *a)
{
    return 2 * a->radius + 2;
}

static int reach_of(int radius)
{
    return (radius + CAMBI_GROUP - 1) / CAMBI_GROUP;
}

/* `radius` must not exceed the one that the histograms were allocated for. */
static void set_radius(CambiCounts *counts, int radius)
{
    const int reach = reach_of(radius), span = 2 * reach + 1;

    counts->radius = radius;
    counts->reach = reach;
    for (int n = 0; n <= CAMBI_GROUP; n++) {
        for (int i = 0; i < span * CAMBI_GROUP; i++) {
            const int x = i - reach * CAMBI_GROUP;
            const int held = MIN(n, x + radius + 1) - MAX(0, x - radius);

            counts->ramps[n * span + i / CAMBI_GROUP].at[i % CAMBI_GROUP] = MAX(held, 0);
        }
    }
}

void fovea_cambi_counts_init(CambiCounts *counts, int width, int radius, int max_code,
                             int step_count, Arena *arena)
{
    const int reach = reach_of(radius);
    const int groups = (width + CAMBI_GROUP - 1) / CAMBI_GROUP + 2 * reach;
    /* Steps reach below 0 and above the largest value, where nothing is counted. */
    const int margin = step_count + 1;
    /* An odd number of cache lines, so that the groups of a value fall in different sets. */
    const int stride = ALIGN_UP(max_code + 2 * margin, 2) | 2;
    CambiLine *lines = fovea_arena_reserve(arena, (size_t)groups * stride, sizeof(*lines));
    CambiLine *ramps = ARENA_NEW(arena, CambiLine, (CAMBI_GROUP + 1) * (2 * reach + 1));

    if (arena->failed)
        return;
    *counts = (CambiCounts){ .lines = lines + margin - 1, .stride = stride, .ramps = ramps };
    set_radius(counts, radius);
}

CambiScorer *fovea_cambi_scorer_new(const CambiAnalysis *a, FoveaCpuLevel cpu, Arena *arena)
{
    CambiScorer *s = ARENA_NEW(arena, CambiScorer, 1);

    if (!s)
        return NULL;
    s->dsp = DSP_FOR_LEVEL(fovea_cambi_dsp, cpu);
    s->pool_dsp = DSP_FOR_LEVEL(fovea_cambi_pool_dsp, cpu);
    fovea_cambi_counts_init(&s->counts, a->width, a->radius, a->visibility->max_code,
                            a->visibility->steps.count, arena);
    s->runs = ARENA_NEW(arena, CambiRuns, run_rows(a));
    for (int i = 0; i < run_rows(a) && !arena->failed; i++)
        s->runs[i].runs = ARENA_NEW(arena, uint32_t, a->width + CAMBI_SLACK);
    s->stride = cambi_stride(a->width);
    s->filtered = fovea_cambi_rows(arena, a->width, MODE_TAPS + 1);
    s->scratch = fovea_cambi_rows(arena, a->width, 1 + a->visibility->steps.count);
    s->banding =
        fovea_arena_reserve(arena, (size_t)a->width * a->height + CAMBI_SLACK, sizeof(float));
    return s;
}

static uint16_t *first_pass(const CambiScorer *s, int y)
{
    return s->filtered + y % MODE_TAPS * s->stride;
}

static void filter_horizontal(const CambiScorer *s, const CambiPlane *plane, int y)
{
    const uint16_t *row = plane->samples + y * plane->stride;
    uint16_t *out = first_pass(s, y);

    /* The first scale has left the L1 and L2 caches since it was made. */
    for (int x = 0; x < plane->width; x += FOVEA_ALIGNMENT / sizeof(*row))
        prefetch(row + x, 2 * plane->stride * (ptrdiff_t)sizeof(*row));
    s->dsp->mode_filter(out, row - 1, row, row + 1, plane->width);
    out[0] = row[0];
    out[plane->width - 1] = row[plane->width - 1];
}

/*
 * Applies the mode filter. The top and bottom rows are output unfiltered, but are inputs to their
 * neighbours.
 */
static const uint16_t *filtered_row(const CambiScorer *s, const CambiPlane *plane, int y)
{
    uint16_t *out = s->filtered + MODE_TAPS * s->stride;

    if (y == 0)
        filter_horizontal(s, plane, 0);
    if (y + 1 < plane->height)
        filter_horizontal(s, plane, y + 1);
    if (y == 0 || y + 1 == plane->height)
        return plane->samples + y * plane->stride;
    s->dsp->mode_filter(out, first_pass(s, y - 1), first_pass(s, y), first_pass(s, y + 1),
                        plane->width);
    return out;
}

/* Rows outside the picture have no runs. */
static const CambiRuns *runs_of(const CambiScorer *s, const CambiPlane *plane, int y)
{
    static const CambiRuns none = { NULL, 0 };
    return y >= 0 && y < plane->height ? &s->runs[y % run_rows(s->analysis)] : &none;
}

/* Lists the runs of row y, and writes its part of the next scale over rows that are finished. */
static void read_row(CambiScorer *s, const CambiPlane *plane, int y)
{
    const CambiVisibility *visibility = s->analysis->visibility;
    const uint16_t *row = filtered_row(s, plane, y);
    CambiRuns *runs = &s->runs[y % run_rows(s->analysis)];

    runs->count = s->dsp->find_runs(runs->runs, row, visibility->min_code, visibility->max_code,
                                    plane->width);
    if (y % 2 == 0)
        s->dsp->keep_even(plane->samples + y / 2 * plane->stride, row, ceil_shift(plane->width, 1));
}

/* Banding is greatest where half of the window has each of two values. */
static float max_banding(const CambiAnalysis *a)
{
    const CambiSteps *steps = &a->visibility->steps;
    const int side = 2 * a->radius + 1;

    return floorf(steps->weights[steps->count - 1] * (float)(side * side) / 4);
}

float fovea_cambi_map_full_scale(const CambiAnalysis *a)
{
    return MAX(max_banding(a), 1);
}

/* Overwrites `banding`. */
static void draw_row(const CambiScorer *s, const CambiRuns *runs, float *banding, uint16_t *values)
{
    const float full_scale = fovea_cambi_map_full_scale(s->analysis);

    s->dsp->find_banding(banding, &s->counts, runs, &s->analysis->visibility->steps, -1, s->scratch,
                         s->stride);
    for (const uint32_t *run = runs->runs; run < runs->runs + runs->count; run++)
        for (unsigned x = run_column(*run); x < run_column(*run) + run_length(*run); x++)
            values[x] = map_value(*banding++ / full_scale);
}

/* Returns the sum of the `top_k` largest banding values. */
static double pool_scale(CambiScorer *s, const CambiPlane *plane, int64_t top_k,
                         const FoveaMapLayer *layer)
{
    const CambiAnalysis *a = s->analysis;
    const int side = 2 * a->radius + 1;
    int count = 0;

    for (int y = 0; y < plane->height + side; y++) {
        if (y < plane->height)
            read_row(s, plane, y);
        s->dsp->slide(&s->counts, runs_of(s, plane, y), runs_of(s, plane, y - side));

        const CambiRuns *middle = runs_of(s, plane, y - a->radius);
        if (layer && middle->count)
            draw_row(s, middle, s->banding + count, map_row(layer, y - a->radius));
        count += s->dsp->find_banding(s->banding + count, &s->counts, middle, &a->visibility->steps,
                                      0, s->scratch, s->stride);
    }
    return fovea_cambi_sum_of_largest(s->pool_dsp, s->banding, count, top_k);
}

static int weight_of(int scale)
{
    return 1 << (CAMBI_SCALES - 1 - scale);
}

double fovea_cambi_combine(const CambiAnalysis *a, const double *sums)
{
    const int side = 2 * a->radius + 1;
    double score = 0;

    for (int i = 0; i < CAMBI_SCALES; i++)
        score += sums[i] / (double)cambi_top_k(a, i) * weight_of(i);
    return score / (side * side);
}

void fovea_cambi_add_map_layers(FoveaMap *map, const CambiAnalysis *a)
{
    const int side = 2 * a->radius + 1;
    const float shade = max_banding(a) / (float)(side * side * SEVERE_SCORE);

    for (int i = 0; i < CAMBI_SCALES; i++)
        fovea_map_add_layer(map, ceil_shift(a->width, a->halved + i),
                            ceil_shift(a->height, a->halved + i), shade * (float)weight_of(i));
}

double fovea_cambi_score(CambiScorer *s, const CambiAnalysis *a, CambiPlane plane, FoveaMap *map)
{
    double sums[CAMBI_SCALES] = { 0 };

    s->analysis = a;
    set_radius(&s->counts, a->radius);
    if (map)
        fovea_cambi_add_map_layers(map, a);
    for (int i = 0; i < CAMBI_SCALES; i++) {
        if (a->visibility->min_code <= a->visibility->max_code)
            sums[i] = pool_scale(s, &plane, cambi_top_k(a, i), map ? &map->layers[i] : NULL);
        plane.width = ceil_shift(plane.width, 1);
        plane.height = ceil_shift(plane.height, 1);
    }
    return fovea_cambi_combine(a, sums);
}
