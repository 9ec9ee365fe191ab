/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Drives ADM's kernels over a frame. The scales run as a cascade, a row at a time, so no band ever
 * exists as a plane; and only the rows and columns that reach a score are transformed.
 *
 * Each row's sum is rounded by itself, so whole rows are the tiles that are skipped if unchanged.
 */
#include "metrics/adm/adm.h"

enum {
    NEIGHBOUR_ROWS = 3,
    /* The picture rows that one pooled row of the last scale depends on, rounded up. */
    DEPENDENT_ROWS = (NEIGHBOUR_ROWS + 2) << ADM_SCALES,
};

/* The most recent weighted rows of one energy of one rendition. */
typedef union WeightedRing {
    AdmWeighted16 scale0[NEIGHBOUR_ROWS];
    AdmWeighted rows[NEIGHBOUR_ROWS];
} WeightedRing;

typedef struct ApproxRing {
    AdmSplit rows[ADM_TAPS]; /* scale 0 has only low words */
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
    /* Scratch for one row, shared by all renditions. Pairs are the reference, then a rendition. */
    int16_t *low, *high;
    AdmDetail16 details16[2];
    AdmSplit filtered[2];
    AdmDetail details[2];
    AdmMatch match;
    /* Of the current frame: */
    const FrameRows *frame;
    uint64_t columns; /* of its changes, that reach a score */
    TileList *tiles;
} AdmWorker;

static void *new_row(Arena *arena, int width, size_t size)
{
    char *row = fovea_arena_alloc(arena, width + 2 * ADM_SLACK, size);
    return row ? row + ADM_SLACK * size : NULL;
}

static int16_t *new_words(Arena *arena, int width)
{
    return new_row(arena, width, sizeof(int16_t));
}

static int32_t *new_lanes(Arena *arena, int width)
{
    return new_row(arena, width, sizeof(int32_t));
}

static AdmSplit new_split(Arena *arena, int width)
{
    return (AdmSplit){ new_words(arena, width), new_words(arena, width) };
}

static AdmDetail16 new_detail16(Arena *arena, int width)
{
    return (AdmDetail16){ { new_words(arena, width), new_words(arena, width),
                            new_words(arena, width) } };
}

static AdmDetail new_detail(Arena *arena, int width)
{
    return (
        AdmDetail){ { new_lanes(arena, width), new_lanes(arena, width), new_lanes(arena, width) } };
}

static void init_weighted_ring(WeightedRing *ring, Arena *arena, int s, int width)
{
    for (int i = 0; i < NEIGHBOUR_ROWS; i++) {
        if (s == 0)
            ring->scale0[i] = (AdmWeighted16){ .signal = new_detail16(arena, width),
                                               .spread = (uint16_t *)new_words(arena, width),
                                               .centre = (uint16_t *)new_words(arena, width) };
        else
            ring->rows[i] = (AdmWeighted){ .signal = new_detail(arena, width),
                                           .spread = new_lanes(arena, width),
                                           .centre = new_lanes(arena, width) };
    }
}

void *fovea_adm_new_worker(const MetricSetup *setup, Arena *arena)
{
    const AdmPlan *plan = setup->plan;
    const int half = plan->scales[0].x.size, quarter = plan->scales[1].x.size;
    const int pictures = 1 + setup->renditions, rings = setup->renditions * plan->energy_count;
    AdmWorker *w = ARENA_NEW(arena, AdmWorker, 1);

    if (!w)
        return NULL;
    *w = (AdmWorker){
        .plan = plan,
        .dsp = VNNI_DSP_FOR_LEVEL(fovea_adm_dsp, setup->cpu),
        .renditions = setup->renditions,
        .low = new_words(arena, setup->width + ROW_MARGIN),
        .high = new_words(arena, setup->width + ROW_MARGIN),
        .details16 = { new_detail16(arena, half), new_detail16(arena, half) },
        .filtered = { new_split(arena, half), new_split(arena, half) },
        .details = { new_detail(arena, quarter), new_detail(arena, quarter) },
    };
    w->match = (AdmMatch){ w->details[1], new_detail(arena, quarter), new_lanes(arena, quarter) };
    for (int s = 0; s < ADM_SCALES; s++) {
        Level *level = &w->levels[s];
        const int width = plan->scales[s].x.size;

        level->approx = ARENA_NEW(arena, ApproxRing, pictures);
        level->weighted = ARENA_NEW(arena, WeightedRing, rings);
        if (arena->failed)
            return NULL;
        for (int p = 0; p < pictures; p++)
            for (int i = 0; i < ADM_TAPS; i++)
                level->approx[p].rows[i] =
                    s ? new_split(arena, width) : (AdmSplit){ .low = new_words(arena, width) };
        for (int i = 0; i < rings; i++)
            init_weighted_ring(&level->weighted[i], arena, s, width);
    }
    return w;
}

