/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "metrics/ssim/ssim_scale.h"

#include <string.h>

#include "metrics/decibels.h"

static const BlurWindow window = { SSIM_RADIUS, { SSIM_TAPS } };

enum {
    INPUT_ROWS = BLUR_ROWS + 2 * SSIM_RADIUS
};

void fovea_ssim_scale_init(SsimScale *scale, const MetricSetup *setup, Arena *arena)
{
    scale->dsp = DSP_FOR_LEVEL(fovea_ssim_dsp, setup->cpu);
    scale->floats = DSP_FOR_LEVEL(fovea_floats_dsp, setup->cpu);
    scale->renditions = setup->renditions;
    scale->rings = fovea_float_rings(arena, 1 + setup->renditions, scale->width, INPUT_ROWS, 0);
    scale->columns = fovea_arena_alloc(arena, setup->renditions, sizeof(*scale->columns));
    for (int r = 0; r < setup->renditions && !arena->failed; r++)
        for (int t = 0; t < SSIM_TERMS; t++)
            scale->columns[r][t] = fovea_float_row(arena, scale->width);
}

void fovea_ssim_add_map_layer(FoveaMap *map, int width, int height)
{
    const float severe_similarity = 0.5F;

    fovea_map_add_layer(map, width, height, 1 / (1 - severe_similarity));
}

/* Draws 1 - SSIM at the centre of each window. */
static void draw_tile(const SsimScale *scale, const FoveaMap *map, int x, int count, int top,
                      int rows)
{
    float *const columns[SSIM_TERMS] = { [SSIM_PRODUCT] = scale->map_row };

    for (int row = 0; row < rows; row++) {
        uint16_t *values = map_row(map->layers, top + row + SSIM_RADIUS) + x + SSIM_RADIUS;

        memset(scale->map_row, 0, BLUR_COLUMNS * sizeof(float));
        scale->dsp->add_product(columns, scale->moments, 0, count, row, row + 1);
        for (int i = 0; i < count; i++)
            values[i] = map_value(1 - scale->map_row[i]);
    }
}

static void compare_strip(const SsimScale *scale, int top, int rows)
{
    const float *inputs[1 + FOVEA_MAX_RENDITIONS][INPUT_ROWS], *const *reference = inputs[0];
    const FloatsDsp *floats = scale->floats;
    BlurMoments *m = scale->moments;

    for (int p = 0; p <= scale->renditions; p++)
        for (int i = 0; i < INPUT_ROWS; i++)
            inputs[p][i] = float_slot(&scale->rings[p], top + i);

    for (int x = 0; x < positions(scale->width); x += BLUR_COLUMNS) {
        const int count = MIN(positions(scale->width) - x, BLUR_COLUMNS);

        floats->blur(&m->x, BLUR_A, reference, NULL, x, count, &window);
        floats->blur(&m->xx, BLUR_A_TIMES_B, reference, reference, x, count, &window);
        for (int r = 0; r < scale->renditions; r++) {
            const float *const *distorted = inputs[1 + r];

            floats->blur(&m->y, BLUR_A, distorted, NULL, x, count, &window);
            floats->blur(&m->yy, BLUR_A_TIMES_B, distorted, distorted, x, count, &window);
            floats->blur(&m->xy, BLUR_A_TIMES_B, reference, distorted, x, count, &window);
            if (scale->with_product)
                scale->dsp->add_product(scale->columns[r], m, x, count, 0, rows);
            if (scale->with_factors)
                scale->dsp->add_factors(scale->columns[r], m, x, count, 0, rows);
            if (scale->map_row)
                draw_tile(scale, &scale->maps[r], x, count, top, rows);
        }
    }
}

void fovea_ssim_scale_add_row(const SsimScale *scale, int y, SsimSums *sums)
{
    const int end = positions(y + 1), height = positions(scale->height);

    if (end <= 0 || (end % BLUR_ROWS && end < height))
        return;
    const int top = ALIGN_DOWN(end - 1, BLUR_ROWS);
    compare_strip(scale, top, end - top);

    for (int r = 0; column_sums_are_due(end, height) && r < scale->renditions; r++)
        for (int t = 0; t < SSIM_TERMS; t++)
            if (t == SSIM_PRODUCT ? scale->with_product : scale->with_factors)
                sums[r].terms[t] +=
                    fovea_flush_column_sums(scale->columns[r][t], positions(scale->width));
}

double fovea_ssim_mean(const SsimSums *sums, int term, int width, int height)
{
    return (float)(sums->terms[term] / ((double)positions(width) * positions(height)));
}

double fovea_ssim_final_score(const MetricSetup *setup, int variant, double score)
{
    const double *option = setup->variants[variant].options;
    const double peak = (1 << setup->depth) - 1;
    const double clip = ceil(decibels(2 * peak * peak * setup->width * setup->height));

    if (option[SSIM_OPT_DECIBELS] == 0)
        return score;
    return capped_decibels(1, 1 - score,
                           option[SSIM_OPT_CLIP_DECIBELS] != 0 ? clip : DECIBEL_CEILING);
}
