/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Drives ADM's kernels over a frame. The scales run as a cascade, a row at a time, so no band ever
 * exists as a plane; and only the rows and columns that reach a score are transformed.
 */
#include "metrics/adm/adm.h"

enum {
    NEIGHBOUR_ROWS = 3
};

/* The most recent weighted rows of one energy of one rendition. */
typedef struct WeightedRing {
    AdmWeighted rows[NEIGHBOUR_ROWS];
} WeightedRing;

typedef struct ApproxRing {
    int32_t *rows[ADM_TAPS];
} ApproxRing;

typedef struct Level {
    ApproxRing *approx;     /* for each picture */
    WeightedRing *weighted; /* for each energy of each rendition */
    int next_row;
} Level;

typedef struct AdmWorker {
    const AdmPlan *plan;
    const AdmDsp *dsp;
    int renditions;
    Level levels[ADM_SCALES];
    /* Scratch for one row, shared by all scales and renditions. */
    int32_t *low, *high;
    AdmDetail reference;
    AdmMatch match;
} AdmWorker;

static int32_t *new_row(Arena *arena, int width)
{
    int32_t *row = ARENA_NEW(arena, int32_t, width + 2 * ADM_SLACK);
    return row ? row + ADM_SLACK : NULL;
}

static AdmDetail new_detail(Arena *arena, int width)
{
    return (AdmDetail){ { new_row(arena, width), new_row(arena, width), new_row(arena, width) } };
}

static void init_weighted_ring(WeightedRing *ring, Arena *arena, int width)
{
    for (int i = 0; i < NEIGHBOUR_ROWS; i++)
        ring->rows[i] = (AdmWeighted){ .signal = new_detail(arena, width),
                                       .spread = new_row(arena, width),
                                       .centre = new_row(arena, width) };
}

void *fovea_adm_new_worker(const MetricSetup *setup, Arena *arena)
{
    const AdmPlan *plan = setup->plan;
    const int widest = plan->scales[0].x.size;
    const int pictures = 1 + setup->renditions, rings = setup->renditions * plan->energy_count;
    AdmWorker *w = ARENA_NEW(arena, AdmWorker, 1);

    if (!w)
        return NULL;
    *w = (AdmWorker){
        .plan = plan,
        .dsp = DSP_FOR_LEVEL(fovea_adm_dsp, setup->cpu),
        .renditions = setup->renditions,
        .low = new_row(arena, widest),
        .high = new_row(arena, widest),
        .reference = new_detail(arena, widest),
        .match = { new_detail(arena, widest), new_detail(arena, widest), new_row(arena, widest) },
    };
    for (int s = 0; s < ADM_SCALES; s++) {
        Level *level = &w->levels[s];
        const int width = plan->scales[s].x.size;

        level->approx = ARENA_NEW(arena, ApproxRing, pictures);
        level->weighted = ARENA_NEW(arena, WeightedRing, rings);
        if (arena->failed)
            return NULL;
        for (int p = 0; p < pictures; p++)
            for (int i = 0; i < ADM_TAPS; i++)
                level->approx[p].rows[i] = new_row(arena, width);
        for (int i = 0; i < rings; i++)
            init_weighted_ring(&level->weighted[i], arena, width);
    }
    return w;
}

#define REFLECT_EDGES(row, count)                                                                  \
    do {                                                                                           \
        (row)[-1] = (row)[1];                                                                      \
        (row)[count] = (row)[(count)-1];                                                           \
        (row)[(count) + 1] = (row)[(count)-2];                                                     \
    } while (0)

static void transform_picture(const AdmWorker *w, const RowRing *ring, int y, int32_t *approx,
                              const AdmDetail *detail)
{
    const AdmScale *scale = &w->plan->scales[0];
    /* Reuses the 32-bit rows for twice as many 16-bit columns, aligned like the picture's rows. */
    int16_t *low = (int16_t *)w->low + ROW_MARGIN, *high = (int16_t *)w->high + ROW_MARGIN;
    const int16_t *rows[ADM_TAPS];

    for (int i = 0; i < ADM_TAPS; i++)
        rows[i] = ring_slot(ring, adm_reflect(2 * y - 1 + i, ring->height));
    w->dsp->picture_vertical(low, high, rows, scale->x.input);
    REFLECT_EDGES(low, ring->width);
    REFLECT_EDGES(high, ring->width);
    w->dsp->picture_horizontal(approx, detail, low, high, scale->x.transformed);
}

static void transform_band(const AdmWorker *w, const AdmScale *scale, const ApproxRing *ring, int y,
                           int32_t *approx, const AdmDetail *detail)
{
    const int32_t *rows[ADM_TAPS];

    for (int i = 0; i < ADM_TAPS; i++)
        rows[i] = ring->rows[adm_reflect(2 * y - 1 + i, scale->y.input_size) % ADM_TAPS];
    w->dsp->band_vertical(w->low, w->high, rows, scale->vertical_shift, scale->x.input);
    REFLECT_EDGES(w->low, scale->x.input_size);
    REFLECT_EDGES(w->high, scale->x.input_size);
    w->dsp->band_horizontal(approx, detail, w->low, w->high, scale->horizontal_shift,
                            scale->x.transformed);
}

