/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cli/media/decoder.h"

#include <math.h>

#include <libavfilter/fovea/api/programs.h>
#include <libavutil/cpu.h>

#include "base/util.h"
#include "cli/common/errors.h"
#include "cli/common/signals.h"
#include "cli/media/autorotate.h"
#include "cli/media/ffmpeg_log.h"
#include "cli/media/input.h"

#define MAX_GAP             10 /* seconds; a longer gap is a discontinuity, as in ffmpeg */
#define MAX_AUTO_THREADS    16 /* as in libavcodec */
#define MAX_INTRA_THREADS   64
#define ERROR_PARTIAL_FRAME FFERRTAG('P', 'A', 'R', 'T') /* of raw video from a pipe */

int decoder_fail(const VideoDecoder *decoder, const char *cause)
{
    return cli_fail("cannot read the %s '%s': %s", decoder->role, decoder->path, cause);
}

/* ---- Opening ---- */

/*
 * Each frame thread costs CPU time and frames of memory, so the encodes of a ladder share the
 * threads, by their sizes. With one thread, a decoder runs on the caller's.
 */
static int count_threads(const VideoDecoder *decoder)
{
    const AVCodecParameters *own = decoder->stream->codecpar;
    const AVCodecDescriptor *codec = avcodec_descriptor_get(own->codec_id);
    /* Frames that depend on no others, as in ProRes, can keep more threads busy. */
    const int limit = codec && codec->props & AV_CODEC_PROP_INTRA_ONLY && !decoder->is_picture
                          ? MAX_INTRA_THREADS
                          : MAX_AUTO_THREADS;
    const int cores = decoder->threads ? decoder->threads : MIN(av_cpu_count(), limit);

    if (decoder->encode_count < 2 || own->width <= 0)
        return cores > MAX_AUTO_THREADS ? cores : decoder->threads;
    const double size = MIN((double)own->width * own->height / decoder->source_pixels, 1);
    const int share = (int)ceil(2 * cores * size / (decoder->encode_count + 1));

    return MAX(share, size > 0.5 ? MIN(cores, 2) : 1);
}

static int open_codec(VideoDecoder *decoder, const AVCodec *codec)
{
    decoder->codec = avcodec_alloc_context3(codec);
    if (!decoder->codec)
        return AVERROR(ENOMEM);
    const int ret = avcodec_parameters_to_context(decoder->codec, decoder->stream->codecpar);

    if (ret < 0)
        return ret;
    decoder->codec->opaque = &decoder->logged_errors;
    decoder->codec->pkt_timebase = decoder->stream->time_base;
    decoder->codec->thread_count = count_threads(decoder);
    decoder->codec->err_recognition |= decoder->refuses_damage ? AV_EF_EXPLODE : 0;
    /* Without this, a left crop is rounded down to keep the rows aligned. */
    decoder->codec->flags |= decoder->is_picture ? 0 : AV_CODEC_FLAG_UNALIGNED;
    /* Frames on a device could not be rotated, cropped or filtered. */
    if (decoder->options.filter || autorotate_is_needed(decoder->stream, NULL))
        decoder->device = NULL;
    decoder->codec->hw_device_ctx = decoder->device ? av_buffer_ref(decoder->device) : NULL;
    return avcodec_open2(decoder->codec, codec, NULL);
}

static int is_tile(const AVFormatContext *file, const AVStream *stream)
{
    for (unsigned i = 0; i < file->nb_stream_groups; i++) {
        const AVStreamGroup *group = file->stream_groups[i];

        for (unsigned j = 0; j < group->nb_streams; j++)
            if (group->type == AV_STREAM_GROUP_PARAMS_TILE_GRID && group->streams[j] == stream)
                return 1;
    }
    return 0;
}

/* For a picture, the first stream wins unless it is cover art. */
static int64_t rank_of(const VideoDecoder *decoder, const AVStream *stream)
{
    const int64_t rank = avfilter_fovea_video_rank(stream);

    return decoder->is_picture ? MIN(rank, 2) : rank;
}

/* Selects the main video among the streams that match the specifier, and discards the others. */
static int choose_stream(VideoDecoder *decoder)
{
    const char *specifier = decoder->options.stream;
    int64_t best_rank = 0;

    decoder->stream = NULL;
    for (unsigned i = 0; i < decoder->file->nb_streams; i++) {
        AVStream *stream = decoder->file->streams[i];
        const int matches =
            specifier ? avformat_match_stream_specifier(decoder->file, stream, specifier) : 1;

        if (matches < 0)
            return cli_fail("--%s-stream takes a stream specifier such as v:1, not '%s'",
                            decoder->role, specifier);
        if (matches && rank_of(decoder, stream) > best_rank) {
            decoder->stream = stream;
            best_rank = rank_of(decoder, stream);
        }
        stream->discard = AVDISCARD_ALL;
    }
    if (!decoder->stream && specifier)
        return cli_fail("the %s '%s' has no video stream that matches '%s'", decoder->role,
                        decoder->path, specifier);
    if (!decoder->stream)
        return decoder_fail(decoder, "it has no picture");
    if (!decoder->is_picture && !specifier && is_tile(decoder->file, decoder->stream))
        return decoder_fail(decoder,
                            "it is a grid of tiles. Convert it to one picture with ffmpeg");
    decoder->stream->discard = AVDISCARD_DEFAULT;
    return 0;
}

