/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cli/ladder/trial_encoder.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/util.h"
#include "cli/common/errors.h"
#include "cli/media/ffmpeg_log.h"
#include "cli/media/muxer.h"

static int fail(const TrialEncoder *e, int error)
{
    return e->status ? e->status
                     : cli_fail("an encode with %s at %dx%d failed: %s", e->settings->profile.name,
                                e->encoding->size.width, e->encoding->size.height,
                                ffmpeg_error_text(error).text);
}

static int refuse(TrialEncoder *e, const char *cause)
{
    e->status = cli_fail("the encoder %s %s", e->settings->profile.name, cause);
    return AVERROR_EXTERNAL;
}

/* FFmpeg cannot hand over x264's deeper frames, and libaom's are not those that are displayed. */
int trial_encoder_reconstructs(const EncoderSettings *settings)
{
    return !strcmp(settings->codec->name, "libx264") && !strcmp(settings->pixel_format, "yuv420p");
}

/* ---- Pictures ---- */

static int show(TrialEncoder *e, AVFrame *picture)
{
    if (e->shown++ == e->sent)
        return refuse(e, "gives more frames than it was given");
    picture->color_range = e->input->color_range;
    picture->colorspace = e->input->colorspace;
    picture->color_primaries = e->input->color_primaries;
    picture->color_trc = e->input->color_trc;
    picture->chroma_location = e->input->chroma_location;
    picture->sample_aspect_ratio = e->input->sample_aspect_ratio;
    e->status = e->on_picture(e->opaque, picture);
    return e->status ? AVERROR_EXTERNAL : 0;
}

static int take_reconstruction(TrialEncoder *e, int number)
{
    AVFrame **slot = &e->waiting[number % PACKAGE_MAX_DELAY];

    if (*slot)
        return refuse(e, "reorders too many frames");
    if (!(*slot = av_frame_alloc()))
        return AVERROR(ENOMEM);
    int ret = avcodec_receive_frame(e->encoder.codec, *slot);

    while (ret >= 0 && *(slot = &e->waiting[e->shown % PACKAGE_MAX_DELAY])) {
        ret = show(e, *slot);
        av_frame_free(slot);
    }
    return ret;
}

/* A NULL packet flushes the decoder. */
static int decode(TrialEncoder *e, const AVPacket *packet)
{
    AVFrame *picture = av_frame_alloc();
    int ret = picture ? avcodec_send_packet(e->decoder, packet) : AVERROR(ENOMEM);

    while (ret >= 0 && (ret = avcodec_receive_frame(e->decoder, picture)) >= 0)
        ret = show(e, picture);
    av_frame_free(&picture);
    return ret == AVERROR(EAGAIN) || ret == AVERROR_EOF ? 0 : ret;
}

/* ---- Packets ---- */

static int by_tick(const void *first, const void *second)
{
    const int64_t *a = first, *b = second;

    return (*a > *b) - (*a < *b);
}

/* x264 starts with 700 bytes of SEI that list its settings, which every shot would repeat. */
static void drop_version_sei(AVPacket *packet)
{
    const uint8_t *sei = memmem(packet->data, MIN(packet->size, 6), "\0\0\1\6\5", 5);
    const uint8_t *next =
        sei ? memmem(sei + 5, packet->data + packet->size - (sei + 5), "\0\0\1", 3) : NULL;

    if (!next)
        return;
    packet->size -= (int)(next - packet->data);
    packet->data += next - packet->data;
}

