/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Times the quality metrics. */
#include <stdio.h>
#include <string.h>

#include "base/util.h"
#include "cli/bench/bench_fovea.h"
#include "cli/bench/cell.h"
#include "cli/bench/timed_run.h"
#include "cli/bench/workload.h"

static int open_context(TimedRun *run, FoveaQuality **quality)
{
    const Cell *cell = run->cell;
    const FoveaQualityParams params = {
        FOVEA_QUALITY_PARAMS_INIT,
        .width = run->clip->size.width,
        .height = run->clip->size.height,
        .depth = run->clip->depth,
        .metrics = cell->workload->metrics,
        .models = cell->workload->models[0] ? cell->workload->models : NULL,
        .renditions = renditions_of(cell),
        .threads = cell->threads,
        .cpu = cell->place.level,
        .layout = run->clip->is_rgb ? FOVEA_LAYOUT_RGB : FOVEA_LAYOUT_PLANAR,
        .log2_chroma_width = 1,
        .log2_chroma_height = 1,
        .device = &run->device.fovea,
        .with_checks = cell->place.backend != FOVEA_BACKEND_CPU,
        .disable_skipping = cell->workload->disables_skipping,
        .log = timing_log_callback,
        .log_opaque = run->timing,
    };

    return fovea_quality_open(quality, &params) == FOVEA_OK;
}

static void pull_all(FoveaQuality *quality)
{
    for (const FoveaQualityScores *scores; fovea_quality_pull(quality, &scores) == FOVEA_OK;)
        continue;
}

static void push_clip(TimedRun *run, FoveaQuality *quality)
{
    for (int i = 0; i < run->clip->count && !run->timing->reason[0]; i++) {
        FoveaPicture pictures[SIDE_ENCODE + BENCH_RUNGS];
        const FoveaPicture *list[SIDE_ENCODE + BENCH_RUNGS];

        for (int side = 0; side < SIDE_ENCODE + renditions_of(run->cell); side++) {
            pictures[side] = timed_run_picture(run, side, i);
            list[side] = &pictures[side];
        }
        fovea_quality_push(quality,
                           &(FoveaQualityFrame){ FOVEA_QUALITY_FRAME_INIT, .reference = pictures,
                                                 .distorted = list + SIDE_ENCODE });
        pull_all(quality);
    }
}

/* Scores the clip repeatedly until `min_ms` have passed, and at least once. */
static void time_passes(TimedRun *run, FoveaQuality *quality, double min_ms)
{
    const FoveaQualityInfo *info = fovea_quality_info(quality);
    const int64_t before = info->frames;
    const double start = bench_now_ms();

    do {
        push_clip(run, quality);
    } while (bench_now_ms() - start < min_ms && !run->timing->reason[0]);
    fovea_quality_finish(quality);
    pull_all(quality);
    run->timing->ms = (bench_now_ms() - start) / (double)MAX(info->frames - before, 1);
}

static void score_once(TimedRun *run, FoveaQuality *quality)
{
    const FoveaQualityInfo *info = fovea_quality_info(quality);

    time_passes(run, quality, 0);
    snprintf(run->timing->device, sizeof(run->timing->device), "%s",
             info->device ? info->device : "");
    for (int s = 0; s < info->series_count && !run->timing->reason[0]; s++)
        if (!strcmp(info->series[s], run->cell->workload->series))
            fovea_quality_pool(quality, 0, s, FOVEA_POOL_MEAN, &run->timing->score);
}

/* A first pass loads the kernels and fills the queue. */
static void time_on_gpu(TimedRun *run, FoveaQuality *quality)
{
    while (fovea_quality_info(quality)->frames < fovea_quality_info(quality)->queue_size &&
           !run->timing->reason[0])
        push_clip(run, quality);
    time_passes(run, quality, MIN_GPU_MS);
}

void time_quality(TimedRun *run)
{
    FoveaQuality *quality = NULL;

    if (open_context(run, &quality))
        score_once(run, quality);
    fovea_quality_close(&quality);
    if (run->cell->place.backend != FOVEA_BACKEND_CPU && !run->timing->reason[0] &&
        open_context(run, &quality))
        time_on_gpu(run, quality);
    fovea_quality_close(&quality);
}
