/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* VIF on a GPU: one dispatch for each scale. */
#include "metrics/metric_gpu.h"
#include "metrics/vif/vif.h"
#include "shaders/quality/vif.h"

typedef struct VifGpu {
    GpuAddress logarithms;
    GpuAddress pyramid[VIF_SCALES + 1][2]; /* of both pictures; scale 0 is the frame's own */
} VifGpu;

/* The results of one dispatch, which covers VIF_LIMITS gain limits. */
typedef struct VifResults {
    int64_t sums[VIF_SCALES][VIF_SUM_COUNT];
} VifResults;

static GpuAddress upload_logarithms(Gpu *gpu, Arena *arena)
{
    const int first_mantissa = 1 << (VIF_LOG_BITS - 1);
    uint16_t *table = ARENA_NEW(arena, uint16_t, first_mantissa);

    for (int i = 0; table && i < first_mantissa; i++)
        table[i] = (uint16_t)(vif_log2(first_mantissa + i) - vif_log2(first_mantissa));
    return table ? fovea_gpu_upload_table(gpu, table, first_mantissa * sizeof(*table)) : 0;
}

static size_t open_plan(const GpuMetric *m, Arena *arena)
{
    const VifPlan *plan = m->setup->plan;
    VifGpu *v = m->state;

    v->logarithms = upload_logarithms(m->gpu, arena);
    for (int s = 1; s < VIF_SCALES; s++)
        for (int p = 0; p < 2; p++)
            v->pyramid[s][p] = fovea_gpu_alloc(
                m->gpu, fovea_gpu_plane_size(m->setup->width >> s, m->setup->height >> s));
    return sizeof(VifResults) * ((plan->gain_count + VIF_LIMITS - 1) / VIF_LIMITS);
}

static void record_scales(const GpuMetric *m, const double *limits, int count, GpuAddress results)
{
    const VifGpu *v = m->state;

    for (int s = 0; s < VIF_SCALES; s++) {
        const int variant = s == 0 && m->setup->depth == 8 ? VIF_8BIT_VARIANT : s;
        VifArgs args = {
            .reference = v->pyramid[s][0],
            .distorted = v->pyramid[s][1],
            .next_reference = v->pyramid[s + 1][0],
            .next_distorted = v->pyramid[s + 1][1],
            .logarithms = v->logarithms,
            .sums = results + s * sizeof(int64_t[VIF_SUM_COUNT]),
            .limit_count = count,
            .width = m->setup->width >> s,
            .height = m->setup->height >> s,
        };

        for (int g = 0; g < count; g++)
            args.squared_limits[g] = factor_of(limits[g] * limits[g]);
        GPU_RUN(m->gpu, KERNEL_vif_0 + variant,
                grid_over(args.width, args.height, TILE_WIDTH, TILE_HEIGHT), args);
    }
}

static void record(const GpuMetric *m, const GpuPair *pair)
{
    const VifPlan *plan = m->setup->plan;
    VifGpu *v = m->state;

    v->pyramid[0][0] = pair->reference->planes[0].samples;
    v->pyramid[0][1] = pair->distorted->planes[0].samples;
    for (int g = 0; g < plan->gain_count; g += VIF_LIMITS)
        record_scales(m, plan->gain_limits + g, MIN(plan->gain_count - g, VIF_LIMITS),
                      pair->results + g / VIF_LIMITS * sizeof(VifResults));
}

static void collect(const GpuMetric *m, const GpuResults *results, void *sums)
{
    const VifPlan *plan = m->setup->plan;
    const VifResults *found = results->data;

    for (int s = 0; s < VIF_SCALES; s++) {
        VifScaleSums *own = &((VifSums *)sums)[results->rendition].scales[s];

        own->flat_count = found->sums[s][VIF_SUM_FLAT_COUNT];
        own->reference_info = found->sums[s][VIF_SUM_REFERENCE_INFO];
        own->flat_variance = found->sums[s][VIF_SUM_FLAT_VARIANCE];
        for (int g = 0; g < plan->gain_count; g++)
            own->distorted_info[g] =
                found[g / VIF_LIMITS].sums[s][VIF_SUM_DISTORTED_INFO + g % VIF_LIMITS];
    }
}

const GpuPlan fovea_gpu_plan_vif = {
    .state_size = sizeof(VifGpu),
    .open = open_plan,
    .record = record,
    .collect = collect,
};
