/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cli/ladder/ladder_trials.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <libavfilter/buffersink.h>
#include <libavutil/opt.h>

#include "base/util.h"
#include "cli/common/errors.h"
#include "cli/common/path.h"
#include "cli/common/size.h"
#include "cli/common/text.h"
#include "cli/compare/comparison.h"
#include "cli/compare/encode.h"
#include "cli/compare/scoring.h"
#include "cli/ladder/ladder.h"
#include "cli/media/decoder.h"
#include "cli/media/decoder_range.h"
#include "cli/media/ffmpeg_log.h"
#include "cli/media/graph_runner.h"

typedef struct Encode {
    int descriptor;
    Path path;
    AVFormatContext *file;
    AVCodecContext *encoder;
} Encode;

typedef struct Batch {
    const Ladder *ladder;
    const double *crfs;
    Encode encodes[MAX_CRFS];
    int count;
    GraphRunner feed;
    AVPacket *packet;
    int64_t frames, first_pts, next_tick;
    double seconds;
} Batch;

static int fail(const Batch *b, int error)
{
    return cli_fail("a trial encode with %s failed: %s", b->ladder->encoder->name,
                    ffmpeg_error_text(error).text);
}

/* A filter such as setpts leaves the rate unknown. */
static AVRational frame_rate(const Batch *b)
{
    const AVRational rate = av_buffersink_get_frame_rate(b->feed.sinks[0]);

    return rate.num > 0 && rate.den > 0 ? rate : b->feed.decoders[0]->rate;
}

static int open_encoder(const Batch *b, Encode *e, const AVFrame *frame, double crf)
{
    AVCodecContext *c = e->encoder =
        avcodec_alloc_context3(avcodec_find_encoder_by_name(b->ladder->encoder->name));

    if (!c)
        return AVERROR(ENOMEM);
    c->width = frame->width;
    c->height = frame->height;
    c->pix_fmt = frame->format;
    c->sample_aspect_ratio = frame->sample_aspect_ratio;
    c->colorspace = frame->colorspace;
    c->color_range = frame->color_range;
    c->color_trc = frame->color_trc;
    c->color_primaries = frame->color_primaries;
    c->framerate = frame_rate(b);
    c->time_base = av_inv_q(c->framerate);
    c->thread_count = b->ladder->threads;
    c->flags |= AV_CODEC_FLAG_GLOBAL_HEADER;
    av_opt_set(c->priv_data, "x265-params", "log-level=none", 0);
    const int ret = av_opt_set(c->priv_data, "preset", b->ladder->preset, 0) |
                    av_opt_set_double(c->priv_data, "crf", crf, 0);

    if (ret < 0)
        return ret;
    return avcodec_open2(c, NULL, NULL);
}

static int open_file(Encode *e)
{
    int ret = avformat_alloc_output_context2(&e->file, NULL, "matroska", NULL);
    if (ret < 0)
        return ret;
    AVStream *stream = avformat_new_stream(e->file, NULL);

    if (!stream)
        return AVERROR(ENOMEM);
    stream->avg_frame_rate = e->encoder->framerate;
    stream->sample_aspect_ratio = e->encoder->sample_aspect_ratio;
    if ((ret = avcodec_parameters_from_context(stream->codecpar, e->encoder)) < 0 ||
        (ret = avio_open(&e->file->pb, e->path.text, AVIO_FLAG_WRITE)) < 0)
        return ret;
    return avformat_write_header(e->file, NULL);
}

/* A NULL frame flushes the encoder and finishes the file. */
static int encode(const Batch *b, const Encode *e, const AVFrame *frame)
{
    int ret = avcodec_send_frame(e->encoder, frame);

    while (ret >= 0 && (ret = avcodec_receive_packet(e->encoder, b->packet)) >= 0) {
        b->packet->duration = 1;
        av_packet_rescale_ts(b->packet, e->encoder->time_base, e->file->streams[0]->time_base);
        ret = av_interleaved_write_frame(e->file, b->packet);
    }
    if (ret == AVERROR_EOF)
        return av_write_trailer(e->file);
    return ret == AVERROR(EAGAIN) ? 0 : ret;
}

/*
 * Returns the time at which `frame` ends. A frame without a duration gets the mean of the earlier
 * ones.
 */
static double seconds_up_to(const Batch *b, const AVFrame *frame, AVRational time_base)
{
    const double start = (double)(frame->pts - b->first_pts);

    if (frame->duration > 0)
        return (start + (double)frame->duration) * av_q2d(time_base);
    if (start > 0)
        return (start + start / (double)(b->frames - 1)) * av_q2d(time_base);
    return (double)b->frames / av_q2d(frame_rate(b));
}

/*
 * As in ffmpeg, time stamps count frames. Trials are paired by frame number, so no frame is
 * dropped.
 */
static int on_frame(void *batch, int output, AVFrame *frame)
{
    Batch *b = batch;
    const AVFilterContext *sink = b->feed.sinks[output];
    int ret = 0;

    frame->pict_type = AV_PICTURE_TYPE_NONE;
    if (!b->frames++)
        b->first_pts = frame->pts;
    const int64_t due = av_rescale_q(frame->pts - b->first_pts, av_buffersink_get_time_base(sink),
                                     av_inv_q(frame_rate(b)));

    b->seconds = seconds_up_to(b, frame, av_buffersink_get_time_base(sink));
    frame->pts = MAX(due, b->next_tick);
    b->next_tick = frame->pts + 1;
    frame->duration = 1;
    for (int i = 0; i < b->count; i++) {
        Encode *e = &b->encodes[i];

        if (!e->encoder &&
            ((ret = open_encoder(b, e, frame, b->crfs[i])) < 0 || (ret = open_file(e)) < 0))
            return fail(b, ret);
        if ((ret = encode(b, e, frame)) < 0)
            return fail(b, ret);
    }
    return 0;
}

