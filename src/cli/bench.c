/* `fovea bench`: times each cell, and gathers the results as JSON, from which the table is printed.
 */
#include "cli/bench.h"

#include <jansson.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include <libavutil/pixdesc.h>

#include "base/profile.h"
#include "base/stats.h"
#include "cli/bench_results.h"

enum {
    MOST_SAMPLES_IN_C = 640 * 360 /* for the slow metrics, unless plain C is asked for */
};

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
    const AVPixFmtDescriptor *format = av_pix_fmt_desc_get(frame->format);
    FoveaPicture picture = {
        FOVEA_PICTURE_INIT,
        .width = frame->width,
        .height = frame->height,
        .depth = clip->depth,
        .layout = clip->is_rgb ? FOVEA_LAYOUT_RGB : FOVEA_LAYOUT_PLANAR,
        .log2_chroma_width = format->log2_chroma_w,
        .log2_chroma_height = format->log2_chroma_h,
        .step = clip->is_rgb ? format->comp[0].step : 0,
    };

    for (int i = 0; i < format->nb_components; i++) {
        picture.data[i] = frame->data[format->comp[i].plane] + format->comp[i].offset;
        picture.stride[i] = frame->linesize[format->comp[i].plane];
    }
    return picture;
}

static void score_clip(FoveaQuality *quality, const Clip *clip)
{
    const FoveaQualityScores *scores = NULL;

    for (int i = 0; i < clip->count; i++) {
        const FoveaPicture source = picture_of(clip, SIDE_SOURCE, i), *distorted[BENCH_RUNGS];
        FoveaPicture encodes[BENCH_RUNGS];
        const FoveaQualityFrame frame = { FOVEA_QUALITY_FRAME_INIT, .reference = &source,
                                          .distorted = distorted };

        for (int r = 0; r < fovea_quality_info(quality)->renditions; r++) {
            encodes[r] = picture_of(clip, SIDE_ENCODE + r, i);
            distorted[r] = &encodes[r];
        }
        if (fovea_quality_push(quality, &frame) != FOVEA_OK)
            return;
        if (i == clip->count - 1)
            fovea_quality_finish(quality);
        while (fovea_quality_pull(quality, &scores) == FOVEA_OK)
            continue;
    }
}

static int renditions_of(const Cell *cell)
{
    return cell->workload->is_ladder ? BENCH_RUNGS : 1;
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
        .renditions = renditions_of(cell),
        .threads = cell->threads,
        .cpu = cell->level,
        .layout = clip->is_rgb ? FOVEA_LAYOUT_RGB : FOVEA_LAYOUT_PLANAR,
        .log2_chroma_width = 1,
        .log2_chroma_height = 1,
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

static const struct {
    const char *name;
    void (*time)(const char *program, const Cell *cell, Timing *timing);
} peers[PEER_KINDS] = {
    [PEER_LIBVMAF] = { "libvmaf", time_libvmaf },
    [PEER_FFMPEG] = { "ffmpeg", time_psnr_filter },
    [PEER_SSIMULACRA2] = { "ssimulacra2", time_ssimulacra2 },
};

/* The two take turns, so that a busy spell of the machine falls on both. */
static json_t *measure(const Cell *cell, const BenchOptions *o)
{
    const PeerKind peer = cell->workload->peer;
    const int has_peer = peer_is_at_hand(o, peer);
    const Size size = cell->clip->size;
    Timing ours[BENCH_RUNS] = { { .ms = 0 } }, theirs[BENCH_RUNS] = { { .ms = 0 } };

    if (cell->level == FOVEA_CPU_C && !o->levels_are_given && cell->workload->is_slow_in_c &&
        size.width * size.height > MOST_SAMPLES_IN_C)
        snprintf(ours->reason, REASON_SIZE, "it would take minutes; ask for it with --cpu c");
    if (cell->threads > 1)
        snprintf(theirs->reason, REASON_SIZE, "%s is timed on one thread only", peers[peer].name);
    for (int i = 0; i < BENCH_RUNS && !ours[0].reason[0]; i++) {
        time_fovea(cell, &ours[i]);
        for (int r = 0; r < renditions_of(cell) && has_peer; r++) {
            const double earlier = theirs[i].ms;

            if (ours[0].reason[0] || theirs[0].reason[0] || theirs[i].reason[0])
                break;
            peers[peer].time(o->programs[peer], cell, &theirs[i]);
            theirs[i].ms += earlier;
        }
    }

    json_t *result =
        json_pack("{s:i, s:i, s:i, s:s, s:s, s:i}", "width", size.width, "height", size.height,
                  "depth", cell->clip->depth, "cpu", fovea_cpu_name(cell->level), "metric",
                  cell->workload->name, "threads", cell->threads);
    json_object_update_new(result, summarise(ours));
    if (has_peer && !ours[0].reason[0]) {
        json_t *other = summarise(theirs);
        const double ratio = bench_ms(other) / bench_ms(result);

        json_object_set_new(result, "peer", json_string(peers[peer].name));
        json_object_set_new(result, peers[peer].name, other);
        if (isfinite(ratio))
            json_object_set_new(result, "ratio", json_real(ratio));
    }
    return result;
}

/* SSIMULACRA 2's reference tool takes only RGB, so that metric has a clip of its own. */
static int run_size(const BenchOptions *o, Size size, BenchResults *results)
{
    Clip clips[2] = { { .count = 0 } };
    int status = 0;

    for (int l = 0; l < o->level_count && !status; l++) {
        for (int w = 0; w < o->workload_count && !status; w++) {
            const int is_rgb = o->workloads[w]->peer == PEER_SSIMULACRA2;

            if (!clips[is_rgb].count)
                status = clip_load(&clips[is_rgb], o, size, is_rgb);
            if (!status && o->workloads[w]->is_ladder)
                status = clip_add_rungs(&clips[is_rgb]);
            for (int t = 0; t < o->thread_count && !status; t++) {
                const Cell cell = { &clips[is_rgb], o->workloads[w], o->levels[l], o->threads[t] };
                status = bench_results_add(results, measure(&cell, o));
            }
        }
    }
    clip_free(&clips[0]);
    clip_free(&clips[1]);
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
