/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * XPSNR on a GPU. A pair's results are the blocks' activity, which only a frame's first pair fills
 * in, and then their errors in each plane.
 */
#include "metrics/metric_gpu.h"
#include "metrics/xpsnr/xpsnr.h"

static size_t error_offset(const XpsnrPlan *plan, int plane)
{
    return xpsnr_blocks(plan) * (sizeof(XpsnrActivity) + plane * sizeof(uint64_t));
}

static size_t open_plan(const GpuMetric *m, Arena *arena)
{
    const XpsnrPlan *plan = m->setup->plan;

    (void)arena;
    return error_offset(plan, plan->planes);
}

/* The worker is the weights of the frame being collected. */
static void *new_worker(const MetricSetup *setup, Arena *arena)
{
    return ARENA_NEW(arena, double, xpsnr_blocks(setup->plan));
}

static XpsnrArgs args_of(const GpuMetric *m, const GpuPair *pair, int index, GpuAddress sums)
{
    const XpsnrPlan *plan = m->setup->plan;
    const GpuPlane *plane = &pair->reference->planes[index];

    return (XpsnrArgs){ .planes = { plane->samples, plane->samples, plane->samples },
                        .sums = sums,
                        .width = plane->width,
                        .height = plane->height,
                        .block_width = plan->block >> (index ? m->setup->log2_chroma_width : 0),
                        .block_height = plan->block >> (index ? m->setup->log2_chroma_height : 0),
                        .columns = plan->columns,
                        .order = plan->order,
                        .frames = 1 };
}

static void record(const GpuMetric *m, const GpuPair *pair)
{
    const XpsnrPlan *plan = m->setup->plan;
    const Grid blocks = { plan->columns, plan->rows };

    if (pair->is_first) {
        XpsnrArgs args = args_of(m, pair, 0, pair->results);

        for (; args.frames <= plan->order && pair->earlier[args.frames - 1]; args.frames++)
            args.planes[args.frames] = pair->earlier[args.frames - 1]->samples;
        GPU_RUN(m->gpu, KERNEL_xpsnr_0 + plan->cell, blocks, args);
    }
    for (int i = 0; i < plan->planes; i++) {
        XpsnrArgs args = args_of(m, pair, i, pair->results + error_offset(plan, i));

        args.planes[1] = pair->distorted->planes[i].samples;
        GPU_RUN(m->gpu, KERNEL_xpsnr_0, blocks, args);
    }
}

static void collect(const GpuMetric *m, const GpuResults *results, void *sums)
{
    const void *errors = (const char *)results->data + error_offset(m->setup->plan, 0);

    if (results->is_first)
        fovea_xpsnr_weights(results->worker, results->data, m->setup);
    ((XpsnrSums *)sums)[results->rendition] = fovea_xpsnr_weigh(errors, results->worker, m->setup);
}

const GpuPlan fovea_gpu_plan_xpsnr = {
    .open = open_plan,
    .record = record,
    .collect = collect,
    .new_worker = new_worker,
};
