/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * PSNR-HVS on a GPU. The state is the address of the weights; the results are a sum for each plane.
 */
#include "metrics/metric_gpu.h"
#include "metrics/psnr_hvs/psnr_hvs.h"
#include "shaders/common/sums.h"
#include "shaders/quality/psnr_hvs.h"

static size_t open_plan(const GpuMetric *m, Arena *arena)
{
    (void)arena;
    *(GpuAddress *)m->state =
        fovea_gpu_upload_table(m->gpu, m->setup->plan, PLANES * sizeof(HvsWeights));
    return PLANES * sizeof(FloatSum);
}

static void record(const GpuMetric *m, const GpuPair *pair)
{
    for (int i = 0; i < PLANES; i++) {
        const HvsArgs args = {
            .reference = pair->reference->planes[i].samples,
            .distorted = pair->distorted->planes[i].samples,
            .sum = pair->results + i * sizeof(FloatSum),
            .weights = *(const GpuAddress *)m->state + i * sizeof(HvsWeights),
            .across = blocks_in(scored_width(m->setup, i)),
            .pitch = plane_pitch(pair->reference->planes[i].width),
            .depth = m->setup->depth,
        };

        GPU_RUN(m->gpu, KERNEL_psnr_hvs_0,
                grid_of_columns(KERNEL_psnr_hvs_0, args.across,
                                blocks_in(scored_height(m->setup, i)), 1),
                args);
    }
}

static void collect(const GpuMetric *m, const GpuResults *results, void *sums)
{
    (void)m;
    for (int i = 0; i < PLANES; i++)
        ((HvsSums *)sums)[results->rendition].error[i] =
            float_sum_value(((const FloatSum *)results->data)[i]);
}

const GpuPlan fovea_gpu_plan_psnr_hvs = {
    .state_size = sizeof(GpuAddress),
    .open = open_plan,
    .record = record,
    .collect = collect,
};
