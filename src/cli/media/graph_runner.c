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
#include "cli/media/filter_chain.h"

/* ---- Building ---- */

/* Stores the first error, and returns it. */
static int record_error(GraphRunner *runner, int ret)
{
    if (runner->error >= 0)
        runner->error = MIN(ret, 0);
    return runner->error;
}

AVFilterContext *runner_add_filter(GraphRunner *runner, const char *name)
{
    if (!runner->graph && (runner->graph = avfilter_graph_alloc()))
        runner->graph->nb_threads = runner->threads;
    AVFilterContext *filter =
        runner->graph ? avfilter_graph_alloc_filter(runner->graph, avfilter_get_by_name(name), name)
                      : NULL;

    return record_error(runner, filter ? 0 : AVERROR(ENOMEM)) < 0 ? NULL : filter;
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
static int add_source(GraphRunner *runner, VideoDecoder *decoder, AVFilterInOut *end)
{
    AVFilterContext *source = runner_add_filter(runner, "buffer");

    runner->decoders[runner->source_count] = decoder;
    runner->sources[runner->source_count++] = source;
    *end = (AVFilterInOut){ .filter_ctx = source };
    if (!source ||
        record_error(runner, filter_init_source(source, decoder->first, decoder->stream->time_base,
                                                decoder->rate)) < 0)
        return runner->error;
    if (!decoder->options.filter)
        return 0;
    return record_error(runner, append_chain(runner->graph, decoder->options.filter, end));
}

/* Configures a decoder's filter chain in a separate graph, so that an error can name the option. */
static int try_filter(VideoDecoder *decoder)
{
    GraphRunner trial = { .threads = 1 };
    AVFilterInOut end;

    if (add_source(&trial, decoder, &end) >= 0)
        runner_add_output(&trial, end.filter_ctx, end.pad_idx);
    if (trial.error >= 0)
        record_error(&trial, avfilter_graph_config(trial.graph, NULL));
    const int ret = trial.error;

    runner_free(&trial);
    return ret;
}

void runner_add_input(GraphRunner *runner, VideoDecoder *decoder, const char *filters,
                      AVFilterContext *to, int input)
{
    AVFilterInOut end;

    if (runner->error < 0)
        return;
    if (decoder->options.filter && record_error(runner, try_filter(decoder)) < 0) {
        runner->bad_filter = decoder;
        return;
    }
    if (add_source(runner, decoder, &end) < 0)
        return;
    char *chain = av_asprintf("%snull", filters);

    if (record_error(runner, chain ? append_chain(runner->graph, chain, &end) : AVERROR(ENOMEM)) >=
        0)
        record_error(runner, avfilter_link(end.filter_ctx, end.pad_idx, to, input));
    av_free(chain);
}

void runner_add_output(GraphRunner *runner, AVFilterContext *from, int output)
{
    AVFilterContext *sink = runner->sinks[runner->sink_count++] =
        runner_add_filter(runner, "buffersink");

    if (sink && record_error(runner, avfilter_init_str(sink, NULL)) >= 0)
        record_error(runner, avfilter_link(from, output, sink, 0));
}

void runner_add_chain(GraphRunner *runner, VideoDecoder *decoder, const char *filters)
{
    AVFilterContext *last = runner_add_filter(runner, "null");

    if (!last || record_error(runner, avfilter_init_str(last, NULL)) < 0)
        return;
    runner_add_input(runner, decoder, filters, last, 0);
    runner_add_output(runner, last, 0);
}

/*
 * Reports a graph error. The quality filter names inputs by number, and this substitutes the path.
 */
static int fail(GraphRunner *runner, int error)
{
    const Text cause = ffmpeg_error_text(error);
    char *rest = NULL;
    const long number =
        av_strstart(cause.text, "Rendition ", (const char **)&rest) ? strtol(rest, &rest, 10) : -1;

    if (number < 0 || number >= runner->source_count)
        return cli_fail("%s", cause.text);
    runner->culprit = runner->decoders[number];
    return cli_fail("%s%s", runner->culprit->path, rest);
}

int runner_configure(GraphRunner *runner)
{
    const VideoDecoder *decoder = runner->bad_filter;

    if (decoder)
        return cli_fail("cannot apply --%s-filter to '%s': %s", decoder->role, decoder->path,
                        ffmpeg_error_text(runner->error).text);
    if (runner->error < 0 || record_error(runner, avfilter_graph_config(runner->graph, NULL)) < 0)
        return fail(runner, runner->error);
    return 0;
}

/* ---- Running ---- */

/* The quality and scale filters accept a change of size or format, and most others do not. */
static int refuse_change(const VideoDecoder *decoder, const AVFrame *frame)
{
    if (!decoder->options.filter ||
        (frame->width == decoder->first->width && frame->height == decoder->first->height &&
         frame->format == decoder->first->format))
        return 0;
    return cli_fail("cannot apply --%s-filter to '%s': it changes its size or format in mid-stream",
                    decoder->role, decoder->path);
}

static void draw_progress(const GraphRunner *runner, VideoDecoder *decoder)
{
    const double start = MAX(decoder->start, 0);
    double duration = NAN;

    decoder_estimate_duration(decoder, 0, &duration);
    const double fraction = MAX(decoder->time - start, 0) / (fmin(decoder->end, duration) - start);

    if (runner->on_progress)
        runner->on_progress(runner->progress_opaque, isnan(duration) ? NAN : fraction);
    else
        progress_draw(runner->label, isnan(duration) ? NAN : fraction);
}

static int send_frame(GraphRunner *runner, int input, AVFrame *frame)
{
    VideoDecoder *decoder = runner->decoders[input];

    if (decoder_next(decoder, frame) || (frame->buf[0] && refuse_change(decoder, frame))) {
        runner->culprit = decoder;
        return EXIT_BAD_INPUT;
    }
    const int ret = av_buffersrc_add_frame_flags(
        runner->sources[input], frame->buf[0] ? frame : NULL, AV_BUFFERSRC_FLAG_NO_CHECK_FORMAT);

    av_frame_unref(frame);
    if ((runner->label || runner->on_progress) && input == runner->source_count - 1)
        draw_progress(runner, decoder);
    return ret < 0 && ret != AVERROR_EOF ? fail(runner, ret) : 0;
}

/* Passes on the frames that an output has ready. Increments `open` if the output has not ended. */
static int drain(GraphRunner *runner, int output, AVFrame *frame, int *open)
{
    int ret = 0, status = 0;

    while ((ret = av_buffersink_get_frame(runner->sinks[output], frame)) >= 0) {
        status = runner->on_frame ? runner->on_frame(runner->opaque, output, frame) : 0;
        av_frame_unref(frame);
        if (status)
            return status;
    }
    *open += ret == AVERROR(EAGAIN);
    if (runner->check && (status = runner->check(runner->opaque)))
        return status;
    return ret == AVERROR(EAGAIN) || ret == AVERROR_EOF ? 0 : fail(runner, ret);
}

int runner_run(GraphRunner *runner)
{
    AVFrame *frame = av_frame_alloc();
    int status = 0;

    if (!frame)
        return cli_fail("out of memory");
    for (int open = 1; open;) {
        open = 0;
        for (int i = 0; i < runner->sink_count; i++) {
            const int keeps_run_going = !runner->last_output || runner->last_output == i + 1;

            if ((status = drain(runner, i, frame, keeps_run_going ? &open : &(int){ 0 })))
                goto end;
        }
        for (int i = 0; i < runner->source_count && open; i++)
            if (av_buffersrc_get_nb_failed_requests(runner->sources[i]) &&
                (status = send_frame(runner, i, frame)))
                goto end;
    }
end:
    progress_clear();
    av_frame_free(&frame);
    return status;
}

void runner_free(GraphRunner *runner)
{
    avfilter_graph_free(&runner->graph);
    runner->source_count = runner->sink_count = runner->error = 0;
    runner->culprit = NULL;
}
