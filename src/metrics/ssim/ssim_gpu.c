/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* SSIM and MS-SSIM on a GPU. A level is one of SSIM's variants, or one of MS-SSIM's scales. */
#include "metrics/metric_gpu.h"
#include "metrics/ssim/ssim_scale.h"
#include "shaders/common/sums.h"
#include "shaders/quality/ssim.h"

/* Both pictures at one size. */
typedef struct Level {
    GpuAddress planes[2];
    int width, height;
    int is_downscaled; /* the planes are separate float buffers, not the frame's */
} Level;

typedef struct SsimGpu {
    Level levels[MAX((int)METRIC_MAX_VARIANTS, MS_SSIM_SCALES)];
    int count;
} SsimGpu;

#define LEVEL_RESULTS sizeof(FloatSum[SSIM_TERMS])

/* ---- What they share ---- */

static void add_level(const GpuMetric *m, int width, int height, int is_downscaled)
{
    SsimGpu *s = m->state;
    Level *level = &s->levels[s->count++];

    *level = (Level){ .width = width, .height = height, .is_downscaled = is_downscaled };
    for (int p = 0; is_downscaled && p < 2; p++)
        level->planes[p] = fovea_gpu_alloc(m->gpu, sizeof(float) * width * height);
}

static Level level_of_pair(const GpuPair *pair)
{
    const GpuPlane *luma = pair->reference->planes;

    return (
        Level){ { luma->samples, pair->distorted->planes->samples }, luma->width, luma->height, 0 };
}

static int pitch_of(const Level *level)
{
    return level->is_downscaled ? level->width : plane_pitch(level->width);
}

static void downscale(const GpuMetric *m, const GpuPair *pair, const Level *from, const Level *to,
                      Kernel kernel, Grid grid, int factor)
{
    for (int p = !pair->is_first; p < 2; p++) {
        const DownscaleArgs args = {
            .plane = from->planes[p],
            .downscaled = to->planes[p],
            .width = from->width,
            .height = from->height,
            .pitch = pitch_of(from),
            .downscaled_width = to->width,
            .downscaled_height = to->height,
            .factor = factor,
            .unit = 1.0F / (float)(256 * factor * factor),
        };

        GPU_RUN(m->gpu, kernel, grid, args);
    }
}

/* `map` may be 0. */
static void compare(const GpuMetric *m, const Level *level, GpuAddress results, GpuAddress map)
{
    const SsimArgs args = { level->planes[0], level->planes[1], results,         map,
                            level->width,     level->height,    pitch_of(level), map != 0 };

    GPU_RUN(m->gpu, KERNEL_ssim_0 + level->is_downscaled,
            grid_over(positions(level->width), positions(level->height), TILE_WIDTH, TILE_HEIGHT),
            args);
}

static void collect(const GpuMetric *m, const GpuResults *results, void *sums)
{
    const FloatSum *found = results->data;

    for (int i = 0; i < ((const SsimGpu *)m->state)->count; i++)
        for (int t = 0; t < SSIM_TERMS; t++)
            ((SsimSums *)sums)[i * m->setup->renditions + results->rendition].terms[t] =
                float_sum_value(*found++);
}

/* ---- SSIM ---- */

static size_t open_ssim(const GpuMetric *m, Arena *arena)
{
    const SsimDownscale *plans = m->setup->plan;

    (void)arena;
    for (int v = 0; v < m->setup->variant_count; v++)
        add_level(m, plans[v].width, plans[v].height, plans[v].factor > 1);
    return m->setup->variant_count * LEVEL_RESULTS;
}

static void record_ssim(const GpuMetric *m, const GpuPair *pair)
{
    const SsimGpu *s = m->state;
    const Level full_size = level_of_pair(pair);

    for (int v = 0; v < s->count; v++) {
        const Level *level = s->levels[v].is_downscaled ? &s->levels[v] : &full_size;

        if (level->is_downscaled)
            downscale(m, pair, &full_size, level, KERNEL_ssim_downscale_0,
                      grid_of_columns(KERNEL_ssim_downscale_0, level->width, level->height, 1),
                      ((const SsimDownscale *)m->setup->plan)[v].factor);
        compare(m, level, pair->results + v * LEVEL_RESULTS,
                m->setup->variants[v].draws_map ? pair->map : 0);
    }
}

static void collect_ssim(const GpuMetric *m, const GpuResults *results, void *sums)
{
    const SsimGpu *s = m->state;

    collect(m, results, sums);
    for (int v = 0; v < s->count; v++)
        if (m->setup->variants[v].draws_map)
            fovea_ssim_add_map_layer(results->map, s->levels[v].width, s->levels[v].height);
}

const GpuPlan fovea_gpu_plan_ssim = {
    .state_size = sizeof(SsimGpu),
    .open = open_ssim,
    .record = record_ssim,
    .collect = collect_ssim,
};

/* ---- MS-SSIM ---- */

static size_t open_ms_ssim(const GpuMetric *m, Arena *arena)
{
    (void)arena;
    for (int i = 0; i < MS_SSIM_SCALES; i++)
        add_level(m, ceil_shift(m->setup->width, i), ceil_shift(m->setup->height, i), i > 0);
    return MS_SSIM_SCALES * LEVEL_RESULTS;
}

static void record_ms_ssim(const GpuMetric *m, const GpuPair *pair)
{
    Level *levels = ((SsimGpu *)m->state)->levels;

    levels[0] = level_of_pair(pair);
    for (int i = 0; i < MS_SSIM_SCALES; i++) {
        if (i > 0)
            downscale(m, pair, &levels[i - 1], &levels[i],
                      KERNEL_ssim_halve_0 + levels[i - 1].is_downscaled,
                      grid_over(levels[i].width, levels[i].height, HALVED_WIDTH, HALVED_HEIGHT), 2);
        compare(m, &levels[i], pair->results + i * LEVEL_RESULTS, 0);
    }
}

const GpuPlan fovea_gpu_plan_ms_ssim = {
    .state_size = sizeof(SsimGpu),
    .open = open_ms_ssim,
    .record = record_ms_ssim,
    .collect = collect,
};
