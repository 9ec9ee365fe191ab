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

/* Stores the first error, and returns it. */
static int record_error(GraphRunner *f, int ret)
{
    if (f->error >= 0)
        f->error = MIN(ret, 0);
    return f->error;
}

AVFilterContext *runner_add_filter(GraphRunner *f, const char *name)
{
    if (!f->graph && (f->graph = avfilter_graph_alloc()))
        f->graph->nb_threads = f->threads;
    AVFilterContext *filter =
        f->graph ? avfilter_graph_alloc_filter(f->graph, avfilter_get_by_name(name), name) : NULL;

    return record_error(f, filter ? 0 : AVERROR(ENOMEM)) < 0 ? NULL : filter;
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
    if (ret < 0)
        return ret;
    return avfilter_init_str(source, NULL);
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

/*
 * Adds a decoder's buffer source and the filter chain in its options. Leaves their output in `end`.
 */
static int add_source(GraphRunner *f, VideoDecoder *reader, AVFilterInOut *end)
{
    AVFilterContext *source = runner_add_filter(f, "buffer");

    f->decoders[f->source_count] = reader;
    f->sources[f->source_count++] = source;
    *end = (AVFilterInOut){ .filter_ctx = source };
    if (!source || record_error(f, describe_source(source, reader)) < 0)
        return f->error;
    if (!reader->options.filter)
        return 0;
    return record_error(f, append_chain(f->graph, reader->options.filter, end));
}

/* Configures a decoder's filter chain in a separate graph, so that an error can name the option. */
static int try_filter(VideoDecoder *reader)
{
    GraphRunner trial = { .threads = 1 };
    AVFilterInOut end;

    if (add_source(&trial, reader, &end) >= 0)
        runner_add_output(&trial, end.filter_ctx, end.pad_idx);
    if (trial.error >= 0)
        record_error(&trial, avfilter_graph_config(trial.graph, NULL));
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
    if (reader->options.filter && record_error(f, try_filter(reader)) < 0) {
        f->bad_filter = reader;
        return;
    }
    if (add_source(f, reader, &end) < 0)
        return;
    char *chain = av_asprintf("%snull", filters);

    if (record_error(f, chain ? append_chain(f->graph, chain, &end) : AVERROR(ENOMEM)) >= 0)
        record_error(f, avfilter_link(end.filter_ctx, end.pad_idx, to, input));
    av_free(chain);
}

void runner_add_output(GraphRunner *f, AVFilterContext *from, int output)
{
    AVFilterContext *sink = f->sinks[f->sink_count++] = runner_add_filter(f, "buffersink");

    if (sink && record_error(f, avfilter_init_str(sink, NULL)) >= 0)
        record_error(f, avfilter_link(from, output, sink, 0));
}

void runner_add_chain(GraphRunner *f, VideoDecoder *reader, const char *filters)
{
    AVFilterContext *last = runner_add_filter(f, "null");

    if (!last || record_error(f, avfilter_init_str(last, NULL)) < 0)
        return;
    runner_add_input(f, reader, filters, last, 0);
    runner_add_output(f, last, 0);
}

/*
 * Reports a graph error. The quality filter names inputs by number, and this substitutes the path.
 */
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
    if (f->error < 0 || record_error(f, avfilter_graph_config(f->graph, NULL)) < 0)
        return fail(f, f->error);
    return 0;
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

static void draw_progress(const char *label, VideoDecoder *r)
{
    const double start = MAX(r->start, 0);
    double duration = NAN;

    decoder_estimate_duration(r, 0, &duration);
    const double fraction = MAX(r->time - start, 0) / (fmin(r->end, duration) - start);

    if (r->samples)
        progress_draw(label, (r->sample - 1 + fraction) / r->samples);
    else
        progress_draw(label, isnan(duration) ? NAN : fraction);
}

static int send_frame(GraphRunner *f, int input, AVFrame *frame)
{
    VideoDecoder *r = f->decoders[input];

    if (decoder_next(r, frame) || (frame->buf[0] && refuse_change(r, frame))) {
        f->culprit = r;
        return EXIT_BAD_INPUT;
    }
    const int ret = av_buffersrc_add_frame_flags(f->sources[input], frame->buf[0] ? frame : NULL,
                                                 AV_BUFFERSRC_FLAG_NO_CHECK_FORMAT);

    av_frame_unref(frame);
    if (f->label && input == f->source_count - 1)
        draw_progress(f->label, r);
    return ret < 0 && ret != AVERROR_EOF ? fail(f, ret) : 0;
}

/* Passes on the frames that an output has ready. Increments `open` if the output has not ended. */
static int drain(GraphRunner *f, int output, AVFrame *frame, int *open)
{
    int ret = 0, status = 0;

    while ((ret = av_buffersink_get_frame(f->sinks[output], frame)) >= 0) {
        status = f->take ? f->take(f->opaque, output, frame) : 0;
        av_frame_unref(frame);
        if (status)
            return status;
    }
    *open += ret == AVERROR(EAGAIN);
    if (f->check && (status = f->check(f->opaque)))
        return status;
    return ret == AVERROR(EAGAIN) || ret == AVERROR_EOF ? 0 : fail(f, ret);
}

int runner_run(GraphRunner *f)
{
    AVFrame *frame = av_frame_alloc();
    int status = 0;

    if (!frame)
        return cli_fail("out of memory");
    for (int open = 1; open;) {
        open = 0;
        for (int i = 0; i < f->sink_count; i++) {
            const int keeps_run_going = !f->last_output || f->last_output == i + 1;

            if ((status = drain(f, i, frame, keeps_run_going ? &open : &(int){ 0 })))
                goto end;
        }
        for (int i = 0; i < f->source_count && open; i++)
            if (av_buffersrc_get_nb_failed_requests(f->sources[i]) &&
                (status = send_frame(f, i, frame)))
                goto end;
    }
end:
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