int decoder_rewind(VideoDecoder *decoder)
{
    avcodec_free_context(&decoder->codec);
    input_close(&decoder->input);
    decoder->file = NULL;
    decoder->packets = decoder->shift = 0;
    decoder->next_pts = AV_NOPTS_VALUE;
    decoder->time = 0;
    if (input_open(&decoder->input, decoder->path, decoder->role,
                   decoder->is_picture ? NULL : &decoder->options))
        return EXIT_BAD_INPUT;
    decoder->file = decoder->input.file;
    decoder->file->opaque = &decoder->logged_errors;
    int ret = avformat_find_stream_info(decoder->file, NULL);

    ffmpeg_log_clear(); /* messages from probing do not explain a later failure */
    if (ret == AVERROR_INVALIDDATA || ret == AVERROR_EOF || ret == AVERROR(EINVAL))
        return decoder_fail(decoder, "it is damaged, or of a format that this build does not read");
    if (ret < 0)
        return decoder_fail(decoder, av_err2str(ret));
    if (choose_stream(decoder) || !decoder->stream)
        return EXIT_BAD_INPUT;
    decoder->rate = av_guess_frame_rate(decoder->file, decoder->stream, NULL);
    if (decoder->rate.num <= 0 || decoder->rate.den <= 0)
        decoder->rate = (AVRational){ 25, 1 };
    const AVCodec *codec = avcodec_find_decoder(decoder->stream->codecpar->codec_id);

    if (!codec)
        return cli_fail("cannot read the %s '%s': this build has no decoder for %s", decoder->role,
                        decoder->path, avcodec_get_name(decoder->stream->codecpar->codec_id));
    if ((ret = open_codec(decoder, codec)) < 0)
        return decoder_fail(decoder, av_err2str(ret));
    return 0;
}

int decoder_open(VideoDecoder *decoder)
{
    AVFrame *frame = av_frame_alloc();

    decoder->start = -INFINITY;
    decoder->end = INFINITY;
    decoder->packet = av_packet_alloc();
    decoder->ahead = av_fifo_alloc2(1, sizeof(AVFrame *), AV_FIFO_FLAG_AUTO_GROW);
    if (!frame || !decoder->packet || !decoder->ahead ||
        av_fifo_write(decoder->ahead, &frame, 1) < 0) {
        av_frame_free(&frame);
        return cli_fail("out of memory");
    }
    if (decoder_rewind(decoder) || decoder_decode(decoder, frame))
        return EXIT_BAD_INPUT;
    if (!frame->buf[0] && decoder->file->pb && !decoder->file->pb->seekable &&
        decoder->file->iformat == av_find_input_format("mp4"))
        return decoder_fail(decoder,
                            "an MP4 file that cannot seek must have its index at the start. "
                            "Write it with -movflags +faststart");
    if (!frame->buf[0])
        return decoder_fail(decoder, "no frame of it can be decoded");
    decoder->first = av_frame_clone(frame);
    return decoder->first ? 0 : cli_fail("out of memory");
}

int decoder_can_reopen(const VideoDecoder *decoder)
{
    if (!input_can_reopen(decoder->path))
        return 0;
    /* A live stream has neither a duration nor a length. */
    if (input_is_playlist(&decoder->input))
        return decoder->file->duration > 0;
    return decoder->input.kind != INPUT_URL || !decoder->file->pb ||
           avio_size(decoder->file->pb) > 0;
}

int decoder_need_reopen(const VideoDecoder *decoder, const char *user)
{
    if (decoder_can_reopen(decoder))
        return 0;
    return cli_fail("%s reads '%s' more than once, so it cannot be a pipe or a live stream", user,
                    decoder->path);
}

void decoder_close(VideoDecoder *decoder)
{
    for (AVFrame *frame; decoder->ahead && av_fifo_read(decoder->ahead, &frame, 1) >= 0;)
        av_frame_free(&frame);
    av_fifo_freep2(&decoder->ahead);
    av_frame_free(&decoder->first);
    av_packet_free(&decoder->packet);
    avcodec_free_context(&decoder->codec);
    autorotate_free(&decoder->autorotate);
    input_close(&decoder->input);
    decoder->file = NULL;
}

/* ---- Decoding ---- */

