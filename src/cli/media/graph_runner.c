/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cli/media/graph_runner.h"

#include <math.h>
#include <stdlib.h>

#include <libavfilter/buffersink.h>
#include <libavfilter/buffersrc.h>
#include <libavutil/avstring.h>

#include "base/util.h"
#include "cli/common/errors.h"
#include "cli/common/progress.h"
#include "cli/common/text.h"
#include "cli/media/decoder.h"
#include "cli/media/decoder_range.h"
#include "cli/media/ffmpeg_log.h"

/* ---- Building ---- */

static int note(GraphRunner *f, int ret)
{
    f->error = f->error < 0 ? f->error : MIN(ret, 0);
    return f->error;
}

AVFilterContext *runner_add_filter(GraphRunner *f, const char *name)
{
    if (!f->graph && (f->graph = avfilter_graph_alloc()))
        f->graph->nb_threads = f->threads;
    AVFilterContext *filter =
        f->graph ? avfilter_graph_alloc_filter(f->graph, avfilter_get_by_name(name), name) : NULL;

    return note(f, filter ? 0 : AVERROR(ENOMEM)) < 0 ? NULL : filter;
}

static int describe_source(AVFilterContext *source, const VideoDecoder *r)
{
    AVBufferSrcParameters *p = av_buffersrc_parameters_alloc();

    if (!p)
        return AVERROR(ENOMEM);
    p->format = r->first->format;
    p->width = r->first->width;
    p->height = r->first->height;
    p->sample_aspect_ratio = r->first->sample_aspect_ratio;
    p->color_space = r->first->colorspace;
    p->color_range = r->first->color_range;
    p->hw_frames_ctx = r->first->hw_frames_ctx;
    p->time_base = r->stream->time_base;
    p->frame_rate = r->rate;
    const int ret = av_buffersrc_parameters_set(source, p);

    av_free(p);
    return ret < 0 ? ret : avfilter_init_str(source, NULL);
}

/* Links a chain to the output in `end`, and leaves the chain's own output there. */
static int append_chain(AVFilterGraph *graph, const char *chain, AVFilterInOut *end)
{
    AVFilterInOut *first = NULL, *last = NULL;
    int ret = avfilter_graph_parse2(graph, chain, &first, &last);

    if (ret < 0)
        return ret;
    if (!first || first->next || !last || last->next ||
        avfilter_pad_get_type(first->filter_ctx->input_pads, first->pad_idx) !=
            AVMEDIA_TYPE_VIDEO ||
        avfilter_pad_get_type(last->filter_ctx->output_pads, last->pad_idx) != AVMEDIA_TYPE_VIDEO) {
        av_log(NULL, AV_LOG_ERROR, "It must have one video input and one video output\n");
        ret = AVERROR(EINVAL);
        goto end;
    }
    ret = avfilter_link(end->filter_ctx, end->pad_idx, first->filter_ctx, first->pad_idx);
    end->filter_ctx = last->filter_ctx;
    end->pad_idx = last->pad_idx;
end:
    avfilter_inout_free(&first);
    avfilter_inout_free(&last);
    return ret;
}

/* Adds a reader's source and the chain of its options. Leaves their output in `end`. */
static int add_source(GraphRunner *f, VideoDecoder *reader, AVFilterInOut *end)
{
    AVFilterContext *source = runner_add_filter(f, "buffer");

    f->decoders[f->source_count] = reader;
    f->sources[f->source_count++] = source;
    *end = (AVFilterInOut){ .filter_ctx = source };
    if (!source || note(f, describe_source(source, reader)) < 0)
        return f->error;
    return reader->options.filter ? note(f, append_chain(f->graph, reader->options.filter, end))
                                  : 0;
}

/* Configures a reader's chain in a graph of its own, so that an error can name the option. */
static int try_filter(VideoDecoder *reader)
{
    GraphRunner trial = { .threads = 1 };
    AVFilterInOut end;

    if (add_source(&trial, reader, &end) >= 0)
        runner_add_output(&trial, end.filter_ctx, end.pad_idx);
    if (trial.error >= 0)
        note(&trial, avfilter_graph_config(trial.graph, NULL));
    const int ret = trial.error;

    runner_free(&trial);
    return ret;
}

void runner_add_input(GraphRunner *f, VideoDecoder *reader, const char *filters,
                      AVFilterContext *to, int input)
{
    AVFilterInOut end;

    if (f->error < 0)
        return;
    if (reader->options.filter && note(f, try_filter(reader)) < 0) {
        f->bad_filter = reader;
        return;
    }
    if (add_source(f, reader, &end) < 0)
        return;
    char *chain = av_asprintf("%snull", filters);

    if (note(f, chain ? append_chain(f->graph, chain, &end) : AVERROR(ENOMEM)) >= 0)
        note(f, avfilter_link(end.filter_ctx, end.pad_idx, to, input));
    av_free(chain);
}

