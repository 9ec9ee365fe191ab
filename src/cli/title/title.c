/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cli/title/title.h"

#include <math.h>
#include <string.h>

#include <libavfilter/buffersink.h>
#include <libavutil/avstring.h>
#include <libavutil/imgutils.h>

#include "base/util.h"
#include "cli/common/errors.h"
#include "cli/media/decoder.h"
#include "cli/media/decoder_range.h"
#include "cli/media/graph_runner.h"

#define MIN_SEEK 5 /* seconds; a shorter gap is decoded */

typedef struct Reader {
    Title *title;
    TitleCallback callback;
    void *opaque;
    int holds;

    VideoDecoder decoder;
    GraphRunner runner;
    const Span *span, *last_span; /* NULL while scanning */
    int next;                     /* the frame that is wanted */
    int position;                 /* the frame that comes next, or -1 after a seek */
} Reader;

static VideoDecoder decoder_of(const Title *title, int threads)
{
    return (VideoDecoder){ title->path, "source", title->options, .threads = threads };
}

/* ---- Opening ---- */

static int edits_timeline(const AVFilterGraph *graph)
{
    for (unsigned i = 0; i < graph->nb_filters; i++)
        if (av_match_name(graph->filters[i]->filter->name,
                          "trim,select,tpad,loop,concat,setpts,reverse"))
            return 1;
    return 0;
}

static int keep_first(void *opaque, int output, AVFrame *frame)
{
    (void)output;
    av_frame_move_ref(opaque, frame);
    return RUNNER_STOPPED;
}

int title_open(Title *title)
{
    av_frame_free(&title->first);
    decoder_close(&title->decoder);
    title->decoder = decoder_of(title, 1);
    if (!(title->first = av_frame_alloc()))
        return cli_fail("out of memory");
    if (decoder_open(&title->decoder) || decoder_need_reopen(&title->decoder, "a ladder"))
        return EXIT_BAD_INPUT;
    GraphRunner runner = { .threads = 1, .on_frame = keep_first, .opaque = title->first };

    runner_add_chain(&runner, &title->decoder, "");
    int status = runner_configure(&runner);

    if (!status) {
        const AVRational rate = av_buffersink_get_frame_rate(runner.sinks[0]);

        /* A filter such as setpts leaves the rate unknown. */
        title->rate = rate.num > 0 && rate.den > 0 ? rate : title->decoder.rate;
        title->time_base = av_buffersink_get_time_base(runner.sinks[0]);
        title->edits_timeline = edits_timeline(runner.graph);
        status = runner_run(&runner);
    }
    runner_free(&runner);
    title->flags = title->first->flags;
    title->first->flags &= ~AV_FRAME_FLAG_INTERLACED;
    if (!status)
        return cli_fail("--source-filter leaves no frame of '%s'", title->path);
    return status == RUNNER_STOPPED ? 0 : status;
}

/* ---- Holding frames ---- */

static int64_t bytes_of(const AVFrame *frame)
{
    int64_t bytes = 0;

    for (int i = 0; i < COUNT_OF(frame->buf) && frame->buf[i]; i++)
        bytes += (int64_t)frame->buf[i]->size;
    return bytes;
}

static const AVFrame *held_frame(const Title *title, int number)
{
    return number < title->held_count ? title->held[number] : NULL;
}

/* A frame that cannot be held is decoded again. */
static void hold(Title *title, int number, const AVFrame *frame)
{
    if (held_frame(title, number) || bytes_of(frame) > title->memory)
        return;
    if (number >= title->held_count) {
        const int count = 2 * number + 1;
        AVFrame **held = av_realloc_array(title->held, count, sizeof(AVFrame *));

        if (!held)
            return;
        memset(held + title->held_count, 0, (count - title->held_count) * sizeof(AVFrame *));
        title->held = held;
        title->held_count = count;
    }
    if ((title->held[number] = av_frame_clone(frame)))
        title->memory -= bytes_of(frame);
}

void title_release_frames(Title *title)
{
    for (int i = 0; i < title->held_count; i++) {
        title->memory += title->held[i] ? bytes_of(title->held[i]) : 0;
        av_frame_free(&title->held[i]);
    }
}

