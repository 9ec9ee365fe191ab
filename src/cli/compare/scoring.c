/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cli/compare/scoring.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include <libavfilter/fovea/api/programs.h>
#include <libavutil/avstring.h>
#include <libavutil/opt.h>
#include <libavutil/pixdesc.h>

#include "base/util.h"
#include "cli/common/errors.h"
#include "cli/compare/comparison.h"
#include "cli/compare/encode.h"
#include "cli/compare/offset_search.h"
#include "cli/media/decoder.h"
#include "cli/media/decoder_range.h"
#include "cli/media/ffmpeg_log.h"
#include "cli/media/graph_runner.h"
#include "cli/media/input.h"

static int is_auto(const Comparison *c, Setting setting)
{
    return !c->settings[setting] || !strcasecmp(c->settings[setting], "auto");
}

static int looks_at_pictures(const Comparison *c)
{
    return is_auto(c, SETTING_ALIGN) || strtol(c->settings[SETTING_ALIGN], NULL, 10) != 0;
}

int comparison_can_seek(const Comparison *c)
{
    int needs_start = c->source.has_jumps || c->source.options.filter;

    for (int i = 0; i < c->count; i++)
        needs_start |= c->encodes[i].video.has_jumps || c->encodes[i].video.options.filter ||
                       c->encodes[i].alignment.needs_start;
    return !needs_start && is_auto(c, SETTING_SYNC);
}

/* ---- The inputs ---- */

static Video *video_of(Comparison *c, int input)
{
    return input < c->count ? &c->encodes[input].video : &c->source;
}

static int open_device(Comparison *c)
{
    const enum AVHWDeviceType type = av_hwdevice_find_type_by_name(c->hwaccel);

    if (strcmp(c->hwaccel, "cuda") != 0 && strcmp(c->hwaccel, "vulkan") != 0)
        return cli_fail("--hwaccel takes cuda or vulkan, not '%s'", c->hwaccel);
    const int ret = av_hwdevice_ctx_create(&c->device, type, NULL, NULL, 0);

    c->settings[SETTING_BACKEND] =
        c->settings[SETTING_BACKEND] ? c->settings[SETTING_BACKEND] : c->hwaccel;
    return ret < 0
               ? cli_fail("cannot open a %s device: %s", c->hwaccel, ffmpeg_error_text(ret).text)
               : 0;
}

/*
 * A source with no rate of its own has taken an encode's. Their lengths show a conversion, such as
 * 50 to 25.
 */
static int fit_source_rate(Comparison *c)
{
    static const AVRational ratios[] = {
        { 6, 5 }, { 5, 4 }, { 2, 1 }, { 5, 2 }, { 3, 1 }, { 4, 1 }
    };
    VideoDecoder *source = &c->decoders[c->count], *encode = c->decoders;
    double own = NAN, other = NAN;

    while (encode < source && (!encode->first || encode->input.lacks_rate))
        encode++;
    if (!source->input.lacks_rate || encode == source || c->source.options.default_rate.num ||
        !input_can_reopen(source->path))
        return 0;
    decoder_estimate_duration(source, 0, &own);
    decoder_estimate_duration(encode, 0, &other);
    for (int i = 0; i < COUNT_OF(ratios); i++) {
        if (!(fabs(own / av_q2d(ratios[i]) - other) < 2.5 / av_q2d(encode->rate)))
            continue;
        VideoDecoder faster = { source->path, source->role, source->options,
                                .threads = source->threads, .device = source->device };

        faster.options.default_rate = av_mul_q(encode->rate, ratios[i]);
        decoder_close(source);
        *source = faster;
        return decoder_open(source);
    }
    return 0;
}