static int on_packet(void *opaque, AVPacket *packet)
{
    TrialEncoder *e = opaque;
    const Timeline *timeline = e->timeline;
    const int64_t *tick = bsearch(&packet->pts, timeline->ticks, e->sent, sizeof(*tick), by_tick);

    if (!tick || e->packets == e->sent)
        return refuse(e, "does not give one packet for each frame");
    const int number = (int)(tick - timeline->ticks);

    if (e->settings->gop && timeline->is_key[number] &&
        (!(packet->flags & AV_PKT_FLAG_KEY) || number != e->packets))
        return refuse(e, "does not close its GOPs where --gop says");
    if (e->packets == e->first && e->settings->is_per_shot &&
        !strcmp(e->settings->codec->name, "libx264"))
        drop_version_sei(packet);
    e->bytes[number] = packet->size;
    e->delay = MAX(e->delay, e->packets - number);
    if (e->delay > PACKAGE_MAX_DELAY)
        return refuse(e, "reorders too many frames");
    const int ret = e->decoder ? decode(e, packet) : take_reconstruction(e, number);

    /* Without other key frames, all rungs are cut into the same segments. */
    packet->flags = timeline->is_key[number] ? AV_PKT_FLAG_KEY : 0;
    packet->pts = number + PACKAGE_MAX_DELAY;
    packet->dts = e->packets++;
    packet->duration = 1;
    return ret < 0 || !e->file ? ret : muxer_write(e->file, packet, e->encoder.codec->time_base);
}

/* ---- Opening and closing ---- */

static double crf_at(const TrialEncoder *e, int number)
{
    return e->encoding->shot_crfs ? e->encoding->shot_crfs[e->timeline->shots[number]]
                                  : e->encoding->crf;
}

static int open_encoder(TrialEncoder *e, const AVFrame *frame, AVRational rate, double crf)
{
    const EncoderSettings *settings = e->settings;
    AVDictionary *options = NULL;
    int status = encoder_options(&options, settings, crf, e->encoding->max_rate), ret = 0;

    if (status || (status = encoder_add_run_options(&options, settings, e->threads)))
        goto end;
    e->encoder = (Encoder){ on_packet, e, NULL, NULL };
    ffmpeg_log_clear();
    if ((trial_encoder_reconstructs(settings) &&
         (ret = av_dict_set(&options, "flags", "+recon_frame", AV_DICT_APPEND)) < 0) ||
        (ret = encoder_open_video(&e->encoder, settings->codec, frame, rate, &options)) < 0 ||
        (settings->extra && ffmpeg_log_has_error()))
        status = fail(e, ret);
    else if (av_dict_count(options))
        status = cli_fail("the encoder %s has no option '%s'", settings->profile.name,
                          av_dict_iterate(options, NULL)->key);
end:
    av_dict_free(&options);
    return status;
}

static int drop_packet(void *opaque, AVPacket *packet)
{
    (void)opaque;
    (void)packet;
    return 0;
}

/* SVT-AV1 must be flushed before it is closed, and cannot be flushed without a frame. */
int trial_encoder_test(const EncoderSettings *settings, const AVFrame *frame, AVRational rate)
{
    TrialEncoder e = { settings, &(Encoding){ .size = { frame->width, frame->height } },
                       .threads = 1 };
    int status = open_encoder(&e, frame, rate, settings->profile.crf.first), ret = 0;

    e.encoder.on_packet = drop_packet;
    if (!status && ((ret = encoder_write(&e.encoder, frame)) < 0 ||
                    (ret = encoder_write(&e.encoder, NULL)) < 0))
        status = fail(&e, ret);
    trial_encoder_close(&e);
    ffmpeg_log_clear();
    return status;
}

static int open_decoder(TrialEncoder *e)
{
    const AVCodec *codec = avcodec_find_decoder(e->encoder.codec->codec_id);
    AVCodecParameters *parameters = avcodec_parameters_alloc();
    int ret = codec ? AVERROR(ENOMEM) : AVERROR_DECODER_NOT_FOUND;

    if (codec && parameters && (e->decoder = avcodec_alloc_context3(codec)) &&
        (ret = avcodec_parameters_from_context(parameters, e->encoder.codec)) >= 0 &&
        (ret = avcodec_parameters_to_context(e->decoder, parameters)) >= 0) {
        e->decoder->thread_count = e->threads ? MIN(e->threads, 4) : 4;
        ret = avcodec_open2(e->decoder, NULL, NULL);
    }
    avcodec_parameters_free(&parameters);
    return ret;
}