static void transform(const AdmWorker *w, const FrameRows *frame, int s, int y, int picture,
                      const AdmDetail *detail)
{
    int32_t *approx = w->levels[s].approx[picture].rows[y % ADM_TAPS];

    if (s == 0)
        transform_picture(w, &frame->planes[0][picture], y, approx, detail);
    else
        transform_band(w, &w->plan->scales[s], &w->levels[s - 1].approx[picture], y, approx,
                       detail);
}

static int in_range(AdmRange range, int i)
{
    return i >= range.begin && i < range.end;
}

static void add_row(uint64_t *totals, const uint64_t *row_sums, int shift)
{
    for (int b = 0; b < ADM_BANDS; b++)
        totals[b] += round_shift_unsigned(row_sums[b], shift);
}

static void pool_masked_row(const AdmWorker *w, const WeightedRing *ring, int s, int y,
                            AdmTotals *totals)
{
    const AdmScale *scale = &w->plan->scales[s];
    const AdmWeighted *rows[NEIGHBOUR_ROWS];
    uint64_t sums[ADM_BANDS];

    if (!in_range(scale->y.pooled, y))
        return;
    for (int i = 0; i < NEIGHBOUR_ROWS; i++)
        rows[i] = &ring->rows[adm_reflect(y - 1 + i, scale->y.size) % NEIGHBOUR_ROWS];
    w->dsp->masked_energy(sums, rows, s, scale->masked_cubes, scale->x.pooled);
    add_row(totals->band[s], sums, scale->masked_row_shift);
}

/* A row's threshold needs the row below, so pooling runs one row behind. */
static void measure_rendition_row(const AdmWorker *w, int rendition, int s, int y, AdmTotals *sums)
{
    const AdmPlan *plan = w->plan;
    const AdmScale *scale = &plan->scales[s];

    w->dsp->match(&w->match, &w->reference, plan->with_gain, scale->x.weighted);
    for (int v = 0; v < plan->variant_count; v++) {
        const AdmWeights *weights = &plan->weights[v][s];
        const WeightedRing *rings =
            &w->levels[s].weighted[rendition * plan->energy_count + plan->first_energy[v]];
        AdmTotals *totals = &sums[adm_totals_index(plan, rendition, plan->first_energy[v])];
        AdmWeighted rows[ADM_PARTS];

        for (int part = 0; part < weights->parts; part++)
            rows[part] = rings[part].rows[y % NEIGHBOUR_ROWS];
        w->dsp->weigh(rows, &w->match, weights, scale->x.weighted);
        for (int part = 0; part < weights->parts; part++) {
            REFLECT_EDGES(rows[part].spread, scale->x.size);
            pool_masked_row(w, &rings[part], s, y - 1, &totals[part]);
            if (y == scale->y.size - 1)
                pool_masked_row(w, &rings[part], s, y, &totals[part]);
        }
    }
}

static void measure_row(const AdmWorker *w, const FrameRows *frame, int s, int y, AdmTotals *sums)
{
    const AdmScale *scale = &w->plan->scales[s];

    transform(w, frame, s, y, 0, &w->reference);
    if (in_range(scale->y.pooled, y)) {
        uint64_t row_sums[ADM_BANDS];
        w->dsp->energy(row_sums, &w->reference, &scale->reference_cube, scale->x.pooled);
        add_row(sums->band[s], row_sums, scale->reference_row_shift);
    }
    for (int r = 0; r < w->renditions; r++) {
        transform(w, frame, s, y, 1 + r, &w->match.distorted);
        if (in_range(scale->y.weighted, y))
            measure_rendition_row(w, r, s, y, sums);
    }
}

/* Measures every row that the first `ready` rows of a scale's input allow, and the scales below. */
static void advance(AdmWorker *w, const FrameRows *frame, int s, int ready, AdmTotals *sums)
{
    const AdmAxis *axis = &w->plan->scales[s].y;
    int *y = &w->levels[s].next_row;

    while (*y < axis->transformed.end && MIN(2 * *y + 3, axis->input_size) <= ready) {
        measure_row(w, frame, s, (*y)++, sums);
        if (s + 1 < ADM_SCALES)
            advance(w, frame, s + 1, *y, sums);
    }
}

void fovea_adm_measure(void *worker, const FrameRows *frame, int begin, int end, void *sums)
{
    AdmWorker *w = worker;

    for (int s = 0; begin == 0 && s < ADM_SCALES; s++)
        w->levels[s].next_row = w->plan->scales[s].y.transformed.begin;
    advance(w, frame, 0, end, sums);
}
