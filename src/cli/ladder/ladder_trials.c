/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cli/ladder/ladder_trials.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <libavfilter/buffersink.h>

#include "base/util.h"
#include "cli/common/errors.h"
#include "cli/common/path.h"
#include "cli/common/size.h"
#include "cli/common/text.h"
#include "cli/compare/comparison.h"
#include "cli/compare/encode.h"
#include "cli/compare/scoring.h"
#include "cli/ladder/ladder.h"
#include "cli/ladder/ladder_command.h"
#include "cli/media/decoder.h"
#include "cli/media/decoder_range.h"
#include "cli/media/encoder.h"
#include "cli/media/ffmpeg_log.h"
#include "cli/media/graph_runner.h"

typedef struct Encode {
    int descriptor;
    Path path;
    VideoEncoder encoder;
} Encode;

typedef struct Batch {
    const Ladder *ladder;
    const double *crfs;
    Encode encodes[MAX_CRFS];
    int count;
    GraphRunner runner;
    int64_t frames, first_pts, next_tick;
    double seconds;
} Batch;

static int fail(const Batch *batch, int error)
{
    return cli_fail("a trial encode with %s failed: %s", batch->ladder->encoder->name,
                    ffmpeg_error_text(error).text);
}

/* A filter such as setpts leaves the rate unknown. */
static AVRational frame_rate(const Batch *batch)
{
    const AVRational rate = av_buffersink_get_frame_rate(batch->runner.sinks[0]);

    return rate.num > 0 && rate.den > 0 ? rate : batch->runner.decoders[0]->rate;
}

static int open_encoder(const Batch *batch, Encode *e, const AVFrame *frame, double crf)
{
    const int ret = encoder_alloc(&e->encoder, batch->ladder->encoder->name);
    AVCodecContext *c = e->encoder.codec;

    if (ret < 0)
        return ret;
    c->width = frame->width;
    c->height = frame->height;
    c->pix_fmt = frame->format;
    c->sample_aspect_ratio = frame->sample_aspect_ratio;
    c->colorspace = frame->colorspace;
    c->color_range = frame->color_range;
    c->color_trc = frame->color_trc;
    c->color_primaries = frame->color_primaries;
    c->framerate = frame_rate(batch);
    c->thread_count = batch->ladder->threads;
    return encoder_open(&e->encoder, e->path.text, batch->ladder->preset, crf);
}

/*
 * Returns the time at which `frame` ends. A frame without a duration gets the mean of the earlier
 * ones.
 */
static double seconds_up_to(const Batch *batch, const AVFrame *frame, AVRational time_base)
{
    const double start = (double)(frame->pts - batch->first_pts);

    if (frame->duration > 0)
        return (start + (double)frame->duration) * av_q2d(time_base);
    if (start > 0)
        return (start + start / (double)(batch->frames - 1)) * av_q2d(time_base);
    return (double)batch->frames / av_q2d(frame_rate(batch));
}

/*
 * As in ffmpeg, time stamps count frames. Trials are paired by frame number, so no frame is
 * dropped.
 */
static int on_frame(void *opaque, int output, AVFrame *frame)
{
    Batch *batch = opaque;
    const AVFilterContext *sink = batch->runner.sinks[output];
    int ret = 0;

    frame->pict_type = AV_PICTURE_TYPE_NONE;
    if (!batch->frames++)
        batch->first_pts = frame->pts;
    const int64_t due =
        av_rescale_q(frame->pts - batch->first_pts, av_buffersink_get_time_base(sink),
                     av_inv_q(frame_rate(batch)));

    batch->seconds = seconds_up_to(batch, frame, av_buffersink_get_time_base(sink));
    frame->pts = MAX(due, batch->next_tick);
    batch->next_tick = frame->pts + 1;
    frame->duration = 1;
    for (int i = 0; i < batch->count; i++) {
        Encode *e = &batch->encodes[i];

        if (!e->encoder.codec && (ret = open_encoder(batch, e, frame, batch->crfs[i])) < 0)
            return fail(batch, ret);
        if ((ret = encoder_write(&e->encoder, frame)) < 0)
            return fail(batch, ret);
    }
    return 0;
}

static int make_files(Batch *batch, int count)
{
    const char *folder = getenv("TMPDIR") ? getenv("TMPDIR") : P_tmpdir;

    for (; batch->count < count; batch->count++) {
        Encode *e = &batch->encodes[batch->count];
        Path name = path_of(folder, "fovea-XXXXXX");

        if ((e->descriptor = mkstemp(name.text)) < 0)
            return cli_fail("cannot write trials in '%s': %s. Set TMPDIR", folder, strerror(errno));
        unlink(name.text);
        e->path = path_of("/proc/self/fd", "%d", e->descriptor);
    }
    return 0;
}

