/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* SSIMULACRA 2 on a GPU: each picture becomes a pyramid of XYB, and the two are compared. */
#include <math.h>
#include <string.h>

#include "metrics/metric_gpu.h"
#include "metrics/ssimulacra2/ssimulacra2.h"
#include "shaders/common/sums.h"
#include "shaders/quality/ssimulacra2.h"

typedef struct Pyramid {
    GpuAddress xyb[SSIMULACRA_SCALES];
    GpuAddress conversion;
    unsigned char written[sizeof(LightConversion)]; /* a copy of what `conversion` holds */
} Pyramid;

typedef struct SsimulacraGpu {
    Pyramid pyramids[2];
    GpuAddress light[2]; /* the scales use them in turn */
} SsimulacraGpu;

typedef struct ScaleResults {
    FloatSum maps[PLANES][MAP_SUMS];
} ScaleResults;

static size_t scale_size(const MetricSetup *setup, int s)
{
    return sizeof(float) * PLANES * ceil_shift(setup->width, s) * ceil_shift(setup->height, s);
}

/* A coarser scale has smaller errors, and fewer of them. */
static float gain_of(int s)
{
    return ldexpf(1, 20 + 2 * s);
}

static size_t open_plan(const GpuMetric *m, Arena *arena)
{
    const SsimulacraPlan *plan = m->setup->plan;
    SsimulacraGpu *g = m->state;

    (void)arena;
    for (int i = 0; i < 2; i++) {
        g->light[i] = fovea_gpu_alloc(m->gpu, scale_size(m->setup, 1 + i));
        g->pyramids[i].conversion = fovea_gpu_alloc(m->gpu, sizeof(LightConversion));
        for (int s = 0; s < plan->scale_count; s++)
            g->pyramids[i].xyb[s] = fovea_gpu_alloc(m->gpu, scale_size(m->setup, s));
    }
    return plan->scale_count * sizeof(ScaleResults);
}

/* The tags were validated when the frame was pushed. */
static void update_conversion(const GpuMetric *m, Pyramid *pyramid, const FoveaPicture *tags)
{
    LightConversion conversion;

    fovea_light_conversion(&conversion, tags, ((const SsimulacraPlan *)m->setup->plan)->curve, "",
                           &(Log){ NULL, NULL });
    if (memcmp(pyramid->written, (const unsigned char *)&conversion, sizeof(conversion)) != 0) {
        memcpy(pyramid->written, &conversion, sizeof(conversion));
        fovea_gpu_write(m->gpu, pyramid->conversion, &conversion, sizeof(conversion));
    }
}

static void build_pyramid(const GpuMetric *m, Pyramid *pyramid, const GpuPicture *picture)
{
    const SsimulacraPlan *plan = m->setup->plan;
    const SsimulacraGpu *g = m->state;
    const Plane last = picture_plane(&picture->tags, plane_count(&picture->tags) - 1);
    XybArgs args = { .conversion = pyramid->conversion,
                     .log2_chroma_width = last.log2_width,
                     .log2_chroma_height = last.log2_height };

    update_conversion(m, pyramid, &picture->tags);
    /* Gray's chroma has no weight. */
    for (int i = 0; i < PLANES; i++)
        args.planes[i] = picture->planes[i % plane_count(&picture->tags)].samples;
    for (int s = 0; s < plan->scale_count; s++) {
        const Kernel kernel = s ? KERNEL_ssimulacra2_color_1 : KERNEL_ssimulacra2_color_0;

        args.xyb = pyramid->xyb[s];
        args.next_light = g->light[s % 2];
        args.width = ceil_shift(m->setup->width, s);
        args.height = ceil_shift(m->setup->height, s);
        GPU_RUN(m->gpu, kernel, grid_of_columns(kernel, ceil_shift(args.width, 1), args.height, 2),
                args);
        args.planes[0] = args.next_light;
    }
}

static int draws_map(const GpuMetric *m)
{
    return m->setup->variants[0].draws_map;
}

static void record(const GpuMetric *m, const GpuPair *pair)
{
    const SsimulacraPlan *plan = m->setup->plan;
    SsimulacraGpu *g = m->state;
    GpuAddress layer = pair->map;

    for (int p = !pair->is_first; p < 2; p++)
        build_pyramid(m, &g->pyramids[p], pair->colors[p]);
    for (int s = 0; s < plan->scale_count; s++) {
        SsimulacraArgs args = {
            .reference = g->pyramids[0].xyb[s],
            .distorted = g->pyramids[1].xyb[s],
            .sums = pair->results + s * sizeof(ScaleResults),
            .layer = layer,
            .drawn_channel = -1,
            .width = ceil_shift(m->setup->width, s),
            .height = ceil_shift(m->setup->height, s),
            .gain = gain_of(s),
        };
        Grid grid = grid_over(args.width, args.height, TILE_WIDTH, TILE_HEIGHT);

        if (!draws_map(m)) {
            grid.y *= PLANES;
            GPU_RUN(m->gpu, KERNEL_ssimulacra2_0, grid, args);
            continue;
        }
        for (args.drawn_channel = 0; args.drawn_channel < PLANES; args.drawn_channel++) {
            fovea_ssimulacra2_map_weights(args.map_weights, plan->weights[s][args.drawn_channel]);
            GPU_RUN(m->gpu, KERNEL_ssimulacra2_0, grid, args);
        }
        layer += sizeof(uint16_t) * args.width * args.height;
    }
}

static void collect(const GpuMetric *m, const GpuResults *results, void *sums)
{
    const SsimulacraPlan *plan = m->setup->plan;
    const ScaleResults *found = results->data;
    SsimulacraSums *own = (SsimulacraSums *)sums + results->rendition;

    if (draws_map(m))
        fovea_ssimulacra2_add_map_layers(results->map, m->setup);
    for (int s = 0; s < plan->scale_count; s++)
        for (int c = 0; c < PLANES; c++)
            for (int i = 0; i < MAP_SUMS; i++)
                own->maps[s][c][i] =
                    float_sum_value(found[s].maps[c][i]) / (i < MAPS ? 1 : gain_of(s));
}

const GpuPlan fovea_gpu_plan_ssimulacra2 = {
    .state_size = sizeof(SsimulacraGpu),
    .open = open_plan,
    .record = record,
    .collect = collect,
};
