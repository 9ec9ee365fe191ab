/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Drives floating-point ADM over a frame. The scales run as a cascade, a row at a time. */
#include <math.h>

#include "image/floats_dsp.h"
#include "metrics/float_adm/float_adm.h"

enum {
    NEIGHBOUR_ROWS = 3
};

/* The most recent rows of one variant of one rendition. */
typedef struct PartRing {
    FloatPart rows[NEIGHBOUR_ROWS][ADM_PARTS];
} PartRing;

typedef struct Level {
    FloatRing *inputs; /* for each picture */
    PartRing *parts;   /* indexed like the sums */
    int next_row;
} Level;

typedef struct FloatAdmWorker {
    const MetricSetup *setup;
    const FloatAdmPlan *plan;
    const FloatAdmDsp *dsp;
    const FloatsDsp *floats;
    Level levels[ADM_SCALES + 1]; /* the last only receives the unused approximation */
    /* Scratch for one row: */
    float *low, *high;
    FloatDetail reference, distorted, excess;
    FloatAdmSums *sums;
} FloatAdmWorker;

static FloatDetail new_detail(Arena *arena, int width)
{
    return (FloatDetail){ { fovea_float_row(arena, width), fovea_float_row(arena, width),
                            fovea_float_row(arena, width) } };
}

static PartRing *new_part_rings(Arena *arena, int count, int width)
{
    PartRing *rings = ARENA_NEW(arena, PartRing, count);

    for (int i = 0; i < count && !arena->failed; i++)
        for (int y = 0; y < NEIGHBOUR_ROWS; y++)
            for (int part = 0; part < ADM_PARTS; part++)
                rings[i].rows[y][part] =
                    (FloatPart){ new_detail(arena, width), fovea_float_row(arena, width) };
    return rings;
}

void *fovea_float_adm_new_worker(const MetricSetup *setup, Arena *arena)
{
    FloatAdmWorker *w = ARENA_NEW(arena, FloatAdmWorker, 1);
    const int half = ceil_shift(setup->width, 1);

    if (!w)
        return NULL;
    *w = (FloatAdmWorker){
        .setup = setup,
        .plan = setup->plan,
        .dsp = DSP_FOR_LEVEL(fovea_float_adm_dsp, setup->cpu),
        .floats = DSP_FOR_LEVEL(fovea_floats_dsp, setup->cpu),
        .low = fovea_float_row(arena, setup->width),
        .high = fovea_float_row(arena, setup->width),
        .reference = new_detail(arena, half),
        .distorted = new_detail(arena, half),
        .excess = new_detail(arena, half),
    };
    for (int s = 0; s <= ADM_SCALES; s++) {
        w->levels[s].inputs = fovea_float_rings(arena, 1 + setup->renditions,
                                                ceil_shift(setup->width, s), ADM_TAPS, 0);
        if (s < ADM_SCALES)
            w->levels[s].parts = new_part_rings(arena, setup->renditions * setup->variant_count,
                                                w->plan->scales[s].x.size);
    }
    return w;
}

static void transform(const FloatAdmWorker *w, int s, int y, int picture, const FloatDetail *detail)
{
    const AdmScale *scale = &w->plan->scales[s];
    const float *rows[ADM_TAPS];

    for (int i = 0; i < ADM_TAPS; i++)
        rows[i] = float_slot(&w->levels[s].inputs[picture],
                             adm_reflect(2 * y - 1 + i, scale->y.input_size));
    w->dsp->vertical(w->low, w->high, rows, scale->x.input);
    ADM_REFLECT_EDGES(w->low, scale->x.input_size);
    ADM_REFLECT_EDGES(w->high, scale->x.input_size);
    w->dsp->horizontal(float_slot(&w->levels[s + 1].inputs[picture], y), detail->band[ADM_V],
                       w->low, scale->x.transformed);
    w->dsp->horizontal(detail->band[ADM_H], detail->band[ADM_D], w->high, scale->x.transformed);
}

/* Sums from left to right in single precision, as libvmaf does, which loses the smallest cubes. */
ALWAYS_INLINE void add_cubes(double *energies, const FloatDetail *row, const float *weights,
                             AdmRange range)
{
    float sums[ADM_BANDS] = { 0 };

    for (int x = range.begin; x < range.end; x++) {
        UNROLL
        for (int b = 0; b < ADM_BANDS; b++) {
            const float value = weights ? fabsf(row->band[b][x] * weights[b]) : row->band[b][x];

            sums[b] += value * value * value;
        }
    }
    for (int b = 0; b < ADM_BANDS; b++)
        energies[b] = (float)energies[b] + sums[b];
}

