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

static int aligns_by_content(const Comparison *c)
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

    if (ret < 0)
        return cli_fail("cannot open a %s device: %s", c->hwaccel, ffmpeg_error_text(ret).text);
    if (!c->settings[SETTING_BACKEND])
        c->settings[SETTING_BACKEND] = c->hwaccel;
    return 0;
}

/*
 * A source without a frame rate has borrowed an encode's. If their durations then show a rate
 * conversion, such as 50 to 25, this reopens the source at the higher rate.
 */
static int fit_source_rate(Comparison *c)
{
    static const AVRational ratios[] = {
        { 6, 5 }, { 5, 4 }, { 2, 1 }, { 5, 2 }, { 3, 1 }, { 4, 1 }
    };
    VideoDecoder *source = &c->decoders[c->count], *encode = c->decoders;
    double source_seconds = NAN, encode_seconds = NAN;

    while (encode < source && (!encode->first || encode->input.lacks_rate))
        encode++;
    if (!source->input.lacks_rate || encode == source || c->source.options.default_rate.num ||
        !input_can_reopen(source->path))
        return 0;
    decoder_estimate_duration(source, 0, &source_seconds);
    decoder_estimate_duration(encode, 0, &encode_seconds);
    for (int i = 0; i < COUNT_OF(ratios); i++) {
        if (!(fabs(source_seconds / av_q2d(ratios[i]) - encode_seconds) <
              2.5 / av_q2d(encode->rate)))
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

/* `rate` is the frame rate of the first input that had one, or 0/0 until then. */
static int open_decoder(Comparison *c, int input, AVRational *rate)
{
    const Video *video = video_of(c, input);
    const AVFrame *source = c->decoders[c->count].first;
    VideoDecoder *decoder = &c->decoders[input];

    *decoder = (VideoDecoder){ video->path, input < c->count ? "encode" : "source", video->options,
                               .threads = c->runner.threads, .device = c->device };
    if (input < c->count && source) {
        decoder->source_pixels = source->width * source->height;
        decoder->encode_count = c->count;
    }
    if (!decoder->options.default_rate.num && input_may_lack_rate(decoder->path, &decoder->options))
        decoder->options.default_rate = *rate;
    if (decoder_open(decoder) || (c->segments && decoder_need_reopen(decoder, "--segment")) ||
        (input == c->count && fit_source_rate(c))) {
        c->culprit = input;
        return EXIT_BAD_INPUT;
    }
    if (!rate->num && !decoder->input.lacks_rate)
        *rate = decoder->rate;
    return 0;
}

/* Opens the source first. Inputs without a frame rate come last, so that they can borrow one. */
static int open_decoders(Comparison *c)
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
    return 0;
}

/* Returns the time up to which the source is needed when it is read from its start. */
static double source_end(const Comparison *c)
{
    const double frames = 4 * FOVEA_MAX_ALIGN / av_q2d(c->decoders[c->count].rate);

    return c->end + (aligns_by_content(c) ? MAX(frames, FOVEA_MAX_SEARCH_SECONDS) : 0);
}

/* The source seeks first, since it determines how far back the encodes are needed. */
static int choose_range(Comparison *c)
{
    double duration = 0;

    if (c->segments > 1 && decoder_estimate_duration(&c->decoders[c->count], 1, &duration))
        return EXIT_BAD_INPUT;
    if (c->segments) {
        c->start = duration * (c->segment - 1) / c->segments;
        c->end = c->segment < c->segments ? duration * c->segment / c->segments : 0;
    }
    if (!comparison_can_seek(c)) {
        if (!c->source.options.filter)
            c->decoders[c->count].end = source_end(c);
        return 0;
    }
    const int pre_roll = aligns_by_content(c) ? FOVEA_PAIRING_PRE_ROLL : 0;
    double context = c->start - (c->start > 0 ? pre_roll / av_q2d(c->decoders[c->count].rate) : 0);

    for (int input = c->count; input >= 0; input--) {
        double earliest = context;

        if (decoder_choose_range(&c->decoders[input], &earliest,
                                 c->start > 0 ? c->start : -INFINITY,
                                 c->end > 0 ? c->end : INFINITY))
            return EXIT_BAD_INPUT;
        if (input == c->count)
            context = earliest;
        c->decoders[input].reads_past_end = aligns_by_content(c);
    }
    return 0;
}

/* ---- The graph ---- */

static int set_options(const Comparison *c, AVFilterContext *filter)
{
    const int children = AV_OPT_SEARCH_CHILDREN;
    int ret = av_opt_set_int(filter, "renditions", c->count, children) |
              av_opt_set_double(filter, "start_time", c->start, children) |
              av_opt_set_double(filter, "end_time", c->end, children);

    if (ret < 0)
        return ret;

    /*
     * The filter reads the side that it outputs to its end. With the source as that side, a segment
     * counts all frames that its encodes lack.
     */
    if (c->segments && (ret = av_opt_set(filter, "output", "reference", children)) < 0)
        return ret;
    for (int i = 0; i < SETTING_COUNT; i++)
        if (c->settings[i] &&
            (ret = av_opt_set(filter, setting_names[i], c->settings[i], children)) < 0)
            return ret;
    return avfilter_init_str(filter, NULL);
}

static int build_graph(Comparison *c)
{
    GraphRunner *runner = &c->runner;
    AVFilterContext *filter = c->filter = runner_add_filter(runner, "quality");
    AVFilterContext *split = c->settings[SETTING_MAP] ? runner_add_filter(runner, "split") : NULL;
    char trim[64] = "";

    if (!filter || runner->error < 0 || (runner->error = set_options(c, filter)) < 0 ||
        (split && ((runner->error = avfilter_init_str(split, NULL)) < 0 ||
                   (runner->error = avfilter_link(split, 0, filter, c->count)) < 0)))
        return runner_configure(runner); /* reports the error */
    for (int i = 0; i < c->count; i++) {
        avfilter_fovea_set_hints(filter, i, &c->encodes[i].alignment.hints);
        runner_add_input(runner, &c->decoders[i], "", filter, i);
    }
    /* A filter can change time stamps, so the decoder cannot tell where the range ends. */
    if (c->end > 0 && c->source.options.filter)
        snprintf(trim, sizeof(trim), "trim=duration=%f,", source_end(c) + 1);
    runner_add_input(runner, &c->decoders[c->count], trim, split ? split : filter,
                     split ? 0 : c->count);
    for (int i = 0; i < (int)filter->nb_outputs; i++)
        runner_add_output(runner, filter, i);
    if (split)
        runner_add_output(runner, split, 1);
    return runner_configure(runner);
}

/* ---- While it runs ---- */

static void stop_at_range_end(Comparison *c)
{
    for (int i = 0; i <= c->count; i++)
        c->decoders[i].reads_past_end = 0;
}

/*
 * Lets pairing look ahead as far as it needs, until the source frames at the outputs have left the
 * range.
 */
static int on_source_frame(void *opaque, int output, AVFrame *frame)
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
    Alignment *alignment = &c->encodes[index].alignment;

    if (stats && stats->late_areas->width) {
        memcpy(alignment->hints.areas, stats->late_areas, sizeof(alignment->hints.areas));
        return RUNNER_STOPPED;
    }
    if (!stats || !stats->lost_start || alignment->was_searched || c->segments ||
        !is_auto(c, SETTING_ALIGN))
        return 0;
    alignment->was_searched = 1;
    if (comparison_find_offset(c, index, &alignment->hints.offset))
        return EXIT_BAD_INPUT;
    return alignment->hints.offset != 0 ? RUNNER_STOPPED : 0;
}

