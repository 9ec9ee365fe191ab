/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Times FFmpeg's psnr or xpsnr filter on the benchmark's frames, which it gets by reference. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include <libavfilter/avfilter.h>
#include <libavfilter/buffersink.h>
#include <libavfilter/buffersrc.h>
#include <libavutil/cpu.h>

#include "cli/bench/bench_clip.h"
#include "cli/bench/cell.h"
#include "cli/bench/peers.h"
#include "cli/bench/workload.h"

static const char *const inputs[SIDES] = { "buffer@source", "buffer@encode" };

static int build_graph(AVFilterGraph *graph, const Cell *cell)
{
    const AVFrame *frame = cell->clip->frames[SIDE_SOURCE][0];
    char format[128], description[512];

    snprintf(format, sizeof(format), "width=%d:height=%d:pix_fmt=%d:time_base=1", frame->width,
             frame->height, frame->format);
    snprintf(description, sizeof(description), "%s=%s[e];%s=%s[s];[s][e]%s,buffersink@sink",
             inputs[SIDE_ENCODE], format, inputs[SIDE_SOURCE], format, cell->workload->metrics);
    graph->nb_threads = 1;
    /* The filter picks its kernels as it is configured. It has none for AVX-512. */
    av_force_cpu_flags(cell->place.level == FOVEA_CPU_C ? 0 : -1);
    int ret = avfilter_graph_parse_ptr(graph, description, NULL, NULL, NULL);
    if (ret >= 0)
        ret = avfilter_graph_config(graph, NULL);
    av_force_cpu_flags(-1);
    return ret;
}

/* An `index` past the last frame ends both inputs. */
static int push(AVFilterGraph *graph, const Clip *clip, int index)
{
    for (int side = 0; side < SIDES; side++) {
        AVFrame *frame = index < clip->count ? clip->frames[side][index] : NULL;

        if (frame)
            frame->pts = index;
        const int ret = av_buffersrc_add_frame_flags(
            avfilter_graph_get_filter(graph, inputs[side]), frame,
            AV_BUFFERSRC_FLAG_KEEP_REF | AV_BUFFERSRC_FLAG_NO_CHECK_FORMAT);

        if (ret < 0)
            return ret;
    }
    return 0;
}

static int collect(AVFilterGraph *graph, AVFrame *frame, const char *key, double *sum)
{
    int ret = 0;

    while ((ret = av_buffersink_get_frame(avfilter_graph_get_filter(graph, "buffersink@sink"),
                                          frame)) >= 0) {
        const AVDictionaryEntry *entry = av_dict_get(frame->metadata, key, NULL, 0);

        *sum += entry ? strtod(entry->value, NULL) : NAN;
        av_frame_unref(frame);
    }
    return ret == AVERROR(EAGAIN) || ret == AVERROR_EOF ? 0 : ret;
}

void time_psnr_filter(const char *program, const Cell *cell, Timing *timing)
{
    const Clip *clip = cell->clip;
    const char *name = cell->workload->metrics;
    char key[64];
    AVFilterGraph *graph = avfilter_graph_alloc();
    AVFrame *frame = av_frame_alloc();
    int ret = graph && frame ? build_graph(graph, cell) : AVERROR(ENOMEM);
    const double start = bench_now_ms();

    (void)program;
    snprintf(key, sizeof(key), "lavfi.%s.%s.y", name, name);
    for (int i = 0; i <= clip->count && ret >= 0; i++) {
        ret = push(graph, clip, i);
        if (ret >= 0)
            ret = collect(graph, frame, key, &timing->score);
    }
    timing->ms = (bench_now_ms() - start) / clip->count;
    timing->score /= clip->count;
    if (ret < 0)
        snprintf(timing->reason, REASON_SIZE, "FFmpeg's %s failed: %s", name, av_err2str(ret));
    else if (!isfinite(timing->score))
        snprintf(timing->reason, REASON_SIZE, "FFmpeg's %s gave no finite score", name);
    av_frame_free(&frame);
    avfilter_graph_free(&graph);
}
