/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cli/package/audio.h"

#include <errno.h>
#include <math.h>
#include <string.h>

#include <libavutil/opt.h>

#include "base/util.h"
#include "cli/common/errors.h"
#include "cli/media/ffmpeg_log.h"

#define MAX_DRIFT 0.02 /* seconds; beyond it, silence is added or sound is dropped */
#define MAX_GAP   10   /* in a transport stream, a longer gap can be a jump, as for the video */

enum {
    CHANNEL_BIT_RATE = 64000,
    AAC_FRAME_SIZE = 1024
};

static int fail(const AudioTrack *audio, int error)
{
    return cli_fail("cannot encode the audio of '%s': %s. --audio-stream none leaves it out",
                    audio->source->path, ffmpeg_error_text(error).text);
}

static int rank_of(const AVStream *stream)
{
    return (stream->disposition & AV_DISPOSITION_DEFAULT ? 1000 : 1) +
           stream->codecpar->ch_layout.nb_channels;
}

int audio_choose(AudioTrack *audio, const VideoDecoder *source, const char *specifier)
{
    AVFormatContext *file = source->file;

    *audio = (AudioTrack){ .source = source };
    if (specifier && !strcmp(specifier, "none"))
        return 0;
    for (unsigned i = 0; i < file->nb_streams; i++) {
        AVStream *stream = file->streams[i];
        const int matches =
            specifier ? avformat_match_stream_specifier(file, stream, specifier) : 1;

        if (matches < 0)
            return cli_fail(
                "--audio-stream takes a stream specifier such as a:1, or none, not '%s'",
                specifier);
        if (!matches || stream->codecpar->codec_type != AVMEDIA_TYPE_AUDIO)
            continue;
        audio->others += audio->stream != NULL;
        if (!audio->stream || rank_of(stream) > rank_of(audio->stream))
            audio->stream = stream;
    }
    if (specifier && !audio->stream)
        return cli_fail("the source '%s' has no audio stream that matches '%s'", source->path,
                        specifier);
    return 0;
}

/* ---- Decoding ---- */

static int open_decoder(AudioTrack *audio)
{
    AVFormatContext *file = audio->input.file;
    const AVCodec *codec = avcodec_find_decoder(audio->stream->codecpar->codec_id);
    int ret = avformat_find_stream_info(file, NULL);

    ffmpeg_log_clear();
    if (ret < 0 || !codec)
        return ret < 0 ? ret : AVERROR_DECODER_NOT_FOUND;
    for (unsigned i = 0; i < file->nb_streams; i++)
        file->streams[i]->discard =
            (int)i == audio->stream->index ? AVDISCARD_DEFAULT : AVDISCARD_ALL;
    if (!(audio->decoder = avcodec_alloc_context3(codec)))
        return AVERROR(ENOMEM);
    if ((ret = avcodec_parameters_to_context(audio->decoder, audio->stream->codecpar)) < 0)
        return ret;
    audio->decoder->pkt_timebase = audio->stream->time_base;
    return avcodec_open2(audio->decoder, NULL, NULL);
}

/* A damaged packet is counted and skipped. Returns AVERROR_EOF at the end. */
static int decode(AudioTrack *audio)
{
    AVFormatContext *file = audio->input.file;

    for (int ret; (ret = avcodec_receive_frame(audio->decoder, audio->decoded)) != 0;) {
        if (ret == AVERROR(EAGAIN)) {
            const int has_packet = av_read_frame(file, audio->packet) >= 0;

            if (!has_packet && file->pb && file->pb->error)
                return file->pb->error;
            ret = has_packet && audio->packet->stream_index != audio->stream->index
                      ? 0
                      : avcodec_send_packet(audio->decoder, has_packet ? audio->packet : NULL);
            av_packet_unref(audio->packet);
        }
        if (ret == AVERROR_EOF || ret == AVERROR(ENOMEM))
            return ret;
        audio->errors += ret < 0;
    }
    return 0;
}

/* ---- Converting ---- */

static int set_format(AVFrame *frame, const AVFrame *like)
{
    av_frame_unref(frame);
    frame->format = like->format;
    frame->sample_rate = like->sample_rate;
    return av_channel_layout_copy(&frame->ch_layout, &like->ch_layout);
}