/* `rate` is that of the first input with a rate of its own, or 0/0 so far. */
static int open_decoder(Comparison *c, int input, AVRational *rate)
{
    const Video *video = video_of(c, input);
    VideoDecoder *r = &c->decoders[input];

    *r = (VideoDecoder){ video->path, input < c->count ? "encode" : "source", video->options,
                         .threads = c->feed.threads, .device = c->device };
    if (!r->options.default_rate.num && input_may_lack_rate(r->path, &r->options))
        r->options.default_rate = *rate;
    if (decoder_open(r) || (c->segments && decoder_need_reopen(r, "--segment")) ||
        (input == c->count && fit_source_rate(c))) {
        c->culprit = input;
        return EXIT_BAD_INPUT;
    }
    if (!rate->num && !r->input.lacks_rate)
        *rate = r->rate;
    return 0;
}

/* The source goes first, but an input with no frame rate waits to take that of another. */
static int open_readers(Comparison *c)
{
    AVRational rate = { 0, 0 };

    if (c->hwaccel && open_device(c))
        return EXIT_BAD_INPUT;
    for (int lacks_rate = 0; lacks_rate < 2; lacks_rate++) {
        for (int i = 0; i <= c->count; i++) {
            const int input = i ? i - 1 : c->count;
            const Video *video = video_of(c, input);

            if (input_may_lack_rate(video->path, &video->options) == lacks_rate &&
                open_decoder(c, input, &rate))
                return EXIT_BAD_INPUT;
        }
    }
    return decoder_choose_samples(&c->decoders[c->count], c->samples, c->sample_seconds);
}

/* The time up to which a source that is read from its start is needed. */
static double source_end(const Comparison *c)
{
    const double frames = 4 * FOVEA_MAX_ALIGN / av_q2d(c->decoders[c->count].rate);

    return c->end + (looks_at_pictures(c) ? MAX(frames, FOVEA_MAX_SEARCH_SECONDS) : 0);
}

/* The source goes first, and tells how far back the encodes are needed. */
static int choose_range(Comparison *c)
{
    double duration = 0;
    int status =
        c->segments > 1 ? decoder_estimate_duration(&c->decoders[c->count], 1, &duration) : 0;

    if (c->segments) {
        c->start = duration * (c->segment - 1) / c->segments;
        c->end = c->segment < c->segments ? duration * c->segment / c->segments : 0;
    }
    if (!comparison_can_seek(c)) {
        if (!c->source.options.filter)
            c->decoders[c->count].end = source_end(c);
        return status;
    }
    const int pre_roll = looks_at_pictures(c) ? FOVEA_PAIRING_PRE_ROLL : 0;
    double context = c->start - (c->start > 0 ? pre_roll / av_q2d(c->decoders[c->count].rate) : 0);

    for (int input = c->count; input >= 0 && !status; input--) {
        double own = context;

        status =
            decoder_choose_range(&c->decoders[input], &own, c->start > 0 ? c->start : -INFINITY,
                                 c->end > 0 ? c->end : INFINITY);
        context = input == c->count ? own : context;
        c->decoders[input].reads_on = looks_at_pictures(c);
    }
    return status;
}

/* ---- The graph ---- */

static int set_options(const Comparison *c, AVFilterContext *filter)
{
    const int children = AV_OPT_SEARCH_CHILDREN;
    int ret = av_opt_set_int(filter, "renditions", c->count, children) |
              av_opt_set_double(filter, "start_time", c->start, children) |
              av_opt_set_double(filter, "end_time", c->end, children);

    /*
     * A side that is passed on is read to its end, so a segment counts all that its encodes lack.
     */
    if (ret >= 0 && c->segments)
        ret = av_opt_set(filter, "output", "reference", children);
    for (int i = 0; i < SETTING_COUNT && ret >= 0; i++)
        ret = c->settings[i] ? av_opt_set(filter, setting_names[i], c->settings[i], children) : 0;
    return ret < 0 ? ret : avfilter_init_str(filter, NULL);
}