/* `weights` is NULL for a row of magnitudes that are weighted already. */
static void add_energy(double *energies, const FloatDetail *row, const float *weights, double norm,
                       AdmRange range)
{
    if (norm == ADM_NORM && weights)
        add_cubes(energies, row, weights, range);
    else if (norm == ADM_NORM)
        add_cubes(energies, row, NULL, range);
    /* Higher powers can overflow in single precision. */
    for (int b = 0; norm != ADM_NORM && b < ADM_BANDS; b++)
        for (int x = range.begin; x < range.end; x++)
            if (row->band[b][x] != 0)
                energies[b] += pow(fabsf(row->band[b][x] * (weights ? weights[b] : 1)), norm);
}

/* Each part is masked by the other. */
static void pool_row(const FloatAdmWorker *w, int index, const FloatAdmVariant *variant, int s,
                     int y)
{
    const AdmScale *scale = &w->plan->scales[s];
    const PartRing *ring = &w->levels[s].parts[index];

    for (int part = 0; adm_in_range(scale->y.pooled, y) && part < variant->parts; part++) {
        const FloatDetail *signal = &ring->rows[y % NEIGHBOUR_ROWS][part].signal;
        const float *masker[NEIGHBOUR_ROWS];

        for (int i = 0; i < NEIGHBOUR_ROWS; i++)
            masker[i] =
                ring->rows[adm_reflect(y - 1 + i, scale->y.size) % NEIGHBOUR_ROWS][!part].total;
        if (variant->is_masked)
            w->dsp->mask(&w->excess, signal, masker, scale->x.pooled);
        add_energy(w->sums[index].parts[part][s], variant->is_masked ? &w->excess : signal, NULL,
                   variant->norm, scale->x.pooled);
    }
}

/* A row's threshold needs the row below, so pooling runs one row behind. */
static void measure_variant(const FloatAdmWorker *w, int rendition, int v, int s, int y)
{
    const AdmScale *scale = &w->plan->scales[s];
    const FloatAdmVariant *variant = &w->plan->variants[v];
    const int index = rendition * w->setup->variant_count + v;
    const FloatPart *parts = w->levels[s].parts[index].rows[y % NEIGHBOUR_ROWS];

    if (s < variant->first_scale || !adm_in_range(scale->y.weighted, y))
        return;
    if (rendition == 0 && adm_in_range(scale->y.pooled, y))
        add_energy(w->sums[v].reference[s], &w->reference, variant->weights[s].band, variant->norm,
                   scale->x.pooled);
    w->dsp->decouple(parts, &w->reference, &w->distorted, &variant->weights[s], scale->x.weighted);
    for (int part = 0; part < ADM_PARTS; part++)
        ADM_REFLECT_EDGES(parts[part].total, scale->x.size);
    pool_row(w, index, variant, s, y - 1);
    if (y == scale->y.size - 1)
        pool_row(w, index, variant, s, y);
}

/* Measures every row that the first `available` rows of a scale's input allow, and those below. */
static void advance(FloatAdmWorker *w, int s, int available)
{
    for (int *y = &w->levels[s].next_row; adm_row_is_ready(&w->plan->scales[s].y, *y, available);) {
        transform(w, s, *y, 0, &w->reference);
        for (int r = 0; r < w->setup->renditions; r++) {
            transform(w, s, *y, 1 + r, &w->distorted);
            for (int v = 0; v < w->setup->variant_count; v++)
                measure_variant(w, r, v, s, *y);
        }
        ++*y;
        if (s + 1 < ADM_SCALES)
            advance(w, s + 1, *y);
    }
}

void fovea_float_adm_measure(void *worker, const FrameRows *frame, int begin, int end, void *sums)
{
    FloatAdmWorker *w = worker;
    const AdmScale *first = w->plan->scales;
    const int left = ALIGN_DOWN(first->x.input.begin, FOVEA_ALIGNMENT);

    w->sums = sums;
    for (int s = 0; begin == 0 && s < ADM_SCALES; s++)
        w->levels[s].next_row = w->plan->scales[s].y.transformed.begin;
    for (int y = MAX(begin, first->y.input.begin); y < MIN(end, first->y.input.end); y++) {
        for (int p = 0; p <= w->setup->renditions; p++)
            w->floats->convert(float_slot(&w->levels[0].inputs[p], y) + left,
                               ring_slot(&frame->planes[0][p], y) + left,
                               first->x.input.end - left);
        advance(w, 0, y + 1);
    }
}