/* Six unnamed channels are taken as 5.1. Others are usually pairs, of which the first is the mix.
 */
static int name_channels(AudioTrack *audio)
{
    AVFrame *frame = audio->decoded;
    const int count = frame->ch_layout.nb_channels, kept = count == 6 ? 6 : MIN(count, 2);
    const size_t size = av_get_bytes_per_sample(frame->format);

    if (frame->ch_layout.order != AV_CHANNEL_ORDER_UNSPEC)
        return 0;
    const int ret = av_frame_make_writable(frame);

    for (int i = 0; i < frame->nb_samples && ret >= 0 && !av_sample_fmt_is_planar(frame->format);
         i++)
        memmove(frame->data[0] + size * kept * i, frame->data[0] + size * count * i, size * kept);
    av_channel_layout_default(&frame->ch_layout, kept);
    audio->drops_channels |= kept < count;
    return ret;
}

/*
 * Returns how long after the queued sound the decoded frame is due. Where its time stamp has
 * jumped, it gets the shift that the video got there, so that they stay in step.
 */
static double find_gap(AudioTrack *audio)
{
    const int64_t pts = audio->decoded->best_effort_timestamp;

    if (pts == AV_NOPTS_VALUE)
        return 0;
    const double unshifted = (double)pts * av_q2d(audio->stream->time_base) - audio->origin -
                             (double)audio->queued / audio->output->sample_rate;
    const double gap = unshifted + audio->shift;

    if (!(audio->input.file->iformat->flags & AVFMT_TS_DISCONT) || !audio->queued ||
        (gap <= MAX_GAP && gap >= -0.5))
        return gap;
    for (int i = 0; i < audio->shift_count; i++)
        if (fabs(unshifted + audio->shifts[i]) < fabs(unshifted + audio->shift))
            audio->shift = audio->shifts[i];
    return unshifted + audio->shift;
}

/* Places the decoded frame by its time stamp, and converts it. Its format may have changed. */
static int convert(AudioTrack *audio)
{
    const AVFrame *decoded = audio->decoded;
    const int rate = audio->output->sample_rate;
    const double gap = find_gap(audio);
    int ret = set_format(audio->converted, audio->output);

    if (!audio->queued || fabs(gap) > MAX_DRIFT) {
        audio->silence = llround(CLAMP(gap, 0, 1e9) * rate);
        audio->surplus = llround(CLAMP(-gap, 0, 1e9) * rate);
    }
    if (ret < 0)
        return ret;
    ret = swr_convert_frame(audio->resampler, audio->converted, decoded);
    if (ret != AVERROR_INPUT_CHANGED)
        return ret;
    swr_close(audio->resampler);
    return swr_convert_frame(audio->resampler, audio->converted, decoded);
}

static int next_frame(AudioTrack *audio)
{
    const int ret = decode(audio);

    return ret < 0 ? ret : name_channels(audio);
}

/* Uses the output frame as scratch space. */
static int queue_silence(AudioTrack *audio, int count)
{
    AVFrame *frame = audio->output;
    const int ret = av_frame_make_writable(frame);

    if (ret < 0)
        return ret;
    av_samples_set_silence(frame->extended_data, 0, count, frame->ch_layout.nb_channels,
                           frame->format);
    audio->silence -= count;
    audio->queued += count;
    return av_audio_fifo_write(audio->queue, (void **)frame->extended_data, count);
}

static int queue_converted(AudioTrack *audio)
{
    AVFrame *frame = audio->converted;
    const int skipped = (int)MIN(audio->surplus, frame->nb_samples),
              count = frame->nb_samples - skipped;
    void *planes[AV_NUM_DATA_POINTERS] = { NULL };

    for (int i = 0; i < frame->ch_layout.nb_channels; i++)
        planes[i] = (float *)frame->data[i] + skipped;
    audio->queued += count;
    audio->surplus = frame->nb_samples = 0;
    return av_audio_fifo_write(audio->queue, planes, count);
}