static int build_graph(Comparison *c)
{
    GraphRunner *f = &c->feed;
    AVFilterContext *filter = c->filter = runner_add_filter(f, "quality");
    AVFilterContext *split = c->settings[SETTING_MAP] ? runner_add_filter(f, "split") : NULL;
    char trim[64] = "";

    if (!filter || f->error < 0 || (f->error = set_options(c, filter)) < 0 ||
        (split && ((f->error = avfilter_init_str(split, NULL)) < 0 ||
                   (f->error = avfilter_link(split, 0, filter, c->count)) < 0)))
        return runner_configure(f);
    for (int i = 0; i < c->count; i++) {
        avfilter_fovea_set_hints(filter, i, &c->encodes[i].alignment.hints);
        runner_add_input(f, &c->decoders[i], "", filter, i);
    }
    /* A filter can change times, so the reader cannot tell where the range ends. */
    if (c->end > 0 && c->source.options.filter)
        snprintf(trim, sizeof(trim), "trim=duration=%f,", source_end(c) + 1);
    runner_add_input(f, &c->decoders[c->count], trim, split ? split : filter, split ? 0 : c->count);
    for (int i = 0; i < (int)filter->nb_outputs; i++)
        runner_add_output(f, filter, i);
    if (split)
        runner_add_output(f, split, 1);
    return runner_configure(f);
}

/* ---- While it runs ---- */

static void stop_at_range_end(Comparison *c)
{
    for (int i = 0; i <= c->count; i++)
        c->decoders[i].reads_on = 0;
}

/*
 * Pairing looks ahead as far as it needs to, until the source frames that it passes on leave the
 * range.
 */
static int take_source_frame(void *opaque, int output, AVFrame *frame)
{
    Comparison *c = opaque;

    if (c->end > 0 && decoder_time(&c->decoders[c->count], frame->pts) >= c->end)
        c->outputs_past_end |= UINT64_C(1) << output;
    if (av_popcount64(c->outputs_past_end) == c->count)
        stop_at_range_end(c);
    return 0;
}

/* Returns RUNNER_STOPPED if the encode has new hints. */
static int update_hints(Comparison *c, int index)
{
    const FoveaPairingStats *stats = avfilter_fovea_pairing_stats(c->filter, index);
    Alignment *a = &c->encodes[index].alignment;

    if (stats && stats->late_areas->width) {
        memcpy(a->hints.areas, stats->late_areas, sizeof(a->hints.areas));
        return RUNNER_STOPPED;
    }
    if (!stats || !stats->lost_start || a->was_searched || c->segments ||
        !is_auto(c, SETTING_ALIGN))
        return 0;
    a->was_searched = 1;
    if (comparison_find_offset(c, index, &a->hints.offset))
        return EXIT_BAD_INPUT;
    return a->hints.offset != 0 ? RUNNER_STOPPED : 0;
}

static int update_all_hints(void *opaque)
{
    int status = 0;

    for (int i = 0; i < ((Comparison *)opaque)->count && !status; i++)
        status = update_hints(opaque, i);
    return status;
}

static int can_start_again(const Comparison *c)
{
    for (int i = 0; i <= c->count; i++)
        if (!decoder_can_reopen(&c->decoders[i]))
            return 0;
    return 1;
}

/* Returns RUNNER_STOPPED if it must start again. */
static int run_graph(Comparison *c)
{
    int status = open_readers(c);

    if (!status && !c->settings[SETTING_MAP]) {
        c->feed.opaque = c;
        c->feed.take = c->segments ? take_source_frame : NULL;
        c->feed.check = can_start_again(c) ? update_all_hints : NULL;
    }
    if (!status && (c->segments || c->end > 0))
        status = choose_range(c);
    status = status ? status : build_graph(c);
    c->culprit = status ? c->culprit : c->count;
    status = status ? status : runner_run(&c->feed);
    stop_at_range_end(c);
    if (c->feed.culprit)
        c->culprit = (int)(c->feed.culprit - c->decoders);
    return status;
}

/* ---- The outcomes ---- */

