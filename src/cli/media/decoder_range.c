/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cli/media/decoder_range.h"

#include <math.h>

#include <libavutil/adler32.h>
#include <libavutil/hwcontext.h>
#include <libavutil/imgutils.h>
#include <libavutil/parseutils.h>

#include "base/util.h"
#include "cli/common/errors.h"
#include "cli/media/decoder.h"
#include "cli/media/input.h"

/*
 * Extra frames on each side of a range. Motion looks two frames back and one ahead, and pairing one
 * more.
 */
enum {
    CONTEXT_FRAMES = 4
};

int decoder_estimate_duration(VideoDecoder *decoder, int may_count, double *seconds)
{
    VideoDecoder counter = { decoder->path, decoder->role, decoder->options, .threads = 1 };
    const AVDictionaryEntry *tag = av_dict_get(decoder->stream->metadata, "DURATION", NULL, 0);
    const double unit = av_q2d(decoder->stream->time_base);
    int64_t end = 0;

    /*
     * The file's duration may be that of its audio. Matroska stores each track's end time in a tag.
     */
    if (decoder->stream->duration > 0)
        *seconds = (double)decoder->stream->duration * unit;
    else if (tag && av_parse_time(&end, tag->value, 1) >= 0)
        *seconds = (double)end / AV_TIME_BASE - (double)decoder->first->pts * unit;
    else if (decoder->file->duration > 0 && (decoder->file->nb_streams == 1 || !may_count))
        *seconds = (double)decoder->file->duration / AV_TIME_BASE;
    else
        *seconds = NAN;
    if (*seconds > 0 || !may_count)
        return 0;
    const int status = decoder_open(&counter);

    for (; !status && av_read_frame(counter.file, counter.packet) >= 0;
         av_packet_unref(counter.packet))
        counter.packets += counter.packet->stream_index == counter.stream->index;
    *seconds = (double)counter.packets / av_q2d(decoder->rate);
    decoder_close(&counter);
    return status;
}

/* ---- Seeking ---- */

static void keep_latest(VideoDecoder *decoder, size_t count)
{
    for (AVFrame *frame;
         av_fifo_can_read(decoder->ahead) > count && av_fifo_read(decoder->ahead, &frame, 1) >= 0;)
        av_frame_free(&frame);
}

/*
 * Decodes up to the first frame at `time`, and queues it with the few before it. After a seek,
 * frames are valid only from a key frame on: in an open GOP, earlier ones lack their references.
 */
static int decode_up_to(VideoDecoder *decoder, double time, int is_valid, int *valid_frames)
{
    for (*valid_frames = 0;; ++*valid_frames) {
        AVFrame *frame = av_frame_alloc();

        if (!frame || av_fifo_write(decoder->ahead, &frame, 1) < 0) {
            av_frame_free(&frame);
            return cli_fail("out of memory");
        }
        keep_latest(decoder, CONTEXT_FRAMES + 1);
        if (decoder_decode(decoder, frame))
            return EXIT_BAD_INPUT;
        is_valid |= frame->flags & AV_FRAME_FLAG_KEY;
        *valid_frames = is_valid ? *valid_frames : -1;
        if (!frame->buf[0] || decoder->time >= time)
            return 0;
    }
}

/* A demuxer can accept a seek that its input cannot do, as with a server without range requests. */
int decoder_can_seek(const VideoDecoder *decoder)
{
    return !decoder->lacks_timestamps && (input_is_playlist(&decoder->input) ||
                                          !decoder->file->pb || decoder->file->pb->seekable);
}

/*
 * A container's index can be wrong or coarse, so this retries further back until enough valid
 * frames precede `time`.
 */