void runner_add_output(GraphRunner *f, AVFilterContext *from, int output)
{
    AVFilterContext *sink = f->sinks[f->sink_count++] = runner_add_filter(f, "buffersink");

    if (sink && note(f, avfilter_init_str(sink, NULL)) >= 0)
        note(f, avfilter_link(from, output, sink, 0));
}

/* The quality filter knows its inputs only by their numbers. */
static int fail(GraphRunner *f, int error)
{
    const Text cause = ffmpeg_error_text(error);
    char *rest = NULL;
    const long number =
        av_strstart(cause.text, "Rendition ", (const char **)&rest) ? strtol(rest, &rest, 10) : -1;

    if (number < 0 || number >= f->source_count)
        return cli_fail("%s", cause.text);
    f->culprit = f->decoders[number];
    return cli_fail("%s%s", f->culprit->path, rest);
}

int runner_configure(GraphRunner *f)
{
    const VideoDecoder *r = f->bad_filter;

    if (r)
        return cli_fail("cannot apply --%s-filter to '%s': %s", r->role, r->path,
                        ffmpeg_error_text(f->error).text);
    return f->error < 0 || note(f, avfilter_graph_config(f->graph, NULL)) < 0 ? fail(f, f->error)
                                                                              : 0;
}

/* ---- Running ---- */

/* The quality and scale filters accept a change of size or format, and most others do not. */
static int refuse_change(const VideoDecoder *r, const AVFrame *frame)
{
    if (!r->options.filter ||
        (frame->width == r->first->width && frame->height == r->first->height &&
         frame->format == r->first->format))
        return 0;
    return cli_fail("cannot apply --%s-filter to '%s': it changes its size or format in mid-stream",
                    r->role, r->path);
}

static int supply(GraphRunner *f, int input, AVFrame *frame)
{
    VideoDecoder *r = f->decoders[input];
    double duration = NAN;

    if (decoder_next(r, frame) || (frame->buf[0] && refuse_change(r, frame))) {
        f->culprit = r;
        return EXIT_BAD_INPUT;
    }
    const int ret = av_buffersrc_add_frame_flags(f->sources[input], frame->buf[0] ? frame : NULL,
                                                 AV_BUFFERSRC_FLAG_NO_CHECK_FORMAT);

    av_frame_unref(frame);
    if (f->label && input == f->source_count - 1) {
        const double start = MAX(r->start, 0);

        decoder_estimate_duration(r, 0, &duration);
        const double share = MAX(r->time - start, 0) / (fmin(r->end, duration) - start);

        progress_draw(f->label, r->samples ? (r->sample - 1 + share) / r->samples
                                           : (isnan(duration) ? duration : share));
    }
    return ret < 0 && ret != AVERROR_EOF ? fail(f, ret) : 0;
}

/* Adds 1 to `open` if the output goes on. */
static int drain(GraphRunner *f, int output, AVFrame *frame, int *open)
{
    int ret = 0, status = 0;

    while (!status && (ret = av_buffersink_get_frame(f->sinks[output], frame)) >= 0) {
        status = f->take ? f->take(f->opaque, output, frame) : 0;
        av_frame_unref(frame);
    }
    *open += ret == AVERROR(EAGAIN);
    if (!status && f->check)
        status = f->check(f->opaque);
    return status || ret == AVERROR(EAGAIN) || ret == AVERROR_EOF ? status : fail(f, ret);
}

int runner_run(GraphRunner *f)
{
    AVFrame *frame = av_frame_alloc();
    int status = frame ? 0 : cli_fail("out of memory");

    for (int open = 1; frame && open && !status;) {
        open = 0;
        for (int i = 0; i < f->sink_count && !status; i++)
            status = drain(f, i, frame,
                           !f->last_output || f->last_output == i + 1 ? &open : &(int){ 0 });
        for (int i = 0; i < f->source_count && open && !status; i++)
            status = av_buffersrc_get_nb_failed_requests(f->sources[i]) ? supply(f, i, frame) : 0;
    }
    progress_clear();
    av_frame_free(&frame);
    return status;
}

void runner_free(GraphRunner *f)
{
    avfilter_graph_free(&f->graph);
    f->source_count = f->sink_count = f->error = 0;
    f->culprit = NULL;
}