static void transform_picture(const AdmWorker *w, const RowRing *ring, int y, int16_t *approx,
                              const AdmDetail16 *detail)
{
    const AdmScale *scale = &w->plan->scales[0];
    /* Aligned like the picture's rows. */
    int16_t *low = w->low + ROW_MARGIN, *high = w->plan->first_scale ? NULL : w->high + ROW_MARGIN;
    const int16_t *rows[ADM_TAPS];

    for (int i = 0; i < ADM_TAPS; i++)
        rows[i] = ring_slot(ring, adm_reflect(2 * y - 1 + i, ring->height));
    prefetch_step(w->frame->prefetcher);
    w->dsp->picture_vertical(low, high, rows, scale->x.input);
    ADM_REFLECT_EDGES(low, ring->width);
    if (high)
        ADM_REFLECT_EDGES(high, ring->width);
    prefetch_step(w->frame->prefetcher);
    w->dsp->picture_horizontal(approx, detail, low, high, scale->x.transformed);
}

static void transform_band(const AdmWorker *w, const AdmScale *scale, const ApproxRing *ring, int y,
                           const AdmSplit *approx, const AdmDetail *detail)
{
    AdmSplit rows[ADM_TAPS];

    for (int i = 0; i < ADM_TAPS; i++)
        rows[i] = ring->rows[adm_reflect(2 * y - 1 + i, scale->y.input_size) % ADM_TAPS];
    prefetch_step(w->frame->prefetcher);
    w->dsp->band_vertical(w->filtered, rows, scale->vertical_shift, scale->x.input);
    for (int i = 0; i < 2; i++) {
        ADM_REFLECT_EDGES(w->filtered[i].high, scale->x.input_size);
        ADM_REFLECT_EDGES(w->filtered[i].low, scale->x.input_size);
    }
    w->dsp->band_horizontal(approx, detail, w->filtered, scale->horizontal_shift,
                            scale->x.transformed);
}

static void transform(const AdmWorker *w, int s, int y, int picture)
{
    const AdmSplit *approx = &w->levels[s].approx[picture].rows[y % ADM_TAPS];

    if (s == 0)
        transform_picture(w, &w->frame->planes[0][picture], y, approx->low,
                          &w->details16[picture > 0]);
    else
        transform_band(w, &w->plan->scales[s], &w->levels[s - 1].approx[picture], y, approx,
                       &w->details[picture > 0]);
}

/*
 * Whether a rendition or the reference has changed in what row y of scale s is made of, or the
 * `neighbours` rows on each side of it.
 */
static int has_changed(const AdmWorker *w, int rendition, int s, int y, int neighbours)
{
    const int unit = 2 << s;

    return (changes_in_rows(w->frame->changes, 1 + rendition, (y - neighbours - 1) * unit + 1,
                            (y + neighbours + 2) * unit - 1) &
            w->columns) != 0;
}

/* Whether any changed row, at any scale, can need this row's transform. */
static int is_near_change(const AdmWorker *w, int rendition, int s, int y)
{
    return has_changed(w, rendition, s, y, DEPENDENT_ROWS >> (s + 1));
}

/* `totals` is an adm_totals_index(), or 0 for the reference. */
static void add_row(const AdmWorker *w, int totals, int s, int y, uint64_t *sums, int shift)
{
    const AdmScale *scale = &w->plan->scales[s];

    for (int b = 0; b < ADM_BANDS; b++)
        sums[b] = round_shift_unsigned(sums[b], shift);
    tile_list_add(w->tiles,
                  totals * w->plan->tile_count + scale->first_tile + y - scale->y.pooled.begin,
                  totals * sizeof(AdmTotals) + s * sizeof(uint64_t[ADM_BANDS]), sums);
}

static WeightedRing *rings_of(const AdmWorker *w, int rendition, int variant, int s)
{
    return &w->levels[s]
                .weighted[rendition * w->plan->energy_count + w->plan->first_energy[variant]];
}

static void pool_masked_row(const AdmWorker *w, int rendition, int variant, int s, int y)
{
    const AdmPlan *plan = w->plan;
    const AdmScale *scale = &plan->scales[s];
    const AdmWeights *weights = &plan->weights[variant][s];
    const WeightedRing *ring = rings_of(w, rendition, variant, s);

    if (!adm_in_range(scale->y.pooled, y) || !has_changed(w, rendition, s, y, 1))
        return;
    const int above = adm_reflect(y - 1, scale->y.size) % NEIGHBOUR_ROWS, own = y % NEIGHBOUR_ROWS;
    const int below = adm_reflect(y + 1, scale->y.size) % NEIGHBOUR_ROWS;

    for (int part = 0; part < weights->parts; part++, ring++) {
        prefetch_step(w->frame->prefetcher);
        uint64_t sums[ADM_BANDS];

        if (s == 0)
            w->dsp->masked_energy16(sums,
                                    (const AdmWeighted16 *[]){ &ring->scale0[above],
                                                               &ring->scale0[own],
                                                               &ring->scale0[below] },
                                    weights->factor, scale->masked_cubes, scale->x.pooled);
        else
            w->dsp->masked_energy(
                sums,
                (const AdmWeighted *[]){ &ring->rows[above], &ring->rows[own], &ring->rows[below] },
                scale->masked_cubes, scale->x.pooled);
        add_row(w, adm_totals_index(plan, rendition, plan->first_energy[variant] + part), s, y,
                sums, scale->masked_row_shift);
    }
}