static int seek(VideoDecoder *decoder, double time, int *has_first)
{
    int valid_frames = 0;

    for (int tries = 0;; tries++) {
        const double target = time - (CONTEXT_FRAMES + 1) / av_q2d(decoder->rate) -
                              (tries ? ldexp(1, 2 * tries - 2) : 0);
        const int is_near = decoder_can_seek(decoder) && target > 0;
        const int64_t pts =
            is_near ? decoder->first->pts + (int64_t)(target / av_q2d(decoder->stream->time_base))
                    : 0;
        const int has_sought = is_near && av_seek_frame(decoder->file, decoder->stream->index, pts,
                                                        AVSEEK_FLAG_BACKWARD) >= 0;

        keep_latest(decoder, 0);
        avcodec_flush_buffers(decoder->codec);
        decoder->next_pts = AV_NOPTS_VALUE;
        decoder->time = -INFINITY;
        decoder->decoded = (DecodeStats){ .frames = 0 };
        decoder->logged_errors = 0;
        if ((!has_sought && decoder_rewind(decoder)) ||
            decode_up_to(decoder, time, !has_sought, &valid_frames))
            return EXIT_BAD_INPUT;
        *has_first = !has_sought && valid_frames <= CONTEXT_FRAMES;
        if (!*has_first)
            decoder->logged_errors = 0; /* they were about references that the seek skipped */
        if (!has_sought || valid_frames > CONTEXT_FRAMES)
            return 0;
    }
}

/*
 * The filter takes a video's start time and format from its first frame, so that frame is always
 * returned.
 */
int decoder_choose_range(VideoDecoder *decoder, double *context, double start, double end)
{
    AVFrame *frame = NULL;
    int has_first = 0;

    decoder->has_range = 1;
    decoder->start = start;
    decoder->end = end;
    if (seek(decoder, *context, &has_first))
        return EXIT_BAD_INPUT;
    if (av_fifo_peek(decoder->ahead, &frame, 1, 0) >= 0 && frame->buf[0])
        *context = MIN(*context, decoder_time(decoder, frame->pts));
    if (has_first)
        return 0;
    if (!(frame = av_frame_clone(decoder->first)) || av_fifo_write(decoder->ahead, &frame, 1) < 0) {
        av_frame_free(&frame);
        return cli_fail("out of memory");
    }
    for (size_t others = av_fifo_can_read(decoder->ahead) - 1; others--;) {
        av_fifo_read(decoder->ahead, &frame, 1);
        av_fifo_write(decoder->ahead, &frame, 1);
    }
    return 0;
}

/* ---- Returning frames ---- */

static int next_frame(VideoDecoder *decoder, AVFrame *frame)
{
    AVFrame *waiting = NULL;

    if (av_fifo_read(decoder->ahead, &waiting, 1) < 0)
        return decoder_decode(decoder, frame);
    av_frame_move_ref(frame, waiting);
    av_frame_free(&waiting);
    return 0;
}

/* A hardware frame is downloaded for this. If that fails, its checksum is 0. */
static BoundaryFrame boundary_of(const AVFrame *given, double time)
{
    AVFrame *copy = given->hw_frames_ctx ? av_frame_alloc() : NULL;
    const AVFrame *frame = copy && av_hwframe_transfer_data(copy, given, 0) >= 0 ? copy : given;
    const int size =
        frame->hw_frames_ctx ? 0 : av_image_get_linesize(frame->format, frame->width, 0);
    BoundaryFrame boundary = { 1, time, 0 };

    for (int y = 0; size > 0 && y < frame->height; y++)
        boundary.checksum = av_adler32_update(
            y ? boundary.checksum : 1, frame->data[0] + (ptrdiff_t)y * frame->linesize[0], size);
    av_frame_free(&copy);
    return boundary;
}

int decoder_next(VideoDecoder *decoder, AVFrame *frame)
{
    DecodeStats *stats = &decoder->decoded;

    if (stats->after >= CONTEXT_FRAMES && !decoder->reads_past_end)
        return 0;
    if (next_frame(decoder, frame))
        return EXIT_BAD_INPUT;
    if (!frame->buf[0])
        return 0;
    const double time = decoder_time(decoder, frame->pts);

    if (decoder->has_range && ((stats->entry.is_set && time < decoder->start) ||
                               (stats->exit.is_set && time < decoder->end)))
        return decoder_fail(decoder, DECODER_JUMPS);
    if (decoder->has_range && !stats->entry.is_set && time >= decoder->start)
        stats->entry = boundary_of(frame, time);
    if (!stats->exit.is_set && time >= decoder->end)
        stats->exit = boundary_of(frame, time);
    stats->before += time < decoder->start;
    stats->frames += decoder_covers(decoder, time);
    stats->after += time >= decoder->end;
    if (decoder_covers(decoder, time))
        stats->end_time = MAX(stats->end_time,
                              time + (double)frame->duration * av_q2d(decoder->stream->time_base));
    return 0;
}
