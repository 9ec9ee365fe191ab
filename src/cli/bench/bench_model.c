/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cli/bench/bench_model.h"

#include <stdlib.h>
#include <string.h>

#include "cli/bench/timed_run.h"
#include "cli/common/errors.h"
#include "cli/common/json.h"

static const struct {
    const char *filter;
    FoveaInferOutput output;
} tasks[] = {
    [FOVEA_TASK_DEPTH] = { "monodepth", FOVEA_INFER_DEPTH },
    [FOVEA_TASK_MATTE] = { "matte", FOVEA_INFER_MASK },
    [FOVEA_TASK_DETECTION] = { .filter = "spheredetect" },
    [FOVEA_TASK_MATCHING] = { "densematch", FOVEA_INFER_WARP },
};

typedef struct ModelRun {
    const Clip *clip;
    FoveaInferParams params;
    FoveaInferDrawing drawing;
} ModelRun;

static void process_frame(FoveaInfer *infer, const ModelRun *run, int index)
{
    const FoveaPicture first = avfilter_fovea_picture(run->clip->frames[SIDE_SOURCE][index]),
                       second = avfilter_fovea_picture(run->clip->frames[SIDE_ENCODE][index]);
    const FoveaInferResult *result = NULL;

    if (fovea_infer_run(infer, &first, &second, &result) == FOVEA_OK &&
        run->params.task != FOVEA_TASK_DETECTION)
        fovea_infer_draw(infer, &run->drawing);
}

/* The score is the percentage of the time that is spent outside the network. */
static void time_frames(FoveaInfer *infer, const ModelRun *run, Timing *timing,
                        const Timing *errors)
{
    const FoveaInferInfo *info = fovea_infer_info(infer), before = *info;

    for (int i = 0; i < run->clip->count && !*errors->reason; i++)
        process_frame(infer, run, i);
    const double other = (double)(info->other_ns - before.other_ns),
                 all = other + (double)(info->network_ns - before.network_ns);

    timing->ms = all * 1e-6 / run->clip->count;
    timing->score = 100 * other / all;
}

static json_t *measure(ModelRun run, const char *provider, int threads)
{
    Timing runs[BENCH_RUNS] = { { .ms = 0 } };
    FoveaInfer *infer = NULL;

    run.params.provider = provider;
    run.params.threads = threads;
    run.params.log = timing_log_callback;
    run.params.log_opaque = runs;
    if (fovea_infer_open(&infer, &run.params) == FOVEA_OK)
        process_frame(infer, &run, 0); /* allocates, and chooses the provider */
    for (int i = 0; i < BENCH_RUNS && infer; i++)
        time_frames(infer, &run, &runs[i], runs);
    const int has_chosen = infer && !strcmp(provider, "auto");
    json_t *cell = json_pack("{s:i, s:i, s:i, s:o, s:s, s:i}", "width", run.clip->size.width,
                             "height", run.clip->size.height, "depth", run.clip->depth, "cpu",
                             has_chosen ? json_sprintf("auto:%s", fovea_infer_info(infer)->provider)
                                        : json_string(provider),
                             "metric", tasks[run.params.task].filter, "threads", threads);

    json_object_update_new(cell, bench_summarise(runs));
    fovea_infer_close(&infer);
    return cell;
}

static int measure_providers(const BenchOptions *options, ModelRun *run, BenchResults *results)
{
    const char *const *providers = fovea_runtime_info()->providers;
    const Size size = run->clip->size;
    const size_t stride = size.width * sizeof(float), plane = stride * size.height;
    char *maps = malloc(COUNT_OF(run->drawing.data) * plane);
    int status = maps ? 0 : cli_fail("out of memory");

    for (int i = 0; i < COUNT_OF(run->drawing.data) && maps; i++) {
        run->drawing.data[i] = maps + i * plane;
        run->drawing.stride[i] = (ptrdiff_t)stride;
    }
    for (int t = 0; t < options->thread_count && !status; t++) {
        for (int p = 0; providers[p] && !status; p++)
            status = bench_results_add(results, measure(*run, providers[p], options->threads[t]));
        if (providers[1] && !status)
            status = bench_results_add(results, measure(*run, "auto", options->threads[t]));
    }
    free(maps);
    return status;
}

/* The normalisation and the classes do not change the time, so the model need not give them. */
int bench_model(const BenchOptions *options, BenchResults *results)
{
    ModelRun run = { .params = {
                         FOVEA_INFER_PARAMS_INIT, .model = options->model, .provider = "cpu",
                         .normalization = FOVEA_NORMALIZE_UNIT, .classes = "all",
                         .cpu = options->levels_are_given ? options->levels[0] : FOVEA_CPU_AUTO,
                         .log = cli_log } };
    FoveaInfer *infer = NULL;
    int status = 0;

    if (fovea_infer_open(&infer, &run.params) < 0)
        return EXIT_BAD_INPUT;
    run.params.task = fovea_infer_info(infer)->task;
    run.drawing =
        (FoveaInferDrawing){ FOVEA_INFER_DRAWING_INIT, .output = tasks[run.params.task].output };
    fovea_infer_close(&infer);
    for (int s = 0; s < options->size_count && !status; s++) {
        Clip clip = { .count = 0 };

        run.clip = &clip;
        if (!(status = clip_load(&clip, options, options->sizes[s], CLIP_YUV)))
            status = measure_providers(options, &run, results);
        clip_free(&clip);
    }
    return status;
}
