/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Times the quality metrics. */
#include <stdio.h>
#include <string.h>

#include "base/util.h"
#include "cli/bench/bench_fovea.h"
#include "cli/bench/cell.h"
#include "cli/bench/timed_run.h"
#include "cli/bench/workload.h"

static int open_context(TimedRun *r, FoveaQuality **quality)
{
    const Cell *cell = r->cell;
    const FoveaQualityParams params = {
        FOVEA_QUALITY_PARAMS_INIT,
        .width = r->clip->size.width,
        .height = r->clip->size.height,
        .depth = r->clip->depth,
        .metrics = cell->workload->metrics,
        .models = cell->workload->models[0] ? cell->workload->models : NULL,
        .renditions = renditions_of(cell),
        .threads = cell->threads,
        .cpu = cell->place.level,
        .layout = r->clip->is_rgb ? FOVEA_LAYOUT_RGB : FOVEA_LAYOUT_PLANAR,
        .log2_chroma_width = 1,
        .log2_chroma_height = 1,
        .device = &r->device.fovea,
        .log = timing_log_callback,
        .log_opaque = r->timing,
    };

    return fovea_quality_open(quality, &params) == FOVEA_OK;
}

static void pull_all(FoveaQuality *quality)
{
    for (const FoveaQualityScores *scores; fovea_quality_pull(quality, &scores) == FOVEA_OK;)
        continue;
}

static void push_clip(TimedRun *r, FoveaQuality *quality)
{
    for (int i = 0; i < r->clip->count && !r->timing->reason[0]; i++) {
        FoveaPicture pictures[SIDE_ENCODE + BENCH_RUNGS];
        const FoveaPicture *list[SIDE_ENCODE + BENCH_RUNGS];

        for (int side = 0; side < SIDE_ENCODE + renditions_of(r->cell); side++) {
            pictures[side] = timed_run_picture(r, side, i);
            list[side] = &pictures[side];
        }
        fovea_quality_push(quality,
                           &(FoveaQualityFrame){ FOVEA_QUALITY_FRAME_INIT, .reference = pictures,
                                                 .distorted = list + SIDE_ENCODE });
        pull_all(quality);
    }
}

/* Scores the clip repeatedly until `min_ms` have passed, and at least once. */
static void time_passes(TimedRun *r, FoveaQuality *quality, double min_ms)
{
    const FoveaQualityInfo *info = fovea_quality_info(quality);
    const int64_t before = info->frames;
    const double start = bench_now_ms();

    do {
        push_clip(r, quality);
    } while (bench_now_ms() - start < min_ms && !r->timing->reason[0]);
    fovea_quality_finish(quality);
    pull_all(quality);
    r->timing->ms = (bench_now_ms() - start) / (double)MAX(info->frames - before, 1);
}

static void score_once(TimedRun *r, FoveaQuality *quality)
{
    const FoveaQualityInfo *info = fovea_quality_info(quality);

    time_passes(r, quality, 0);
    snprintf(r->timing->device, sizeof(r->timing->device), "%s", info->device ? info->device : "");
    for (int s = 0; s < info->series_count && !r->timing->reason[0]; s++)
        if (!strcmp(info->series[s], r->cell->workload->series))
            fovea_quality_pool(quality, 0, s, FOVEA_POOL_MEAN, &r->timing->score);
}

/* A first pass loads the kernels and fills the queue. */
static void time_on_gpu(TimedRun *r, FoveaQuality *quality)
{
    while (fovea_quality_info(quality)->frames < fovea_quality_info(quality)->queue_size &&
           !r->timing->reason[0])
        push_clip(r, quality);
    time_passes(r, quality, MIN_GPU_MS);
}

void time_quality(TimedRun *r)
{
    FoveaQuality *quality = NULL;

    if (open_context(r, &quality))
        score_once(r, quality);
    fovea_quality_close(&quality);
    if (r->cell->place.backend != FOVEA_BACKEND_CPU && !r->timing->reason[0] &&
        open_context(r, &quality))
        time_on_gpu(r, quality);
    fovea_quality_close(&quality);
}
