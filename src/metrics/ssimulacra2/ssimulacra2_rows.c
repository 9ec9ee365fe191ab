/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Drives SSIMULACRA 2's kernels over a frame. The scales run as a cascade, a row at a time. */
#include <string.h>

#include "metrics/ssimulacra2/ssimulacra2.h"

static const BlurWindow window = { SSIMULACRA_RADIUS, { SSIMULACRA_TAPS } };

enum {
    INPUT_ROWS = BLUR_ROWS + 2 * SSIMULACRA_RADIUS
};

/* A damage map shows the weighted error, from which the score is made. */
#define MAP_ERROR    256.0F /* a layer's largest value */
#define SEVERE_ERROR 20.0F  /* about a score of 0 */

/* One plane of one picture at one scale. */
typedef struct Channel {
    FloatRing light; /* two rows of R, G or B, for the next scale */
    FloatRing xyb;
    float *columns[MAP_SUMS];
} Channel;

typedef struct Scale {
    int width, height;
    Channel (*pictures)[PLANES];
} Scale;

typedef struct SsimulacraWorker {
    SsimulacraMoments moments;
    const MetricSetup *setup;
    const SsimulacraPlan *plan;
    const SsimulacraDsp *dsp;
    const FloatsDsp *floats;
    int renditions;
    Scale scales[SSIMULACRA_SCALES];
    LightConversion *conversions; /* for each picture */
    const float *zeros;           /* the padding outside the picture */
    FoveaMap *damage;             /* of the current frame */
    float *errors[MAP_SUMS];      /* scratch, or NULL if no damage is drawn */
} SsimulacraWorker;

static void init_channel(Channel *channel, Arena *arena, int width, int is_distorted)
{
    fovea_float_ring_init(&channel->light, arena, width, 2, 0);
    fovea_float_ring_init(&channel->xyb, arena, width, INPUT_ROWS, -SSIMULACRA_RADIUS);
    for (int i = 0; is_distorted && i < MAP_SUMS; i++)
        channel->columns[i] = fovea_float_row(arena, width);
}

void *fovea_ssimulacra2_new_worker(const MetricSetup *setup, Arena *arena)
{
    SsimulacraWorker *w = ARENA_NEW(arena, SsimulacraWorker, 1);

    if (!w)
        return NULL;
    w->setup = setup;
    w->plan = setup->plan;
    w->dsp = DSP_FOR_LEVEL(fovea_ssimulacra2_dsp, setup->cpu);
    w->floats = DSP_FOR_LEVEL(fovea_floats_dsp, setup->cpu);
    w->renditions = setup->renditions;
    w->conversions = ARENA_NEW(arena, LightConversion, 1 + setup->renditions);
    w->zeros = fovea_float_row(arena, setup->width);
    for (int i = 0; setup->variants->draws_map && i < MAP_SUMS; i++)
        w->errors[i] = fovea_float_row(arena, setup->width);
    for (int s = 0; s < w->plan->scale_count; s++) {
        Scale *scale = &w->scales[s];

        scale->width = ceil_shift(setup->width, s);
        scale->height = ceil_shift(setup->height, s);
        scale->pictures = fovea_arena_alloc(arena, 1 + setup->renditions, sizeof(*scale->pictures));
        for (int p = 0; p <= setup->renditions && !arena->failed; p++)
            for (int c = 0; c < PLANES; c++)
                init_channel(&scale->pictures[p][c], arena, scale->width, p > 0);
    }
    return w;
}

static int has_weight(const double *weights, int map)
{
    return weights[map] != 0 || weights[MAPS + map] != 0;
}

/* A piece of one channel of a pair of pictures. Its moments are the worker's. */
typedef struct Tile {
    const double *weights;
    int with_structure, with_edges; /* most weights are 0, and their maps are skipped */
    const float *const *reference, *const *distorted;
    int x, count, rows;
} Tile;