static int encode_samples(Batch *batch, VideoDecoder *decoder, Size size)
{
    const Ladder *ladder = batch->ladder;

    if (decoder_open(decoder) ||
        decoder_choose_samples(decoder, ladder->samples, ladder->sample_seconds))
        return EXIT_BAD_INPUT;
    runner_add_chain(
        &batch->runner, decoder,
        text_format("%s,format=%s,", ladder_scale_filter(ladder, size).text, ladder->pixel_format)
            .text);
    if (runner_configure(&batch->runner) || runner_run(&batch->runner))
        return EXIT_BAD_INPUT;
    if (!batch->frames && !decoder->samples)
        return cli_fail("--source-filter leaves no frame of '%s'", ladder->source);
    if (!batch->frames)
        return cli_fail("the samples of '%s' have no frames. Try --samples 0", ladder->source);
    for (int i = 0; i < batch->count; i++) {
        const int ret = encoder_write(&batch->encodes[i].encoder, NULL);

        if (ret < 0)
            return fail(batch, ret);
    }
    return 0;
}

static int add_trial(Ladder *ladder, const Batch *batch, const EncodeResult *encode, double crf)
{
    const FoveaQualityInfo *info = encode_info(encode);
    const char *lead = info->series[info->lead_series], *text = NULL;
    Trial *trial = &ladder->trials[ladder->count++];
    const json_t *warnings = encode->notes[FOVEA_REPORT_WARNING];

    *trial = (Trial){ { encode->video.width, encode->video.height },
                      crf,
                      8e-3 * (double)encode->video.bytes / batch->seconds,
                      encode_pool(encode, lead, FOVEA_POOL_MEAN),
                      encode_pool(encode, lead, FOVEA_POOL_P1),
                      json_object() };
    for (int s = 0; s < info->series_count; s++)
        if (json_object_set_new(trial->means, printable(info->series[s]).text,
                                json_real(encode_pool(encode, info->series[s], FOVEA_POOL_MEAN))))
            return cli_fail("out of memory");
    for (size_t i = 0; (text = json_string_value(json_array_get(warnings, i))); i++)
        if (encode_note(&ladder->warnings, FOVEA_REPORT_WARNING, "%s", text))
            return EXIT_BAD_INPUT;
    ladder->frames = encode->video.frames;
    return 0;
}

static int add_trials(Ladder *ladder, const Batch *batch, const Comparison *c)
{
    if (!encode_info(c->encodes)->model_count)
        return cli_fail("a ladder is built on VMAF, so --metrics must include vmaf");
    ladder->scored_model = text_format("%s", encode_info(c->encodes)->models[0]);
    if (c->source.errors &&
        encode_diagnose(&ladder->warnings,
                        FOVEA_DIAGNOSTIC(FOVEA_DIAGNOSTIC_LADDER_SOURCE_DAMAGED,
                                         FOVEA_ALL_RENDITIONS, FOVEA_WHOLE_VIDEO),
                        0))
        return EXIT_BAD_INPUT;
    for (int i = 0; i < batch->count; i++)
        if (add_trial(ladder, batch, &c->encodes[i], batch->crfs[i]))
            return EXIT_BAD_INPUT;
    return 0;
}

static int score(Ladder *ladder, const Batch *batch)
{
    Comparison c = { { [SETTING_METRICS] = ladder->metrics,
                       [SETTING_MODEL] = ladder->model,
                       [SETTING_SYNC] = "index",
                       [SETTING_ALIGN] = "0" },
                     .samples = ladder->samples,
                     .sample_seconds = ladder->sample_seconds,
                     .source = { ladder->source, .options = ladder->options },
                     .count = batch->count,
                     .runner = { ladder->threads, .label = "Scoring" } };

    for (int i = 0; i < batch->count; i++)
        c.encodes[i].video.path = batch->encodes[i].path.text;
    int status = comparison_run(&c);

    if (!status)
        status = add_trials(ladder, batch, &c);
    comparison_free(&c);
    return status;
}

int ladder_try(Ladder *ladder, Size size, const double *crfs, int count)
{
    char label[64];
    Batch batch = { ladder, crfs,
                    .runner = { ladder->threads, label, on_frame, .opaque = &batch } };
    VideoDecoder decoder = { ladder->source, "source", ladder->options,
                             .threads = ladder->threads };
    int status = make_files(&batch, count);

    snprintf(label, sizeof(label), "Encoding %dx%d", size.width, size.height);
    if (!status)
        status = encode_samples(&batch, &decoder, size);
    runner_free(&batch.runner);
    decoder_close(&decoder);
    for (int i = 0; i < batch.count; i++)
        encoder_close(&batch.encodes[i].encoder);
    if (!status)
        status = score(ladder, &batch);
    for (int i = 0; i < batch.count; i++)
        close(batch.encodes[i].descriptor);
    return status;
}
