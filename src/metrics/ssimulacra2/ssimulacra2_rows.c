/* Drives SSIMULACRA 2's kernels over a frame. The scales run as a cascade, a row at a time. */
#include <string.h>

#include "metrics/ssimulacra2/ssimulacra2.h"

/* What the reference tool's recursive filter comes to in exact arithmetic. It is near a Gaussian.
 */
static const BlurWindow window = {
    SSIMULACRA_RADIUS, { 0.264621105F, 0.212928592F, 0.109335373F, 0.0360111147F, 0.00941436781F }
};

enum {
    INPUT_ROWS = BLUR_ROWS + 2 * SSIMULACRA_RADIUS
};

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
    const SsimulacraPlan *plan;
    const SsimulacraDsp *dsp;
    const FloatsDsp *floats;
    int renditions;
    Scale scales[SSIMULACRA_SCALES];
    LightConversion *conversions; /* for each picture */
    const float *zeros;           /* what the blur finds outside the picture */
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
    w->plan = setup->plan;
    w->dsp = DSP_FOR_LEVEL(fovea_ssimulacra2_dsp, setup->cpu);
    w->floats = DSP_FOR_LEVEL(fovea_floats_dsp, setup->cpu);
    w->renditions = setup->renditions;
    w->conversions = ARENA_NEW(arena, LightConversion, 1 + setup->renditions);
    w->zeros = fovea_float_row(arena, setup->width);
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

static int counts(const double *weights, int map)
{
    return weights[map] != 0 || weights[MAPS + map] != 0;
}

/* Most weights are 0. A map that has none is not made. */
static void compare_strip(SsimulacraWorker *w, int s, int c, int top, int rows)
{
    const Scale *scale = &w->scales[s];
    const double *weights = w->plan->weights[s][c];
    const int with_structure = counts(weights, MAP_STRUCTURE);
    const int with_edges = counts(weights, MAP_ADDED) || counts(weights, MAP_LOST);
    const float *inputs[1 + FOVEA_MAX_RENDITIONS][INPUT_ROWS], *const *reference = inputs[0];
    SsimulacraMoments *m = &w->moments;

    for (int p = 0; p <= w->renditions; p++) {
        for (int i = 0, y = top - SSIMULACRA_RADIUS; i < INPUT_ROWS; i++, y++)
            inputs[p][i] =
                y < 0 || y >= scale->height ? w->zeros : float_slot(&scale->pictures[p][c].xyb, y);
    }
    for (int x = 0; (with_structure || with_edges) && x < scale->width; x += BLUR_COLUMNS) {
        const int count = MIN(scale->width - x, BLUR_COLUMNS), left = x - SSIMULACRA_RADIUS;

        w->floats->blur(&m->x, BLUR_A, reference, NULL, left, count, &window);
        for (int p = 1; p <= w->renditions; p++) {
            float *const *columns = scale->pictures[p][c].columns;

            w->floats->blur(&m->y, BLUR_A, inputs[p], NULL, left, count, &window);
            if (with_edges)
                w->dsp->add_edges(columns, m, reference + SSIMULACRA_RADIUS,
                                  inputs[p] + SSIMULACRA_RADIUS, x, count, rows);
            if (!with_structure)
                continue;
            w->floats->blur(&m->sum_of_squares, BLUR_SUM_OF_SQUARES, reference, inputs[p], left,
                            count, &window);
            w->floats->blur(&m->squared_difference, BLUR_SQUARED_DIFFERENCE, reference, inputs[p],
                            left, count, &window);
            w->dsp->add_structure(columns, m, x, count, rows);
        }
    }
}

static void measure_strip(SsimulacraWorker *w, int s, int top, SsimulacraSums *sums)
{
    const Scale *scale = &w->scales[s];
    const int end = MIN(top + BLUR_ROWS, scale->height);

    for (int c = 0; c < PLANES; c++) {
        compare_strip(w, s, c, top, end - top);
        for (int r = 0; columns_are_due(end, scale->height) && r < w->renditions; r++)
            for (int i = 0; i < MAP_SUMS; i++)
                sums[r].maps[s][c][i] +=
                    fovea_columns_take(scale->pictures[1 + r][c].columns[i], scale->width);
    }
}

static void light_rows(float **rows, const Channel *channels, int y)
{
    for (int c = 0; c < PLANES; c++)
        rows[c] = float_slot(&channels[c].light, y);
}

/* Takes one picture's row y of linear light. Makes its XYB, and its share of the next scale. */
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
    for (int y = begin; y < end; y++) {
        for (int p = 0; p <= w->renditions; p++)
            read_row(w, &frame->colors[p], p, y);
        advance(w, 0, y, sums);
    }
}