static void add_errors(const SsimulacraWorker *w, const Tile *t, float *const *columns, int begin,
                       int end)
{
    if (t->with_edges)
        w->dsp->add_edges(columns, &w->moments, t->reference + SSIMULACRA_RADIUS,
                          t->distorted + SSIMULACRA_RADIUS, t->x, t->count, begin, end);
    if (t->with_structure)
        w->dsp->add_structure(columns, &w->moments, t->x, t->count, begin, end);
}

/* Both norms of a single sample are its error. */
void fovea_ssimulacra2_map_weights(float *map_weights, const double *weights)
{
    for (int i = 0; i < MAPS; i++)
        map_weights[i] = (float)(weights[i] + weights[MAPS + i]) * (UINT16_MAX / MAP_ERROR);
}

void fovea_ssimulacra2_add_map_layers(FoveaMap *map, const MetricSetup *setup)
{
    for (int s = 0; s < ((const SsimulacraPlan *)setup->plan)->scale_count; s++)
        fovea_map_add_layer(map, ceil_shift(setup->width, s), ceil_shift(setup->height, s),
                            MAP_ERROR / SEVERE_ERROR);
}

static void draw_tile(const SsimulacraWorker *w, const Tile *t, const FoveaMapLayer *layer, int top)
{
    float weights[MAPS];

    fovea_ssimulacra2_map_weights(weights, t->weights);
    for (int row = 0; row < t->rows; row++) {
        uint16_t *values = map_row(layer, top + row);

        for (int i = 0; i < MAP_SUMS; i++)
            memset(w->errors[i] + t->x, 0, t->count * sizeof(float));
        add_errors(w, t, w->errors, row, row + 1);
        for (int x = t->x; x < t->x + t->count; x++) {
            float sum = values[x];

            for (int i = 0; i < MAPS; i++)
                sum += weights[i] * w->errors[i][x];
            values[x] = (uint16_t)MIN(sum, UINT16_MAX);
        }
    }
}

static void blur(SsimulacraWorker *w, const Tile *t, BlurTile *out, BlurTerm term,
                 const float *const *a, const float *const *b)
{
    w->floats->blur(out, term, a, b, t->x - SSIMULACRA_RADIUS, t->count, &window);
}

static void compare_strip(SsimulacraWorker *w, int s, int c, int top, int rows)
{
    const Scale *scale = &w->scales[s];
    const double *weights = w->plan->weights[s][c];
    const float *inputs[1 + FOVEA_MAX_RENDITIONS][INPUT_ROWS];
    SsimulacraMoments *m = &w->moments;
    Tile t = { .weights = weights,
               .with_structure = has_weight(weights, MAP_STRUCTURE),
               .with_edges = has_weight(weights, MAP_ADDED) || has_weight(weights, MAP_LOST),
               .reference = inputs[0],
               .rows = rows };

    for (int p = 0; p <= w->renditions; p++) {
        for (int i = 0, y = top - SSIMULACRA_RADIUS; i < INPUT_ROWS; i++, y++)
            inputs[p][i] =
                y < 0 || y >= scale->height ? w->zeros : float_slot(&scale->pictures[p][c].xyb, y);
    }
    for (; (t.with_structure || t.with_edges) && t.x < scale->width; t.x += BLUR_COLUMNS) {
        t.count = MIN(scale->width - t.x, BLUR_COLUMNS);
        blur(w, &t, &m->x, BLUR_A, t.reference, NULL);
        for (int p = 1; p <= w->renditions; p++) {
            t.distorted = inputs[p];
            blur(w, &t, &m->y, BLUR_A, t.distorted, NULL);
            if (t.with_structure) {
                blur(w, &t, &m->sum_of_squares, BLUR_SUM_OF_SQUARES, t.reference, t.distorted);
                blur(w, &t, &m->squared_difference, BLUR_SQUARED_DIFFERENCE, t.reference,
                     t.distorted);
            }
            add_errors(w, &t, scale->pictures[p][c].columns, 0, rows);
            if (w->errors[0])
                draw_tile(w, &t, &w->damage[p - 1].layers[s], top);
        }
    }
}

