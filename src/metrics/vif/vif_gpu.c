/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* VIF on a GPU: one dispatch for each scale. */
#include "metrics/metric_gpu.h"
#include "metrics/vif/vif.h"
#include "shaders/quality/vif.h"

/* Taller pictures give a workgroup more tiles, over which it spreads the cost of its sums. */
enum {
    MAX_TILES = 4,
    ROWS_FOR_A_TILE = 512,
};

typedef struct VifGpu {
    GpuAddress logarithms;
    GpuAddress pyramid[VIF_SCALES + 1][2]; /* of both pictures; scale 0 is the frame's own */
    GpuAddress terms[VIF_SCALES];          /* 0 if no second dispatch would reuse them */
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
    for (int s = 0; s < VIF_SCALES && (m->setup->renditions > 1 || plan->gain_count > VIF_LIMITS);
         s++) {
        const Grid tiles =
            grid_over(m->setup->width >> s, m->setup->height >> s, TILE_WIDTH, TILE_HEIGHT);

        v->terms[s] =
            fovea_gpu_alloc(m->gpu, sizeof(uint64_t[TILE_HEIGHT][TILE_WIDTH]) * tiles.x * tiles.y);
    }
    return sizeof(VifResults) * ((plan->gain_count + VIF_LIMITS - 1) / VIF_LIMITS);
}

/* Records the gain limits from `first` on, as many as a dispatch has. */
static void record_scales(const GpuMetric *m, const GpuPair *pair, int first)
{
    const VifPlan *plan = m->setup->plan;
    const VifGpu *v = m->state;
    const double *limits = plan->gain_limits + first;
    const int count = MIN(plan->gain_count - first, VIF_LIMITS),
              reuses = !pair->is_first || first > 0;
    const GpuAddress results = pair->results + first / VIF_LIMITS * sizeof(VifResults);
    GpuAddress layer = pair->map;

    for (int s = 0; s < VIF_SCALES; s++) {
        const int variant = s == 0 && m->setup->depth == 8 ? VIF_8BIT_VARIANT : s;
        VifArgs args = {
            .reference = v->pyramid[s][0],
            .distorted = v->pyramid[s][1],
            .next_reference = v->pyramid[s + 1][0],
            .next_distorted = v->pyramid[s + 1][1],
            .logarithms = v->logarithms,
            .sums = results + s * sizeof(int64_t[VIF_SUM_COUNT]),
            .terms = v->terms[s],
            .map = layer,
            .limit_count = count,
            .width = m->setup->width >> s,
            .height = m->setup->height >> s,
            .tiles = CLAMP((m->setup->height >> s) / ROWS_FOR_A_TILE, 1, MAX_TILES),
            .stores_terms = v->terms[s] != 0,
            .drawn_limit = -1,
        };

        for (int g = 0; g < count; g++) {
            args.squared_limits[g] = factor_of(limits[g] * limits[g]);
            if (limits[g] == plan->map_gain_limit)
                args.drawn_limit = g;
        }
        if (args.drawn_limit >= 0)
            layer += sizeof(uint16_t) * args.width * args.height;
        GPU_RUN(m->gpu, KERNEL_vif_0 + variant + reuses * VIF_REUSE_VARIANTS,
                grid_over(args.width, args.height, TILE_WIDTH, args.tiles * TILE_HEIGHT), args);
    }
}

static void record(const GpuMetric *m, const GpuPair *pair)
{
    const VifPlan *plan = m->setup->plan;
    VifGpu *v = m->state;

    v->pyramid[0][0] = pair->reference->planes[0].samples;
    v->pyramid[0][1] = pair->distorted->planes[0].samples;
    for (int g = 0; g < plan->gain_count; g += VIF_LIMITS)
        record_scales(m, pair, g);
}

static void collect(const GpuMetric *m, const GpuResults *results, void *sums)
{
    const VifPlan *plan = m->setup->plan;
    const VifResults *found = results->data;

    if (plan->map_gain_limit != 0)
        fovea_vif_add_map_layers(results->map, m->setup);
    for (int s = 0; s < VIF_SCALES; s++) {
        VifScaleSums *own = &((VifSums *)sums)[results->rendition].scales[s];

        own->flat_count = found->sums[s][VIF_SUM_FLAT_COUNT];
        for (int r = 0; results->is_first && r < m->setup->renditions; r++)
            ((VifSums *)sums)[r].scales[s].reference_info = found->sums[s][VIF_SUM_REFERENCE_INFO];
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