static int update_all_hints(void *opaque)
{
    Comparison *c = opaque;

    for (int i = 0; i < c->count; i++) {
        const int status = update_hints(c, i);

        if (status)
            return status;
    }
    return 0;
}

static int can_restart(const Comparison *c)
{
    for (int i = 0; i <= c->count; i++)
        if (!decoder_can_reopen(&c->decoders[i]))
            return 0;
    return 1;
}

/* Returns RUNNER_STOPPED if the run must restart with new hints. */
static int run_graph(Comparison *c)
{
    if (open_decoders(c))
        return EXIT_BAD_INPUT;
    if (!c->settings[SETTING_MAP]) {
        c->runner.opaque = c;
        c->runner.on_frame = c->segments ? on_source_frame : NULL;
        c->runner.check = can_restart(c) ? update_all_hints : NULL;
    }
    if ((c->segments || c->end > 0) && choose_range(c))
        return EXIT_BAD_INPUT;
    int status = build_graph(c);

    if (!status) {
        c->culprit = c->count;
        status = runner_run(&c->runner);
    }
    stop_at_range_end(c);
    if (c->runner.culprit)
        c->culprit = (int)(c->runner.culprit - c->decoders);
    return status;
}

/* ---- The results ---- */

/*
 * The filter stops reading an encode that is much longer than the source, but a segment must find
 * its end.
 */