/* Queues at least a frame of AAC. Silence follows the end. */
static int fill_queue(AudioTrack *audio)
{
    int ret = 0;

    while (ret >= 0 && av_audio_fifo_size(audio->queue) < AAC_FRAME_SIZE) {
        if (audio->silence > 0)
            ret = queue_silence(audio, (int)MIN(audio->silence, AAC_FRAME_SIZE));
        else if (audio->converted->nb_samples)
            ret = queue_converted(audio);
        else if ((ret = next_frame(audio)) >= 0)
            ret = convert(audio);
        if (ret == AVERROR_EOF) {
            audio->silence = INT64_MAX;
            ret = 0;
        }
    }
    return ret;
}

/* ---- Encoding ---- */

/* Players take mono, stereo and 5.1. */
static int open_encoder(AudioTrack *audio)
{
    const int channels = audio->decoded->ch_layout.nb_channels;
    AVFrame *frame = audio->output;

    frame->format = AV_SAMPLE_FMT_FLTP;
    frame->sample_rate = audio->decoded->sample_rate == 44100 ? 44100 : 48000;
    frame->nb_samples = AAC_FRAME_SIZE;
    frame->ch_layout = (AVChannelLayout)AV_CHANNEL_LAYOUT_5POINT1_BACK;
    if (channels <= 4)
        av_channel_layout_default(&frame->ch_layout, MIN(channels, 2));
    const int ret = av_frame_get_buffer(frame, 0);

    if (ret < 0 || !(audio->queue = av_audio_fifo_alloc(frame->format, frame->ch_layout.nb_channels,
                                                        AAC_FRAME_SIZE)))
        return AVERROR(ENOMEM);
    return encoder_open_audio(&audio->encoder, avcodec_find_encoder_by_name("aac"), frame,
                              (int64_t)CHANNEL_BIT_RATE * frame->ch_layout.nb_channels);
}

int audio_open(AudioTrack *audio, double seconds)
{
    const VideoDecoder *source = audio->source;
    int ret = 0;

    if (!(audio->packet = av_packet_alloc()) || !(audio->decoded = av_frame_alloc()) ||
        !(audio->converted = av_frame_alloc()) || !(audio->output = av_frame_alloc()) ||
        !(audio->resampler = swr_alloc()))
        return cli_fail("out of memory");
    if (input_open(&audio->input, source->path, source->role, &source->options))
        return EXIT_BAD_INPUT;
    audio->origin = (double)source->first->pts * av_q2d(source->stream->time_base);
    /* A downmix must not clip. */
    if ((ret = av_opt_set_double(audio->resampler, "rematrix_maxval", 1, 0)) < 0 ||
        (ret = open_decoder(audio)) < 0 || (ret = next_frame(audio)) < 0 ||
        (ret = open_encoder(audio)) < 0 || (ret = convert(audio)) < 0)
        return fail(audio, ret);
    audio->length = llround(seconds * audio->output->sample_rate);
    return 0;
}

static int encode_frame(AudioTrack *audio)
{
    AVFrame *frame = audio->output;
    int ret = fill_queue(audio);

    if (ret < 0 || (ret = av_frame_make_writable(frame)) < 0 ||
        (ret = av_audio_fifo_read(audio->queue, (void **)frame->extended_data, AAC_FRAME_SIZE)) < 0)
        return ret;
    frame->pts = audio->encoded;
    frame->nb_samples = (int)MIN(audio->length - audio->encoded, AAC_FRAME_SIZE);
    audio->encoded += frame->nb_samples;
    return encoder_write(&audio->encoder, frame);
}

int audio_encode(AudioTrack *audio, double time)
{
    int ret = 0;

    while (ret >= 0 &&
           (double)audio->encoded < MIN(time * audio->output->sample_rate, (double)audio->length))
        ret = encode_frame(audio);
    if (ret >= 0 && isinf(time))
        ret = encoder_write(&audio->encoder, NULL);
    return ret < 0 ? fail(audio, ret) : 0;
}

void audio_close(AudioTrack *audio)
{
    encoder_close(&audio->encoder);
    avcodec_free_context(&audio->decoder);
    input_close(&audio->input);
    av_packet_free(&audio->packet);
    av_frame_free(&audio->decoded);
    av_frame_free(&audio->converted);
    av_frame_free(&audio->output);
    swr_free(&audio->resampler);
    av_audio_fifo_free(audio->queue);
    audio->queue = NULL;
}