/* The filter stops reading an encode that is much longer, and a segment must still find its end. */
static int read_the_rest(VideoDecoder *r)
{
    AVFrame *frame = av_frame_alloc();
    int status = 0;

    if (!frame)
        return cli_fail("out of memory");
    while (!(status = decoder_next(r, frame)) && frame->buf[0])
        av_frame_unref(frame);
    av_frame_free(&frame);
    return status;
}

static void describe(Video *video, const VideoDecoder *r, const AVFilterLink *link)
{
    *video = (Video){ r->path,
                      avcodec_get_name(r->stream->codecpar->codec_id),
                      av_get_pix_fmt_name(avfilter_fovea_link_format(link)),
                      link->w,
                      link->h,
                      r->decoded.frames,
                      r->decoded.bytes,
                      decoder_errors(r),
                      .seconds = r->decoded.end_time,
                      .error_time = r->decoded.error_time,
                      .has_jumps = r->shift != 0,
                      .is_gone = !decoder_can_reopen(r),
                      .options = r->options,
                      .is_variant = video->is_variant };
}

static void take_alignment(EncodeResult *o, const FoveaPairingStats *stats,
                           const FoveaRegistration *found)
{
    Alignment *a = &o->alignment;

    a->needs_start = stats->has_moved || o->result.is_deinterlaced;
    a->compared = stats->compared;
    a->unmatched = stats->unmatched;
    memcpy(a->checksums, stats->checksums, sizeof(a->checksums));
    for (int side = 0; side < 2; side++) {
        a->areas[side] = found->areas[side];
        a->needs_start |=
            found->tags[side].matrix || found->tags[side].range || found->tags[side].transfer;
    }
}

static int gather(Comparison *c, int index)
{
    const AVFilterContext *filter = c->filter;
    EncodeResult *o = &c->encodes[index];
    const FoveaDiagnostics *found = avfilter_fovea_result_diagnostics(filter);
    int status = 0;

    o->result = avfilter_fovea_rendition_result(filter, index);
    if (o->result.quality && fovea_diagnostics_status(found) < 0)
        return cli_fail("out of memory");
    if (o->result.quality)
        take_alignment(o, avfilter_fovea_pairing_stats(filter, index),
                       avfilter_fovea_registration(filter, index));
    /* The readers count decoding errors, and see more of them than the filter. */
    for (const FoveaDiagnostic *d = NULL; !status && (d = fovea_diagnostics_next(found, d));)
        if ((d->rendition == index || d->rendition == FOVEA_ALL_RENDITIONS) &&
            d->code != FOVEA_DIAGNOSTIC_DECODING_ERRORS)
            status = encode_diagnose(o, d, comparison_is_pairing_manual(c));
    for (int i = 0; i < 2 && !status && c->hwaccel; i++)
        if (!c->decoders[i ? c->count : index].first->hw_frames_ctx)
            status = ENCODE_DIAGNOSE(o, FOVEA_DIAGNOSTIC_DECODED_ON_HOST, i ? "source" : "encode");
    if (!status && (!o->result.quality ||
                    (!c->segments && !fovea_quality_scored(o->result.quality, o->result.index))))
        return cli_fail("nothing of '%s' was scored: %s", o->video.path,
                        ffmpeg_error_text(AVERROR_EOF).text);
    return status;
}

int comparison_run(Comparison *c)
{
    int status = 0;

    c->culprit = -1;
    avfilter_fovea_attach(); /* a failed gate is then no error of the graph's */
    while ((status = run_graph(c)) == RUNNER_STOPPED) {
        comparison_reset(c);
        ffmpeg_log_clear();
    }
    for (int i = 0; i <= c->count && !status; i++) {
        /* A filter such as trim stops reading too, and the bit rate is of the whole file. */
        const int is_filtered = c->decoders[i].options.filter && c->end == 0;

        status = c->segments || is_filtered ? read_the_rest(&c->decoders[i]) : 0;
        describe(video_of(c, i), &c->decoders[i], c->filter->inputs[i]);
    }
    for (int i = 0; i < c->count && !status; i++) {
        status = gather(c, i);
        c->culprit = i;
    }
    return status;
}