static int read_to_end(VideoDecoder *decoder)
{
    AVFrame *frame = av_frame_alloc();
    int status = 0;

    if (!frame)
        return cli_fail("out of memory");
    while (!(status = decoder_next(decoder, frame)) && frame->buf[0])
        av_frame_unref(frame);
    av_frame_free(&frame);
    return status;
}

static void describe_video(Video *video, const VideoDecoder *decoder, const AVFilterLink *link)
{
    *video = (Video){ decoder->path,
                      avcodec_get_name(decoder->stream->codecpar->codec_id),
                      av_get_pix_fmt_name(avfilter_fovea_link_format(link)),
                      link->w,
                      link->h,
                      decoder->decoded.frames,
                      decoder->decoded.bytes,
                      decoder_errors(decoder),
                      .seconds = decoder->decoded.end_time,
                      .error_time = decoder->decoded.error_time,
                      .has_jumps = decoder->shift != 0,
                      .is_gone = !decoder_can_reopen(decoder),
                      .options = decoder->options,
                      .is_variant = video->is_variant,
                      .name = video->name };
}

static void copy_alignment(EncodeResult *encode, const FoveaPairingStats *stats,
                           const FoveaRegistration *found)
{
    Alignment *alignment = &encode->alignment;

    alignment->needs_start = stats->has_moved || encode->result.is_deinterlaced;
    alignment->compared = stats->compared;
    alignment->unmatched = stats->unmatched;
    memcpy(alignment->checksums, stats->checksums, sizeof(alignment->checksums));
    for (int side = 0; side < 2; side++) {
        alignment->areas[side] = found->areas[side];
        alignment->needs_start |=
            found->tags[side].matrix || found->tags[side].range || found->tags[side].transfer;
    }
}

static int collect_result(Comparison *c, int index)
{
    const AVFilterContext *filter = c->filter;
    EncodeResult *encode = &c->encodes[index];
    const FoveaDiagnostics *found = avfilter_fovea_result_diagnostics(filter);

    encode->result = avfilter_fovea_rendition_result(filter, index);
    if (encode->result.quality && fovea_diagnostics_status(found) < 0)
        return cli_fail("out of memory");
    if (encode->result.quality)
        copy_alignment(encode, avfilter_fovea_pairing_stats(filter, index),
                       avfilter_fovea_registration(filter, index));
    /* The filter's count of decoding errors is skipped: the decoders count them, and see more. */
    for (const FoveaDiagnostic *d = NULL; (d = fovea_diagnostics_next(found, d));)
        if ((d->rendition == index || d->rendition == FOVEA_ALL_RENDITIONS) &&
            d->code != FOVEA_DIAGNOSTIC_DECODING_ERRORS &&
            encode_diagnose(encode, d, comparison_is_pairing_manual(c)))
            return EXIT_BAD_INPUT;
    for (int is_source = 0; is_source < 2 && c->hwaccel; is_source++)
        if (!c->decoders[is_source ? c->count : index].first->hw_frames_ctx &&
            ENCODE_DIAGNOSE(encode, FOVEA_DIAGNOSTIC_DECODED_ON_HOST,
                            is_source ? "source" : "encode"))
            return EXIT_BAD_INPUT;
    if (!encode->result.quality ||
        (!c->segments && !fovea_quality_scored(encode->result.quality, encode->result.index)))
        return cli_fail("no frame of '%s' was scored: %s", encode->video.path,
                        ffmpeg_error_text(AVERROR_EOF).text);
    return 0;
}

int comparison_run(Comparison *c)
{
    int status = 0;

    c->culprit = -1;
    avfilter_fovea_attach(); /* so that a failed gate does not fail the graph */
    while ((status = run_graph(c)) == RUNNER_STOPPED) {
        comparison_reset(c);
        ffmpeg_log_clear();
    }
    if (status)
        return status;
    for (int i = 0; i <= c->count; i++) {
        /*
         * A filter such as trim also stops reading early, but the bit rate must cover the whole
         * file.
         */
        const int is_filtered = c->decoders[i].options.filter && c->end == 0;

        if ((c->segments || is_filtered) && read_to_end(&c->decoders[i]))
            return EXIT_BAD_INPUT;
        describe_video(video_of(c, i), &c->decoders[i], c->filter->inputs[i]);
    }
    for (int i = 0; i < c->count; i++) {
        c->culprit = i;
        if (collect_result(c, i))
            return EXIT_BAD_INPUT;
    }
    return 0;
}
