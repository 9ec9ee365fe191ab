/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* SpEED on a GPU. The device makes the coarse planes, and the CPU does the rest. */
#include <string.h>

#include "metrics/metric_gpu.h"
#include "metrics/speed_chroma/speed.h"
#include "shaders/quality/speed.h"

typedef struct SpeedStage {
    SpeedArgs args;
    int height;
    size_t area;
    size_t offset; /* in the results: of the rendition's two coarse planes, then the reference's */
} SpeedStage;

/* One thread's state for one variant. */
typedef struct SpeedCollector {
    SpeedScorer scorer;
    double *coarse;
} SpeedCollector;

/* Pads every output to the largest tap count, with zero weights on inputs inside the plane. */
static GpuAddress upload_axis(Gpu *gpu, const SpeedAxis *axis, int *tap_count, Arena *arena)
{
    for (int i = 0; i < axis->size; i++)
        *tap_count = MAX(*tap_count, axis->wide[i].end - axis->wide[i].first);
    const size_t count = (size_t)axis->size * (*tap_count + 1);
    uint32_t *table = ARENA_NEW(arena, uint32_t, count);

    for (int i = 0; table && i < axis->size; i++) {
        const Taps *taps = &axis->wide[i];
        uint32_t *entry = table + i * (*tap_count + 1);

        entry[0] = MIN(taps->first, axis->input_size - *tap_count);
        memcpy(entry + 1 + (taps->first - entry[0]), taps->weights,
               (taps->end - taps->first) * sizeof(float));
    }
    return table ? fovea_gpu_upload_table(gpu, table, count * sizeof(*table)) : 0;
}

static size_t open_plan(const GpuMetric *m, Arena *arena)
{
    size_t size = 0;

    for (int v = 0; v < m->setup->variant_count; v++) {
        const SpeedPlan *p = (const SpeedPlan *)m->setup->plan + v;
        SpeedStage *stage = (SpeedStage *)m->state + v;

        if (!p->block_count)
            continue;
        stage->args.horizontal = upload_axis(m->gpu, &p->x, &stage->args.horizontal_taps, arena);
        stage->args.vertical = upload_axis(m->gpu, &p->y, &stage->args.vertical_taps, arena);
        stage->args.width = p->x.size;
        stage->area = (size_t)p->x.size * p->y.size;
        stage->height = p->y.size;
        stage->offset = size;
        size += 2 * CHROMA_PLANES * stage->area * sizeof(float);
    }
    return size;
}

static size_t offset_of(const SpeedStage *stage, int is_reference, int c)
{
    return stage->offset + (is_reference * CHROMA_PLANES + c) * stage->area * sizeof(float);
}

static void record_plane(const GpuMetric *m, const SpeedStage *stage, const GpuPair *pair,
                         int is_reference, int c)
{
    const GpuPlane *plane = &(is_reference ? pair->reference : pair->distorted)->planes[1 + c];
    SpeedArgs args = stage->args;

    args.plane = plane->samples;
    args.pitch = plane_pitch(plane->width);
    args.coarse = pair->results + offset_of(stage, is_reference, c);
    GPU_RUN(m->gpu, KERNEL_speed_0, grid_of_columns(KERNEL_speed_0, args.width, stage->height, 1),
            args);
}

static void record(const GpuMetric *m, const GpuPair *pair)
{
    for (int v = 0; v < m->setup->variant_count; v++) {
        const SpeedStage *stage = (const SpeedStage *)m->state + v;

        for (int c = 0; stage->area && c < CHROMA_PLANES; c++) {
            if (pair->is_first)
                record_plane(m, stage, pair, 1, c);
            record_plane(m, stage, pair, 0, c);
        }
    }
}

static void *new_worker(const MetricSetup *setup, Arena *arena)
{
    SpeedCollector *collectors = ARENA_NEW(arena, SpeedCollector, setup->variant_count);

    for (int v = 0; collectors && v < setup->variant_count; v++) {
        const SpeedPlan *p = (const SpeedPlan *)setup->plan + v;

        fovea_speed_scorer_init(&collectors[v].scorer, p, setup->cpu, arena);
        collectors[v].coarse = ARENA_NEW(arena, double, (size_t)p->x.size * p->y.size);
    }
    return collectors;
}

static const double *widen(double *coarse, const SpeedStage *stage, const GpuResults *results,
                           int is_reference, int c)
{
    const float *found =
        (const float *)((const char *)results->data + offset_of(stage, is_reference, c));

    for (size_t i = 0; i < stage->area; i++)
        coarse[i] = found[i];
    return coarse;
}

static void collect(const GpuMetric *m, const GpuResults *results, void *sums)
{
    for (int v = 0; v < m->setup->variant_count; v++) {
        const SpeedStage *stage = (const SpeedStage *)m->state + v;
        SpeedCollector *w = (SpeedCollector *)results->worker + v;
        SpeedSums *own = (SpeedSums *)sums + v * m->setup->renditions + results->rendition;

        for (int c = 0; stage->area && c < CHROMA_PLANES; c++) {
            if (results->is_first)
                fovea_speed_set_reference(&w->scorer, c, widen(w->coarse, stage, results, 1, c));
            fovea_speed_compare(&w->scorer, c, widen(w->coarse, stage, results, 0, c), own);
        }
    }
}

const GpuPlan fovea_gpu_plan_speed_chroma = {
    .state_size = sizeof(SpeedStage[METRIC_MAX_VARIANTS]),
    .open = open_plan,
    .record = record,
    .collect = collect,
    .new_worker = new_worker,
    .needs_threads = 1,
};