void title_close(Title *title)
{
    title_release_frames(title);
    av_freep(&title->held);
    av_frame_free(&title->first);
    decoder_close(&title->decoder);
    fovea_arena_free(&title->arena);
}

/* ---- Reading ---- */

static void advance(Reader *r)
{
    if (++r->next == r->span->end && ++r->span <= r->last_span)
        r->next = r->span->first;
}

static int is_done(const Reader *r)
{
    return r->span > r->last_span;
}

static int on_frame(void *opaque, int output, AVFrame *frame)
{
    Reader *r = opaque;
    Title *title = r->title;

    (void)output;
    if (r->position < 0 && frame->pts != title->pts[r->next])
        return 0;
    const int number = r->position < 0 ? r->next : r->position;

    r->position = number + 1;
    if (r->span && number != r->next)
        return 0;
    if (r->span && frame->pts != title->pts[number])
        return decoder_fail(&r->decoder, "it gives other frames each time that it is read");
    /* The encoders and the scalers would otherwise treat the fields apart. */
    frame->flags &= ~AV_FRAME_FLAG_INTERLACED;
    title->shift = (double)r->decoder.shift * av_q2d(r->decoder.stream->time_base);
    if (r->holds)
        hold(title, number, frame);
    const int status = r->callback(r->opaque, number, frame);

    if (status || !r->span)
        return status;
    advance(r);
    const int seeks = !is_done(r) && title->can_seek &&
                      title_seconds(title, (Span){ r->position, r->next }) > MIN_SEEK;

    return is_done(r) || seeks ? RUNNER_STOPPED : 0;
}

static int run_graph(Reader *r)
{
    r->runner = (GraphRunner){ r->title->threads, .on_frame = on_frame, .opaque = r };
    runner_add_chain(&r->runner, &r->decoder, "");
    int status = runner_configure(&r->runner);

    if (!status)
        status = runner_run(&r->runner);
    runner_free(&r->runner);
    return status;
}

int title_scan(Title *title, TitleCallback callback, void *opaque)
{
    Reader r = { title, callback, opaque, .decoder = decoder_of(title, title->threads) };
    double seconds = NAN;
    int status = decoder_open(&r.decoder);

    if (!status && !(status = decoder_estimate_duration(&r.decoder, 0, &seconds))) {
        r.holds =
            seconds * av_q2d(title->rate) * (double)bytes_of(title->first) < (double)title->memory;
        status = run_graph(&r);
        title->has_errors = decoder_errors(&r.decoder) > 0;
        title->can_seek = decoder_can_seek(&r.decoder) && !r.decoder.shift && !title->has_errors;
    }
    decoder_close(&r.decoder);
    return status;
}

/* Decodes from the wanted frame to the end of the spans, or to a gap that is worth a seek. */
static int decode_spans(Reader *r)
{
    const Title *title = r->title;

    if (!r->decoder.first && decoder_open(&r->decoder))
        return EXIT_BAD_INPUT;
    if (title->can_seek && r->next) {
        double start = (double)(title->pts[r->next] - title->pts[0]) * av_q2d(title->time_base);

        r->position = -1;
        if (decoder_choose_range(&r->decoder, &start, -INFINITY, INFINITY))
            return EXIT_BAD_INPUT;
    }
    const int status = run_graph(r);

    if (!status)
        return decoder_fail(&r->decoder, "it gives other frames each time that it is read");
    return status == RUNNER_STOPPED ? 0 : status;
}

int title_read(Title *title, const Span *spans, int count, int holds, TitleCallback callback,
               void *opaque)
{
    Reader r = { title,
                 callback,
                 opaque,
                 holds,
                 decoder_of(title, title->threads),
                 .span = spans,
                 .last_span = spans + count - 1,
                 .next = spans->first };
    int status = 0;

    while (!status && !is_done(&r)) {
        if (held_frame(title, r.next)) {
            status = callback(opaque, r.next, held_frame(title, r.next));
            advance(&r);
        } else {
            status = decode_spans(&r);
        }
    }
    decoder_close(&r.decoder);
    return status;
}
