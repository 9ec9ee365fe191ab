/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* PSNR on a GPU. Its results are its sums. */
#include "metrics/metric_gpu.h"
#include "metrics/psnr/psnr.h"

static size_t open_plan(const GpuMetric *m, Arena *arena)
{
    (void)m;
    (void)arena;
    return sizeof(PsnrSums);
}

static void record(const GpuMetric *m, const GpuPair *pair)
{
    for (int i = 0; i < (m->setup->reads & FOVEA_READS_CHROMA ? PLANES : 1); i++)
        fovea_gpu_add_squared_error(m->gpu, pair->results + i * sizeof(uint64_t),
                                    &pair->reference->planes[i], &pair->distorted->planes[i],
                                    scored_width(m->setup, i), scored_height(m->setup, i));
}

static void collect(const GpuMetric *m, const GpuResults *results, void *sums)
{
    (void)m;
    ((PsnrSums *)sums)[results->rendition] = *(const PsnrSums *)results->data;
}

const GpuPlan fovea_gpu_plan_psnr = {
    .open = open_plan,
    .record = record,
    .collect = collect,
};