/* Only the first shot's parameter sets reach the file. */
static int check_headers(TrialEncoder *e)
{
    const AVCodecContext *c = e->encoder.codec;
    const size_t size = c->extradata_size;

    if (!size)
        return 0;
    if (e->headers)
        return e->headers->size == size && !memcmp(e->headers->data, c->extradata, size)
                   ? 0
                   : refuse(e, "changes its headers with the CRF, so its shots cannot be joined");
    if (!(e->headers = av_buffer_alloc(size)))
        return AVERROR(ENOMEM);
    memcpy(e->headers->data, c->extradata, size);
    return 0;
}

static int start(TrialEncoder *e)
{
    int ret = 0;

    e->first = e->sent;
    if (open_encoder(e, e->input, e->timeline->rate, crf_at(e, e->sent)) || !e->encoder.codec)
        return EXIT_BAD_INPUT;
    if ((ret = check_headers(e)) < 0 ||
        (!trial_encoder_reconstructs(e->settings) && (ret = open_decoder(e)) < 0))
        return fail(e, ret);
    if (e->path && !e->file &&
        (ret = muxer_open(&e->file, e->path, "mp4", "use_editlist=0", e->encoder.codec)) < 0)
        return cli_fail("cannot write '%s': %s", e->path, ffmpeg_error_text(ret).text);
    return 0;
}

static int flush(TrialEncoder *e)
{
    int ret = encoder_write(&e->encoder, NULL);

    if (ret >= 0 && e->decoder)
        ret = decode(e, NULL);
    if (ret >= 0 && (e->shown != e->sent || e->packets != e->sent))
        ret = refuse(e, "does not give one packet for each frame");
    encoder_close(&e->encoder);
    avcodec_free_context(&e->decoder);
    return ret < 0 ? fail(e, ret) : 0;
}

/* An encoder that takes no forced key frames starts with one. */
static int needs_restart(const TrialEncoder *e)
{
    const EncoderSettings *s = e->settings;
    const Timeline *timeline = e->timeline;

    if (s->is_per_shot && timeline->shots[e->sent] != timeline->shots[e->sent - 1])
        return 1;
    return timeline->is_key[e->sent] && s->gop && !s->profile.takes_forced_key_frames &&
           e->sent - e->last_key != s->gop;
}

int trial_encoder_write(TrialEncoder *e, const AVFrame *frame)
{
    const int is_key = e->timeline->is_key[e->sent];

    av_frame_free(&e->input);
    if (!(e->input = av_frame_clone(frame)))
        return cli_fail("out of memory");
    if ((e->sent && needs_restart(e) && flush(e)) || (!e->encoder.codec && start(e)))
        return EXIT_BAD_INPUT;
    e->input->pts = e->timeline->ticks[e->sent];
    e->input->duration = 1;
    e->input->quality = e->encoder.codec->flags & AV_CODEC_FLAG_QSCALE
                            ? (int)lround(FF_QP2LAMBDA * crf_at(e, e->sent))
                            : 0;
    e->input->pict_type = is_key && e->settings->profile.takes_forced_key_frames
                              ? AV_PICTURE_TYPE_I
                              : AV_PICTURE_TYPE_NONE;
    e->input->flags &= ~AV_FRAME_FLAG_KEY;
    e->last_key = is_key ? e->sent : e->last_key;
    e->sent++;
    const int ret = encoder_write(&e->encoder, e->input);

    return ret < 0 ? fail(e, ret) : 0;
}

int trial_encoder_finish(TrialEncoder *e)
{
    if (flush(e))
        return EXIT_BAD_INPUT;
    const int ret = e->file ? muxer_finish(e->file) : 0;

    return ret < 0 ? cli_fail("cannot write '%s': %s", e->path, av_err2str(ret)) : 0;
}

void trial_encoder_close(TrialEncoder *e)
{
    encoder_close(&e->encoder);
    avcodec_free_context(&e->decoder);
    muxer_close(&e->file);
    av_frame_free(&e->input);
    av_buffer_unref(&e->headers);
    for (int i = 0; i < COUNT_OF(e->waiting); i++)
        av_frame_free(&e->waiting[i]);
}
