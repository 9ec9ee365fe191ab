#include "cli/feed.h"

#include <math.h>

#include <libavfilter/buffersink.h>
#include <libavfilter/buffersrc.h>
#include <libavutil/avstring.h>

#include "cli/cli.h"

/* ---- Building ---- */

static int note(Feed *f, int ret)
{
    f->error = f->error < 0 ? f->error : MIN(ret, 0);
    return f->error;
}

AVFilterContext *feed_add_filter(Feed *f, const char *name)
{
    if (!f->graph && (f->graph = avfilter_graph_alloc()))
        f->graph->nb_threads = f->threads;
    AVFilterContext *filter =
        f->graph ? avfilter_graph_alloc_filter(f->graph, avfilter_get_by_name(name), name) : NULL;

    return note(f, filter ? 0 : AVERROR(ENOMEM)) < 0 ? NULL : filter;
}

static int describe_source(AVFilterContext *source, const Reader *r)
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

void feed_add_input(Feed *f, Reader *reader, const char *filters, AVFilterContext *to, int input)
{
    AVFilterContext *source = feed_add_filter(f, "buffer");
    AVFilterInOut *first = NULL, *last = NULL;
    char chain[512];

    f->readers[f->source_count] = reader;
    f->sources[f->source_count++] = source;
    if (!source || note(f, describe_source(source, reader)) < 0)
        return;
    reader_describe_upright(reader, chain, sizeof(chain));
    av_strlcatf(chain, sizeof(chain), "%snull", filters);
    if (note(f, avfilter_graph_parse2(f->graph, chain, &first, &last)) >= 0 &&
        note(f, avfilter_link(source, 0, first->filter_ctx, 0)) >= 0)
        note(f, avfilter_link(last->filter_ctx, 0, to, input));
    avfilter_inout_free(&first);
    avfilter_inout_free(&last);
}

void feed_add_output(Feed *f, AVFilterContext *from, int output)
{
    AVFilterContext *sink = f->sinks[f->sink_count++] = feed_add_filter(f, "buffersink");

    if (sink && note(f, avfilter_init_str(sink, NULL)) >= 0)
        note(f, avfilter_link(from, output, sink, 0));
}

/* The quality filter knows its inputs only by their numbers. */
static int fail(const Feed *f, int error)
{
    const Path cause = cli_cause(error);
    char *rest = NULL;
    const long number =
        av_strstart(cause.text, "Rendition ", (const char **)&rest) ? strtol(rest, &rest, 10) : -1;

    return number >= 0 && number < f->source_count
               ? cli_fail("%s%s", f->readers[number]->path, rest)
               : cli_fail("%s", cause.text);
}

int feed_configure(Feed *f)
{
    return f->error < 0 || note(f, avfilter_graph_config(f->graph, NULL)) < 0 ? fail(f, f->error)
                                                                              : 0;
}

/* ---- Running ---- */

/* The quality and scale filters take a change in their stride, and the others do not. */
static int refuse_change(const Reader *r, const AVFrame *frame)
{
    char upright[128];

    if (frame->width == r->first->width && frame->height == r->first->height &&
        frame->format == r->first->format)
        return 0;
    reader_describe_upright(r, upright, sizeof(upright));
    return *upright
               ? reader_fail(r, "it is to be turned or cropped, and changes its size or format")
               : 0;
}

static int supply(Feed *f, int input, AVFrame *frame)
{
    Reader *r = f->readers[input];
    double duration = NAN;

    if (reader_next(r, frame) || (frame->buf[0] && refuse_change(r, frame)))
        return EXIT_BAD_INPUT;
    const int ret = av_buffersrc_add_frame_flags(f->sources[input], frame->buf[0] ? frame : NULL,
                                                 AV_BUFFERSRC_FLAG_NO_CHECK_FORMAT);

    av_frame_unref(frame);
    if (f->label && input == f->source_count - 1) {
        const double start = MAX(r->start, 0);

        reader_estimate_duration(r, 0, &duration);
        const double share = MAX(r->time - start, 0) / (fmin(r->end, duration) - start);

        cli_progress(f->label, r->samples ? (r->sample - 1 + share) / r->samples
                                          : (isnan(duration) ? duration : share));
    }
    return ret < 0 && ret != AVERROR_EOF ? fail(f, ret) : 0;
}

/* Adds 1 to `open` if the output goes on. */
static int drain(Feed *f, int output, AVFrame *frame, int *open)
{
    int ret = 0, status = 0;

    while (!status && (ret = av_buffersink_get_frame(f->sinks[output], frame)) >= 0) {
        status = f->take ? f->take(f->opaque, output, frame) : 0;
        av_frame_unref(frame);
    }
    *open += ret == AVERROR(EAGAIN);
    return status || ret == AVERROR(EAGAIN) || ret == AVERROR_EOF ? status : fail(f, ret);
}

int feed_run(Feed *f)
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
    cli_progress(NULL, 0);
    av_frame_free(&frame);
    return status;
}

void feed_free(Feed *f)
{
    avfilter_graph_free(&f->graph);
}
