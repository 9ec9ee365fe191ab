/* `fovea bench`: times each cell, and gathers the results as JSON, from which the table is printed.
 */
#include "cli/bench.h"

#include <jansson.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "base/profile.h"
#include "base/stats.h"
#include "cli/bench_results.h"

double bench_now_ms(void)
{
    return (double)fovea_clock_ns() * 1e-6;
}

static void keep_error(void *timing, FoveaLogLevel level, const char *message)
{
    if (level == FOVEA_LOG_ERROR)
        snprintf(((Timing *)timing)->reason, REASON_SIZE, "%s", message);
}

static FoveaPicture picture_of(const Clip *clip, int side, int index)
{
    const AVFrame *frame = clip->frames[side][index];

    return (FoveaPicture){
        FOVEA_PICTURE_INIT,
        .width = frame->width,
        .height = frame->height,
        .depth = clip->depth,
        .layout = FOVEA_LAYOUT_PLANAR,
        .log2_chroma_width = 1,
        .log2_chroma_height = 1,
        .data = { frame->data[0], frame->data[1], frame->data[2] },
        .stride = { frame->linesize[0], frame->linesize[1], frame->linesize[2] },
    };
}

static void score_clip(FoveaQuality *quality, const Clip *clip)
{
    const FoveaQualityScores *scores = NULL;

    for (int i = 0; i < clip->count; i++) {
        const FoveaPicture source = picture_of(clip, SIDE_SOURCE, i);
        const FoveaPicture encode = picture_of(clip, SIDE_ENCODE, i), *distorted = &encode;
        const FoveaQualityFrame frame = { FOVEA_QUALITY_FRAME_INIT, .reference = &source,
                                          .distorted = &distorted };

        if (fovea_quality_push(quality, &frame) != FOVEA_OK)
            return;
        if (i == clip->count - 1)
            fovea_quality_finish(quality);
        while (fovea_quality_pull(quality, &scores) == FOVEA_OK)
            continue;
    }
}

/* Every failure arrives as a message, which becomes the reason. */
static void time_fovea(const Cell *cell, Timing *timing)
{
    const Clip *clip = cell->clip;
    const FoveaQualityParams params = {
        FOVEA_QUALITY_PARAMS_INIT,
        .width = clip->size.width,
        .height = clip->size.height,
        .depth = clip->depth,
        .metrics = cell->workload->metrics,
        .models = cell->workload->models[0] ? cell->workload->models : NULL,
        .threads = cell->threads,
        .cpu = cell->level,
        .log = keep_error,
        .log_opaque = timing,
    };
    FoveaQuality *quality = NULL;

    if (fovea_quality_open(&quality, &params) < 0)
        return;
    const double start = bench_now_ms();
    score_clip(quality, clip);
    timing->ms = (bench_now_ms() - start) / clip->count;

    const FoveaQualityInfo *info = fovea_quality_info(quality);
    for (int s = 0; s < info->series_count && !timing->reason[0]; s++)
        if (!strcmp(info->series[s], cell->workload->series))
            fovea_quality_pool(quality, 0, s, FOVEA_POOL_MEAN, &timing->score);
    fovea_quality_close(&quality);
}

static json_t *summarise(const Timing *runs)
{
    double sorted[BENCH_RUNS];

    for (int i = 0; i < BENCH_RUNS; i++) {
        if (runs[i].reason[0])
            return json_pack("{s:o}", "skipped", bench_json_text(runs[i].reason));
        sorted[i] = runs[i].ms;
    }
    fovea_sort(sorted, BENCH_RUNS);
    if (sorted[BENCH_RUNS / 2] <= 0)
        return json_pack("{s:s}", "skipped",
                         "too quick to tell from its reading; use more --frames");
    return json_pack("{s:f, s:[fff], s:f}", "ms_per_frame", sorted[BENCH_RUNS / 2], "runs",
                     runs[0].ms, runs[1].ms, runs[2].ms, "score", runs[0].score);
}

/* The two take turns, so that a busy spell of the machine falls on both. */
static json_t *measure(const Cell *cell, const Peer *peer)
{
    Timing ours[BENCH_RUNS] = { { .ms = 0 } }, theirs[BENCH_RUNS] = { { .ms = 0 } };

    for (int i = 0; i < BENCH_RUNS && !ours[0].reason[0]; i++) {
        time_fovea(cell, &ours[i]);
        if (peer->program && !ours[0].reason[0] && !theirs[0].reason[0])
            peer_time(peer, cell, &theirs[i]);
    }

    json_t *result = json_pack("{s:i, s:i, s:i, s:s, s:s, s:i}", "width", cell->clip->size.width,
                               "height", cell->clip->size.height, "depth", cell->clip->depth, "cpu",
                               fovea_cpu_name(cell->level), "metric", cell->workload->name,
                               "threads", cell->threads);
    json_object_update_new(result, summarise(ours));
    if (peer->program && !ours[0].reason[0]) {
        json_t *libvmaf = summarise(theirs);
        const double ratio = bench_ms(libvmaf) / bench_ms(result);

        json_object_set_new(result, "libvmaf", libvmaf);
        if (isfinite(ratio))
            json_object_set_new(result, "ratio", json_real(ratio));
    }
    return result;
}

static int run_size(const BenchOptions *o, Size size, BenchResults *results)
{
    Clip clip = { .count = 0 };
    Peer peer = { .program = NULL };
    int status = clip_load(&clip, o, size);

    if (!status && o->libvmaf)
        status = peer_open(&peer, o->libvmaf, &clip);
    for (int l = 0; l < o->level_count && !status; l++) {
        for (int w = 0; w < o->workload_count; w++) {
            for (int t = 0; t < o->thread_count && !status; t++) {
                const Cell cell = { &clip, o->workloads[w], o->levels[l], o->threads[t] };
                status = bench_results_add(results, measure(&cell, &peer));
            }
        }
    }
    peer_close(&peer);
    clip_free(&clip);
    return status;
}

int bench_main(int argc, char **argv)
{
    BenchOptions options;
    BenchResults results = { .root = NULL };
    int status = bench_parse_options(&options, argc, argv);

    if (status || options.help)
        return status;
    status = bench_results_open(&results, &options);
    for (int s = 0; s < options.size_count && !status; s++)
        status = run_size(&options, options.sizes[s], &results);
    return bench_results_close(&results, status);
}