static void measure_strip(SsimulacraWorker *w, int s, int top, SsimulacraSums *sums)
{
    const Scale *scale = &w->scales[s];
    const int end = MIN(top + BLUR_ROWS, scale->height);

    for (int c = 0; c < PLANES; c++) {
        compare_strip(w, s, c, top, end - top);
        for (int r = 0; column_sums_are_due(end, scale->height) && r < w->renditions; r++)
            for (int i = 0; i < MAP_SUMS; i++)
                sums[r].maps[s][c][i] +=
                    fovea_flush_column_sums(scale->pictures[1 + r][c].columns[i], scale->width);
    }
}

static void light_rows(float **rows, const Channel *channels, int y)
{
    for (int c = 0; c < PLANES; c++)
        rows[c] = float_slot(&channels[c].light, y);
}

/* Converts one picture's row y from linear light to XYB, and downscales it for the next scale. */
static void convert_row(const SsimulacraWorker *w, int s, int p, int y)
{
    const Scale *scale = &w->scales[s];
    const int completes_pair = s + 1 < w->plan->scale_count && (y % 2 || y == scale->height - 1);
    float *light[PLANES], *above[PLANES], *xyb[PLANES];

    light_rows(light, scale->pictures[p], y);
    light_rows(above, scale->pictures[p], ALIGN_DOWN(y, 2));
    for (int c = 0; c < PLANES; c++)
        xyb[c] = float_slot(&scale->pictures[p][c].xyb, y);
    w->dsp->to_xyb(xyb, light, scale->width);
    for (int c = 0; c < PLANES; c++) {
        memset(xyb[c] + scale->width, 0, SSIMULACRA_RADIUS * sizeof(float));
        light[c][scale->width] = light[c][scale->width - 1];
        if (completes_pair)
            w->dsp->halve(float_slot(&scale[1].pictures[p][c].light, y / 2), above[c], light[c],
                          scale[1].width);
    }
}

/* Call it once all pictures' row y has been converted. */
static void advance(SsimulacraWorker *w, int s, int y, SsimulacraSums *sums)
{
    const int is_last = y == w->scales[s].height - 1;
    /* The first strip that the rows before y did not complete. */
    int top = ALIGN_DOWN(MAX(y - SSIMULACRA_RADIUS, 0), BLUR_ROWS);

    for (; top <= y && (is_last || top + BLUR_ROWS + SSIMULACRA_RADIUS == y + 1); top += BLUR_ROWS)
        measure_strip(w, s, top, sums);
    if (s + 1 < w->plan->scale_count && (y % 2 || is_last)) {
        for (int p = 0; p <= w->renditions; p++)
            convert_row(w, s + 1, p, y / 2);
        advance(w, s + 1, y / 2, sums);
    }
}

static void read_row(const SsimulacraWorker *w, const ColorRows *color, int p, int y)
{
    const FoveaPicture *picture = color->picture;
    const int chroma_y = has_chroma(picture->layout) ? y >> picture->log2_chroma_height : y;
    const int16_t *rows[PLANES];
    float *light[PLANES];

    rows[0] = ring_slot(&color->planes[0], y);
    for (int c = 1; c < PLANES; c++)
        rows[c] = c < plane_count(picture) ? ring_slot(&color->planes[c], chroma_y) : rows[0];
    light_rows(light, w->scales[0].pictures[p], y);
    w->dsp->to_light(light, rows, &w->conversions[p], picture->width);
    convert_row(w, 0, p, y);
}

void fovea_ssimulacra2_measure(void *worker, const FrameRows *frame, int begin, int end, void *sums)
{
    SsimulacraWorker *w = worker;

    /* The tags were accepted when the frame was pushed. */
    for (int p = 0; begin == 0 && p <= w->renditions; p++)
        fovea_light_conversion(&w->conversions[p], frame->colors[p].picture, w->plan->curve, "",
                               &(Log){ NULL, NULL });
    w->damage = frame->maps;
    for (int r = 0; begin == 0 && w->errors[0] && r < w->renditions; r++)
        fovea_ssimulacra2_add_map_layers(&w->damage[r], w->setup);
    for (int y = begin; y < end; y++) {
        for (int p = 0; p <= w->renditions; p++)
            read_row(w, &frame->colors[p], p, y);
        advance(w, 0, y, sums);
    }
}
