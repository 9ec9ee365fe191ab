/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Motion on a GPU. Its results are its sums. */
#include "metrics/metric_gpu.h"
#include "metrics/motion/motion.h"
#include "shaders/common/pair.h"

static size_t open_plan(const GpuMetric *m, Arena *arena)
{
    (void)m;
    (void)arena;
    return sizeof(MotionSums);
}

static void record(const GpuMetric *m, const GpuPair *pair)
{
    const MotionPlan *plan = m->setup->plan;
    const GpuPlane *luma = pair->reference->planes;

    for (int i = 0; i < MAX_LAG; i++) {
        if (!plan->lag_is_used[i] || !pair->earlier[i])
            continue;
        const PairArgs args = { pair->earlier[i]->samples,
                                luma->samples,
                                pair->results + i * sizeof(uint64_t),
                                luma->width,
                                luma->height,
                                plane_pitch(luma->width) };

        GPU_RUN(m->gpu, KERNEL_motion_0,
                grid_over(luma->width, luma->height, TILE_WIDTH, TILE_HEIGHT), args);
    }
}

static void collect(const GpuMetric *m, const GpuResults *results, void *sums)
{
    (void)m;
    *(MotionSums *)sums = *(const MotionSums *)results->data;
}

const GpuPlan fovea_gpu_plan_motion = {
    .open = open_plan,
    .record = record,
    .collect = collect,
};