static int make_files(Batch *b, int count)
{
    const char *folder = getenv("TMPDIR") ? getenv("TMPDIR") : P_tmpdir;

    for (; b->count < count; b->count++) {
        Encode *e = &b->encodes[b->count];
        Path name = path_of(folder, "fovea-XXXXXX");

        if ((e->descriptor = mkstemp(name.text)) < 0)
            return cli_fail("cannot write trials in '%s': %s. Set TMPDIR", folder, strerror(errno));
        unlink(name.text);
        e->path = path_of("/proc/self/fd", "%d", e->descriptor);
    }
    return 0;
}

static int encode_samples(Batch *b, VideoDecoder *reader, Size size)
{
    const Ladder *l = b->ladder;

    if (decoder_open(reader) || decoder_choose_samples(reader, l->samples, l->sample_seconds))
        return EXIT_BAD_INPUT;
    runner_add_chain(
        &b->feed, reader,
        text_format("scale=%d:%d,format=%s,", size.width, size.height, l->pixel_format).text);
    if (runner_configure(&b->feed) || runner_run(&b->feed))
        return EXIT_BAD_INPUT;
    if (!b->frames && !reader->samples)
        return cli_fail("--source-filter leaves no frame of '%s'", l->source);
    if (!b->frames)
        return cli_fail("the samples of '%s' have no frames. Try --samples 0", l->source);
    for (int i = 0; i < b->count; i++) {
        const int ret = encode(b, &b->encodes[i], NULL);

        if (ret < 0)
            return fail(b, ret);
    }
    return 0;
}

static int add_trial(Ladder *l, const Batch *b, const EncodeResult *o, double crf)
{
    const FoveaQualityInfo *info = encode_info(o);
    const char *lead = info->series[info->lead_series], *text = NULL;
    Trial *t = &l->trials[l->count++];
    const json_t *warnings = o->notes[FOVEA_REPORT_WARNING];

    *t = (Trial){ { o->video.width, o->video.height },        crf,
                  8e-3 * (double)o->video.bytes / b->seconds, encode_pool(o, lead, FOVEA_POOL_MEAN),
                  encode_pool(o, lead, FOVEA_POOL_P1),        json_object() };
    for (int s = 0; s < info->series_count; s++)
        if (json_object_set_new(t->means, printable(info->series[s]).text,
                                json_real(encode_pool(o, info->series[s], FOVEA_POOL_MEAN))))
            return cli_fail("out of memory");
    for (size_t i = 0; (text = json_string_value(json_array_get(warnings, i))); i++)
        if (encode_note(&l->said, FOVEA_REPORT_WARNING, "%s", text))
            return EXIT_BAD_INPUT;
    l->frames = o->video.frames;
    return 0;
}

static int add_trials(Ladder *l, const Batch *b, const Comparison *c)
{
    if (!encode_info(c->encodes)->model_count)
        return cli_fail("a ladder is built on VMAF, so --metrics must include vmaf");
    if (c->source.errors &&
        encode_diagnose(&l->said,
                        FOVEA_DIAGNOSTIC(FOVEA_DIAGNOSTIC_LADDER_SOURCE_DAMAGED,
                                         FOVEA_ALL_RENDITIONS, FOVEA_WHOLE_VIDEO),
                        0))
        return EXIT_BAD_INPUT;
    for (int i = 0; i < b->count; i++)
        if (add_trial(l, b, &c->encodes[i], b->crfs[i]))
            return EXIT_BAD_INPUT;
    return 0;
}

static int score(Ladder *l, const Batch *b)
{
    Comparison c = { { [SETTING_METRICS] = l->metrics,
                       [SETTING_MODEL] = l->model,
                       [SETTING_SYNC] = "index",
                       [SETTING_ALIGN] = "0" },
                     .samples = l->samples,
                     .sample_seconds = l->sample_seconds,
                     .source = { l->source, .options = l->options },
                     .count = b->count,
                     .feed = { l->threads, .label = "Scoring" } };

    for (int i = 0; i < b->count; i++)
        c.encodes[i].video.path = b->encodes[i].path.text;
    int status = comparison_run(&c);

    if (!status)
        status = add_trials(l, b, &c);
    comparison_free(&c);
    return status;
}

int ladder_try(Ladder *l, Size size, const double *crfs, int count)
{
    char label[64];
    Batch b = { l, crfs, .feed = { l->threads, label, on_frame, .opaque = &b },
                .packet = av_packet_alloc() };
    VideoDecoder reader = { l->source, "source", l->options, .threads = l->threads };

    if (!b.packet)
        return cli_fail("out of memory");
    int status = make_files(&b, count);

    snprintf(label, sizeof(label), "Encoding %dx%d", size.width, size.height);
    if (!status)
        status = encode_samples(&b, &reader, size);
    runner_free(&b.feed);
    decoder_close(&reader);
    for (Encode *e = b.encodes; e < b.encodes + b.count; e++) {
        if (e->file)
            avio_closep(&e->file->pb);
        avformat_free_context(e->file);
        avcodec_free_context(&e->encoder);
    }
    if (!status)
        status = score(l, &b);
    for (int i = 0; i < b.count; i++)
        close(b.encodes[i].descriptor);
    av_packet_free(&b.packet);
    return status;
}