static void weigh_row(const AdmWorker *w, int rendition, int variant, int s, int y)
{
    const AdmAxis *axis = &w->plan->scales[s].x;
    const AdmWeights *weights = &w->plan->weights[variant][s];
    const WeightedRing *first = rings_of(w, rendition, variant, s);
    const WeightedRing *last = first + weights->parts - 1;
    const int slot = y % NEIGHBOUR_ROWS;

    if (s == 0) {
        const AdmWeighted16 rows[ADM_PARTS] = { first->scale0[slot], last->scale0[slot] };

        w->dsp->weigh16(rows, &w->details16[0], &w->details16[1], weights, axis->weighted);
        ADM_REFLECT_EDGES(rows[0].spread, axis->size);
        ADM_REFLECT_EDGES(rows[1].spread, axis->size);
    } else {
        const AdmWeighted rows[ADM_PARTS] = { first->rows[slot], last->rows[slot] };

        w->dsp->weigh(rows, &w->match, weights, axis->weighted);
        ADM_REFLECT_EDGES(rows[0].spread, axis->size);
        ADM_REFLECT_EDGES(rows[1].spread, axis->size);
    }
}

/* A row's threshold needs the row below, so pooling runs one row behind. */
static void measure_rendition_row(const AdmWorker *w, int rendition, int s, int y)
{
    const AdmScale *scale = &w->plan->scales[s];

    if (s > 0)
        w->dsp->match(&w->match, &w->details[0], scale->x.weighted);
    for (int v = 0; v < w->plan->variant_count; v++) {
        prefetch_step(w->frame->prefetcher);
        weigh_row(w, rendition, v, s, y);
        pool_masked_row(w, rendition, v, s, y - 1);
        if (y == scale->y.size - 1)
            pool_masked_row(w, rendition, v, s, y);
    }
}

static void measure_reference_row(const AdmWorker *w, int s, int y)
{
    const AdmScale *scale = &w->plan->scales[s];
    uint64_t sums[ADM_BANDS];

    transform(w, s, y, 0);
    /* Any rendition's changes include the reference's. */
    if (s < w->plan->first_scale || !adm_in_range(scale->y.pooled, y) ||
        !has_changed(w, 0, s, y, 0))
        return;
    if (s == 0)
        w->dsp->energy16(sums, &w->details16[0], scale->x.pooled);
    else
        w->dsp->energy(sums, &w->details[0], &scale->reference_cube, scale->x.pooled);
    add_row(w, 0, s, y, sums, scale->reference_row_shift);
}

static void measure_row(const AdmWorker *w, int s, int y)
{
    for (int r = 0, has_reference = 0; r < w->renditions; r++) {
        if (!is_near_change(w, r, s, y))
            continue;
        if (!has_reference++)
            measure_reference_row(w, s, y);
        transform(w, s, y, 1 + r);
        if (s >= w->plan->first_scale && adm_in_range(w->plan->scales[s].y.weighted, y) &&
            has_changed(w, r, s, y, 2))
            measure_rendition_row(w, r, s, y);
    }
}

/* Measures every row that the first `ready` rows of a scale's input allow, and the scales below. */
static void advance(AdmWorker *w, int s, int ready)
{
    const AdmAxis *axis = &w->plan->scales[s].y;
    int *y = &w->levels[s].next_row;

    while (adm_row_is_ready(axis, *y, ready)) {
        measure_row(w, s, (*y)++);
        if (s + 1 < ADM_SCALES)
            advance(w, s + 1, *y);
    }
}

void fovea_adm_measure(void *worker, const FrameRows *frame, int begin, int end, void *tiles)
{
    AdmWorker *w = worker;
    const AdmRange read = w->plan->scales[0].x.input;

    w->frame = frame;
    w->columns = change_columns(frame->changes, read.begin, read.end);
    w->tiles = tiles;
    for (int s = 0; begin == 0 && s < ADM_SCALES; s++)
        w->levels[s].next_row = w->plan->scales[s].y.transformed.begin;
    advance(w, 0, end);
}