static void count_packet(VideoDecoder *decoder, const AVPacket *packet)
{
    const int has_pts =
        decoder->first && !decoder->lacks_timestamps && packet->pts != AV_NOPTS_VALUE;
    const double time = has_pts ? decoder_time(decoder, packet->pts)
                                : (double)decoder->packets / av_q2d(decoder->rate);

    decoder->packets++;
    /*
     * A splice in a transport stream also sets this flag. A real loss there shows up in the
     * decoder.
     */
    decoder->logged_errors +=
        packet->flags & AV_PKT_FLAG_CORRUPT && !(decoder->file->iformat->flags & AVFMT_TS_DISCONT);
    decoder->decoded.bytes +=
        decoder_covers(decoder, time) && !(packet->flags & AV_PKT_FLAG_DISCARD) ? packet->size : 0;
}

static void count_error(VideoDecoder *decoder)
{
    if (decoder_covers(decoder, decoder->time) && !decoder->decoded.errors++)
        decoder->decoded.error_time = decoder->time;
}

static int send_packet(VideoDecoder *decoder)
{
    int ret = av_read_frame(decoder->file, decoder->packet);

    if (ret < 0 && decoder->file->pb && decoder->file->pb->error)
        return AVERROR(EIO);
    if (ret < 0) {
        decoder->logged_errors += ret != AVERROR_EOF;
        return avcodec_send_packet(decoder->codec, NULL);
    }
    if (decoder->packet->stream_index == decoder->stream->index) {
        count_packet(decoder, decoder->packet);
        ret = decoder->packet->size < decoder->input.raw_frame_size
                  ? ERROR_PARTIAL_FRAME
                  : avcodec_send_packet(decoder->codec, decoder->packet);
    }
    av_packet_unref(decoder->packet);
    return ret;
}

static int set_timestamp(VideoDecoder *decoder, AVFrame *frame)
{
    const AVRational time_base = decoder->stream->time_base;
    const int64_t expected = decoder->next_pts;

    decoder->lacks_timestamps |= frame->best_effort_timestamp == AV_NOPTS_VALUE && !decoder->first;
    if (frame->best_effort_timestamp == AV_NOPTS_VALUE || decoder->lacks_timestamps)
        frame->pts = expected == AV_NOPTS_VALUE ? 0 : expected;
    else
        frame->pts = av_sat_add64(frame->best_effort_timestamp, decoder->shift);
    const double gap = ((double)frame->pts - (double)expected) * av_q2d(time_base);

    if (decoder->file->iformat->flags & AVFMT_TS_DISCONT && expected != AV_NOPTS_VALUE &&
        (gap > MAX_GAP || gap < -0.5)) {
        if (decoder->has_range)
            return decoder_fail(decoder, DECODER_JUMPS);
        decoder->shift += expected - frame->pts;
        frame->pts = expected;
    }
    if (frame->duration <= 0)
        frame->duration = av_rescale_q(1, av_inv_q(decoder->rate), time_base);
    frame->sample_aspect_ratio =
        av_guess_sample_aspect_ratio(decoder->file, decoder->stream, frame);
    decoder->next_pts = av_sat_add64(frame->pts, frame->duration);
    decoder->time = decoder->first ? decoder_time(decoder, frame->pts) : 0;
    if (frame->decode_error_flags || frame->flags & AV_FRAME_FLAG_CORRUPT)
        count_error(decoder);
    return 0;
}

static int rotate(VideoDecoder *decoder, AVFrame *frame)
{
    if (frame->hw_frames_ctx && autorotate_is_needed(decoder->stream, frame))
        return decoder_fail(decoder, "its frames must be rotated, so leave out --hwaccel");
    const int ret =
        autorotate_apply(&decoder->autorotate, decoder->stream, frame, decoder->threads);

    if (ret < 0)
        return cli_fail("cannot rotate or crop the %s '%s': %s", decoder->role, decoder->path,
                        ffmpeg_error_text(ret).text);
    return 0;
}

int decoder_decode(VideoDecoder *decoder, AVFrame *frame)
{
    for (int ret; (ret = avcodec_receive_frame(decoder->codec, frame)) != 0;) {
        if (ret == AVERROR(EAGAIN))
            ret = send_packet(decoder);
        if (cli_was_interrupted())
            return decoder_fail(decoder, "the run was interrupted");
        if (ret == AVERROR_EOF)
            return 0;
        if (ret == AVERROR(ENOMEM) || ret == AVERROR(EIO))
            return decoder_fail(decoder, av_err2str(ret));
        if (ret == ERROR_PARTIAL_FRAME)
            return decoder_fail(decoder, "it is not a whole number of frames. Check --size and "
                                         "--raw-pix-fmt");
        if (ret < 0 && decoder->refuses_damage)
            return decoder_fail(decoder, "it is cut off or damaged");
        if (ret < 0)
            count_error(decoder);
    }
    if (set_timestamp(decoder, frame))
        return EXIT_BAD_INPUT;
    return decoder->is_picture ? 0 : rotate(decoder, frame);
}
