/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cli/media/decoder.h"

#include <math.h>

#include <libavfilter/fovea/api/programs.h>

#include "base/util.h"
#include "cli/common/errors.h"
#include "cli/common/signals.h"
#include "cli/media/autorotate.h"
#include "cli/media/ffmpeg_log.h"
#include "cli/media/input.h"

#define MAX_GAP             10 /* seconds; a longer gap is a discontinuity, as in ffmpeg */
#define ERROR_PARTIAL_FRAME FFERRTAG('P', 'A', 'R', 'T') /* of raw video from a pipe */

int decoder_fail(const VideoDecoder *r, const char *cause)
{
    return cli_fail("cannot read the %s '%s': %s", r->role, r->path, cause);
}

/* ---- Opening ---- */

static int open_codec(VideoDecoder *r, const AVCodec *codec)
{
    r->decoder = avcodec_alloc_context3(codec);
    if (!r->decoder)
        return AVERROR(ENOMEM);
    const int ret = avcodec_parameters_to_context(r->decoder, r->stream->codecpar);

    if (ret < 0)
        return ret;
    r->decoder->opaque = &r->logged_errors;
    r->decoder->pkt_timebase = r->stream->time_base;
    r->decoder->thread_count = r->threads;
    r->decoder->err_recognition |= r->refuses_damage ? AV_EF_EXPLODE : 0;
    /* Without this, a left crop is rounded down to keep the rows aligned. */
    r->decoder->flags |= r->is_picture ? 0 : AV_CODEC_FLAG_UNALIGNED;
    /* Frames on a device could not be rotated, cropped or filtered. */
    if (r->options.filter || autorotate_is_needed(r->stream, NULL))
        r->device = NULL;
    r->decoder->hw_device_ctx = r->device ? av_buffer_ref(r->device) : NULL;
    return avcodec_open2(r->decoder, codec, NULL);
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
static int64_t rank_of(const VideoDecoder *r, const AVStream *stream)
{
    const int64_t rank = avfilter_fovea_video_rank(stream);

    return r->is_picture ? MIN(rank, 2) : rank;
}

/* Selects the main video among the streams that match the specifier, and discards the others. */
static int choose_stream(VideoDecoder *r)
{
    const char *specifier = r->options.stream;
    int64_t best_rank = 0;

    r->stream = NULL;
    for (unsigned i = 0; i < r->file->nb_streams; i++) {
        AVStream *stream = r->file->streams[i];
        const int matches =
            specifier ? avformat_match_stream_specifier(r->file, stream, specifier) : 1;

        if (matches < 0)
            return cli_fail("--%s-stream takes a stream specifier such as v:1, not '%s'", r->role,
                            specifier);
        if (matches && rank_of(r, stream) > best_rank) {
            r->stream = stream;
            best_rank = rank_of(r, stream);
        }
        stream->discard = AVDISCARD_ALL;
    }
    if (!r->stream && specifier)
        return cli_fail("the %s '%s' has no video stream that matches '%s'", r->role, r->path,
                        specifier);
    if (!r->stream)
        return decoder_fail(r, "it has no picture");
    if (!r->is_picture && !specifier && is_tile(r->file, r->stream))
        return decoder_fail(r, "it is a grid of tiles. Convert it to one picture with ffmpeg");
    r->stream->discard = AVDISCARD_DEFAULT;
    return 0;
}

int decoder_rewind(VideoDecoder *r)
{
    avcodec_free_context(&r->decoder);
    input_close(&r->input);
    r->file = NULL;
    r->packets = r->shift = 0;
    r->next_pts = AV_NOPTS_VALUE;
    r->time = 0;
    if (input_open(&r->input, r->path, r->role, r->is_picture ? NULL : &r->options))
        return EXIT_BAD_INPUT;
    r->file = r->input.file;
    r->file->opaque = &r->logged_errors;
    int ret = avformat_find_stream_info(r->file, NULL);

    ffmpeg_log_clear(); /* messages from probing do not explain a later failure */
    if (ret == AVERROR_INVALIDDATA || ret == AVERROR_EOF || ret == AVERROR(EINVAL))
        return decoder_fail(r, "it is damaged, or of a format that this build does not read");
    if (ret < 0)
        return decoder_fail(r, av_err2str(ret));
    if (choose_stream(r))
        return EXIT_BAD_INPUT;
    r->rate = av_guess_frame_rate(r->file, r->stream, NULL);
    if (r->rate.num <= 0 || r->rate.den <= 0)
        r->rate = (AVRational){ 25, 1 };
    const AVCodec *codec = avcodec_find_decoder(r->stream->codecpar->codec_id);

    if (!codec)
        return cli_fail("cannot read the %s '%s': this build has no decoder for %s", r->role,
                        r->path, avcodec_get_name(r->stream->codecpar->codec_id));
    if ((ret = open_codec(r, codec)) < 0)
        return decoder_fail(r, av_err2str(ret));
    return 0;
}

int decoder_open(VideoDecoder *r)
{
    AVFrame *frame = av_frame_alloc();

    r->start = -INFINITY;
    r->end = INFINITY;
    r->packet = av_packet_alloc();
    r->ahead = av_fifo_alloc2(1, sizeof(AVFrame *), AV_FIFO_FLAG_AUTO_GROW);
    if (!frame || !r->packet || !r->ahead || av_fifo_write(r->ahead, &frame, 1) < 0) {
        av_frame_free(&frame);
        return cli_fail("out of memory");
    }
    if (decoder_rewind(r) || decoder_decode(r, frame))
        return EXIT_BAD_INPUT;
    if (!frame->buf[0] && r->file->pb && !r->file->pb->seekable &&
        r->file->iformat == av_find_input_format("mp4"))
        return decoder_fail(r, "an MP4 file that cannot seek must have its index at the start. "
                               "Write it with -movflags +faststart");
    if (!frame->buf[0])
        return decoder_fail(r, "no frame of it can be decoded");
    r->first = av_frame_clone(frame);
    return r->first ? 0 : cli_fail("out of memory");
}

int decoder_can_reopen(const VideoDecoder *r)
{
    if (!input_can_reopen(r->path))
        return 0;
    /* A live stream has neither a duration nor a length. */
    if (input_is_playlist(&r->input))
        return r->file->duration > 0;
    return r->input.kind != INPUT_URL || !r->file->pb || avio_size(r->file->pb) > 0;
}

int decoder_need_reopen(const VideoDecoder *r, const char *user)
{
    if (decoder_can_reopen(r))
        return 0;
    return cli_fail("%s reads '%s' more than once, so it cannot be a pipe or a live stream", user,
                    r->path);
}

void decoder_close(VideoDecoder *r)
{
    for (AVFrame *frame; r->ahead && av_fifo_read(r->ahead, &frame, 1) >= 0;)
        av_frame_free(&frame);
    av_fifo_freep2(&r->ahead);
    av_frame_free(&r->first);
    av_packet_free(&r->packet);
    avcodec_free_context(&r->decoder);
    autorotate_free(&r->autorotate);
    input_close(&r->input);
    r->file = NULL;
}

/* ---- Decoding ---- */

static void count_packet(VideoDecoder *r, const AVPacket *packet)
{
    const int has_pts = r->first && !r->lacks_timestamps && packet->pts != AV_NOPTS_VALUE;
    const double time =
        has_pts ? decoder_time(r, packet->pts) : (double)r->packets / av_q2d(r->rate);

    r->packets++;
    /*
     * A splice in a transport stream also sets this flag. A real loss there shows up in the
     * decoder.
     */
    r->logged_errors +=
        packet->flags & AV_PKT_FLAG_CORRUPT && !(r->file->iformat->flags & AVFMT_TS_DISCONT);
    r->decoded.bytes +=
        decoder_covers(r, time) && !(packet->flags & AV_PKT_FLAG_DISCARD) ? packet->size : 0;
}

static void count_error(VideoDecoder *r)
{
    if (decoder_covers(r, r->time) && !r->decoded.errors++)
        r->decoded.error_time = r->time;
}

static int send_packet(VideoDecoder *r)
{
    int ret = av_read_frame(r->file, r->packet);

    if (ret < 0 && r->file->pb && r->file->pb->error)
        return AVERROR(EIO);
    if (ret < 0) {
        r->logged_errors += ret != AVERROR_EOF;
        return avcodec_send_packet(r->decoder, NULL);
    }
    if (r->packet->stream_index == r->stream->index) {
        count_packet(r, r->packet);
        ret = r->packet->size < r->input.raw_frame_size
                  ? ERROR_PARTIAL_FRAME
                  : avcodec_send_packet(r->decoder, r->packet);
    }
    av_packet_unref(r->packet);
    return ret;
}

static int set_timestamp(VideoDecoder *r, AVFrame *frame)
{
    const AVRational time_base = r->stream->time_base;
    const int64_t expected = r->next_pts;

    r->lacks_timestamps |= frame->best_effort_timestamp == AV_NOPTS_VALUE && !r->first;
    if (frame->best_effort_timestamp == AV_NOPTS_VALUE || r->lacks_timestamps)
        frame->pts = expected == AV_NOPTS_VALUE ? 0 : expected;
    else
        frame->pts = av_sat_add64(frame->best_effort_timestamp, r->shift);
    const double gap = ((double)frame->pts - (double)expected) * av_q2d(time_base);

    if (r->file->iformat->flags & AVFMT_TS_DISCONT && expected != AV_NOPTS_VALUE &&
        (gap > MAX_GAP || gap < -0.5)) {
        if (r->has_range)
            return decoder_fail(r, DECODER_JUMPS);
        r->shift += expected - frame->pts;
        frame->pts = expected;
    }
    if (frame->duration <= 0)
        frame->duration = av_rescale_q(1, av_inv_q(r->rate), time_base);
    frame->sample_aspect_ratio = av_guess_sample_aspect_ratio(r->file, r->stream, frame);
    r->next_pts = av_sat_add64(frame->pts, frame->duration);
    r->time = r->first ? decoder_time(r, frame->pts) : 0;
    if (frame->decode_error_flags || frame->flags & AV_FRAME_FLAG_CORRUPT)
        count_error(r);
    return 0;
}

static int rotate(VideoDecoder *r, AVFrame *frame)
{
    if (frame->hw_frames_ctx && autorotate_is_needed(r->stream, frame))
        return decoder_fail(r, "its frames must be rotated, so leave out --hwaccel");
    const int ret = autorotate_apply(&r->autorotate, r->stream, frame, r->threads);

    if (ret < 0)
        return cli_fail("cannot rotate or crop the %s '%s': %s", r->role, r->path,
                        ffmpeg_error_text(ret).text);
    return 0;
}

int decoder_decode(VideoDecoder *r, AVFrame *frame)
{
    for (int ret; (ret = avcodec_receive_frame(r->decoder, frame)) != 0;) {
        if (ret == AVERROR(EAGAIN))
            ret = send_packet(r);
        if (cli_was_interrupted())
            return decoder_fail(r, "the run was interrupted");
        if (ret == AVERROR_EOF)
            return 0;
        if (ret == AVERROR(ENOMEM) || ret == AVERROR(EIO))
            return decoder_fail(r, av_err2str(ret));
        if (ret == ERROR_PARTIAL_FRAME)
            return decoder_fail(r, "it is not a whole number of frames. Check --size and "
                                   "--raw-pix-fmt");
        if (ret < 0 && r->refuses_damage)
            return decoder_fail(r, "it is cut off or damaged");
        if (ret < 0)
            count_error(r);
    }
    if (set_timestamp(r, frame))
        return EXIT_BAD_INPUT;
    return r->is_picture ? 0 : rotate(r, frame);
}
