/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* CIEDE2000 on a GPU. */
#include "metrics/metric_gpu.h"
#include "shaders/common/sums.h"
#include "shaders/quality/ciede2000.h"

static size_t open_plan(const GpuMetric *m, Arena *arena)
{
    (void)m;
    (void)arena;
    return sizeof(FloatSum);
}

static void record(const GpuMetric *m, const GpuPair *pair)
{
    const MetricSetup *setup = m->setup;
    CiedeArgs args = {
        .sum = pair->results,
        .width = setup->width,
        .height = setup->height,
        .log2_chroma_width = setup->log2_chroma_width,
        .log2_chroma_height = setup->log2_chroma_height,
    };

    for (int i = 0; i < PLANES; i++) {
        args.reference[i] = pair->reference->planes[i].samples;
        args.distorted[i] = pair->distorted->planes[i].samples;
    }
    GPU_RUN(m->gpu, KERNEL_ciede2000_0,
            grid_of_columns(KERNEL_ciede2000_0, args.width, args.height, CIEDE_ROWS), args);
}

static void collect(const GpuMetric *m, const GpuResults *results, void *sums)
{
    (void)m;
    ((double *)sums)[results->rendition] = float_sum_value(*(const FloatSum *)results->data);
}

const GpuPlan fovea_gpu_plan_ciede2000 = {
    .open = open_plan,
    .record = record,
    .collect = collect,
};
