/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cli/media/decoder_range.h"

#include <math.h>

#include <libavutil/adler32.h>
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

int decoder_estimate_duration(VideoDecoder *r, int may_count, double *seconds)
{
    VideoDecoder counter = { r->path, r->role, r->options, .threads = 1 };
    const AVDictionaryEntry *tag = av_dict_get(r->stream->metadata, "DURATION", NULL, 0);
    const double unit = av_q2d(r->stream->time_base);
    int64_t end = 0;

    /*
     * The file's duration may be that of its audio. Matroska stores each track's end time in a tag.
     */
    if (r->stream->duration > 0)
        *seconds = (double)r->stream->duration * unit;
    else if (tag && av_parse_time(&end, tag->value, 1) >= 0)
        *seconds = (double)end / AV_TIME_BASE - (double)r->first->pts * unit;
    else if (r->file->duration > 0 && (r->file->nb_streams == 1 || !may_count))
        *seconds = (double)r->file->duration / AV_TIME_BASE;
    else
        *seconds = NAN;
    if (*seconds > 0 || !may_count)
        return 0;
    const int status = decoder_open(&counter);

    for (; !status && av_read_frame(counter.file, counter.packet) >= 0;
         av_packet_unref(counter.packet))
        counter.packets += counter.packet->stream_index == counter.stream->index;
    *seconds = (double)counter.packets / av_q2d(r->rate);
    decoder_close(&counter);
    return status;
}

/* ---- Seeking ---- */

static void keep_latest(VideoDecoder *r, size_t count)
{
    for (AVFrame *frame;
         av_fifo_can_read(r->ahead) > count && av_fifo_read(r->ahead, &frame, 1) >= 0;)
        av_frame_free(&frame);
}

/*
 * Decodes up to the first frame at `time`, and queues it with the few before it. After a seek,
 * frames are valid only from a key frame on: in an open GOP, earlier ones lack their references.
 */
static int decode_up_to(VideoDecoder *r, double time, int is_valid, int *valid_frames)
{
    for (*valid_frames = 0;; ++*valid_frames) {
        AVFrame *frame = av_frame_alloc();

        if (!frame || av_fifo_write(r->ahead, &frame, 1) < 0) {
            av_frame_free(&frame);
            return cli_fail("out of memory");
        }
        keep_latest(r, CONTEXT_FRAMES + 1);
        if (decoder_decode(r, frame))
            return EXIT_BAD_INPUT;
        is_valid |= frame->flags & AV_FRAME_FLAG_KEY;
        *valid_frames = is_valid ? *valid_frames : -1;
        if (!frame->buf[0] || r->time >= time)
            return 0;
    }
}

/* A demuxer can accept a seek that its input cannot do, as with a server without range requests. */
static int can_seek(const VideoDecoder *r)
{
    return !r->lacks_timestamps &&
           (input_is_playlist(&r->input) || !r->file->pb || r->file->pb->seekable);
}

/*
 * A container's index can be wrong or coarse, so this retries further back until enough valid
 * frames precede `time`.
 */
static int seek(VideoDecoder *r, double time, int *has_first)
{
    int valid_frames = 0;

    for (int tries = 0;; tries++) {
        const double target =
            time - (CONTEXT_FRAMES + 1) / av_q2d(r->rate) - (tries ? ldexp(1, 2 * tries - 2) : 0);
        const int is_near = can_seek(r) && target > 0;
        const int64_t pts =
            is_near ? r->first->pts + (int64_t)(target / av_q2d(r->stream->time_base)) : 0;
        const int has_sought =
            is_near && av_seek_frame(r->file, r->stream->index, pts, AVSEEK_FLAG_BACKWARD) >= 0;

        keep_latest(r, 0);
        avcodec_flush_buffers(r->decoder);
        r->next_pts = AV_NOPTS_VALUE;
        r->time = -INFINITY;
        r->decoded = (DecodeStats){ .frames = 0 };
        r->logged_errors = 0;
        if ((!has_sought && decoder_rewind(r)) || decode_up_to(r, time, !has_sought, &valid_frames))
            return EXIT_BAD_INPUT;
        *has_first = !has_sought && valid_frames <= CONTEXT_FRAMES;
        if (!*has_first)
            r->logged_errors = 0; /* they were about references that the seek skipped */
        if (!has_sought || valid_frames > CONTEXT_FRAMES)
            return 0;
    }
}

/*
 * The filter takes a video's start time and format from its first frame, so that frame is always
 * returned.
 */
int decoder_choose_range(VideoDecoder *r, double *context, double start, double end)
{
    AVFrame *frame = NULL;
    int has_first = 0;

    r->has_range = 1;
    r->start = start;
    r->end = end;
    if (seek(r, *context, &has_first))
        return EXIT_BAD_INPUT;
    if (av_fifo_peek(r->ahead, &frame, 1, 0) >= 0 && frame->buf[0])
        *context = MIN(*context, decoder_time(r, frame->pts));
    if (has_first)
        return 0;
    if (!(frame = av_frame_clone(r->first)) || av_fifo_write(r->ahead, &frame, 1) < 0) {
        av_frame_free(&frame);
        return cli_fail("out of memory");
    }
    for (size_t others = av_fifo_can_read(r->ahead) - 1; others--;) {
        av_fifo_read(r->ahead, &frame, 1);
        av_fifo_write(r->ahead, &frame, 1);
    }
    return 0;
}

/* ---- Samples ---- */

static int start_sample(VideoDecoder *r)
{
    int has_first = 0;

    r->start = (r->sample++ + 0.5) * r->duration / r->samples - r->sample_seconds / 2;
    r->end = r->start + r->sample_seconds;
    const int status = seek(r, r->start, &has_first);

    keep_latest(r, 1);
    return status;
}

int decoder_choose_samples(VideoDecoder *r, int count, double seconds)
{
    if (!count)
        return 0;
    if (decoder_estimate_duration(r, 1, &r->duration))
        return EXIT_BAD_INPUT;
    if (r->duration < 1.5 * count * seconds)
        return 0;
    r->has_range = 1;
    r->samples = count;
    r->sample_seconds = seconds;
    r->sampled_pts = r->first->pts;
    return start_sample(r);
}

/* ---- Returning frames ---- */

static int next_frame(VideoDecoder *r, AVFrame *frame)
{
    AVFrame *waiting = NULL;

    if (av_fifo_read(r->ahead, &waiting, 1) < 0)
        return decoder_decode(r, frame);
    av_frame_move_ref(frame, waiting);
    av_frame_free(&waiting);
    return 0;
}

static int next_sampled_frame(VideoDecoder *r, AVFrame *frame)
{
    int status = next_frame(r, frame);

    while (!status && frame->buf[0] && decoder_time(r, frame->pts) >= r->end) {
        av_frame_unref(frame);
        if (r->sample < r->samples && !(status = start_sample(r)))
            status = next_frame(r, frame);
    }
    frame->pts = r->sampled_pts;
    r->sampled_pts += frame->duration;
    return status;
}

static Mark boundary_of(const AVFrame *frame, double time)
{
    const int size =
        frame->hw_frames_ctx ? 0 : av_image_get_linesize(frame->format, frame->width, 0);
    Mark boundary = { 1, time, 0 };

    for (int y = 0; size > 0 && y < frame->height; y++)
        boundary.checksum = av_adler32_update(
            y ? boundary.checksum : 1, frame->data[0] + (ptrdiff_t)y * frame->linesize[0], size);
    return boundary;
}

int decoder_next(VideoDecoder *r, AVFrame *frame)
{
    DecodeStats *t = &r->decoded;

    if (r->samples)
        return next_sampled_frame(r, frame);
    if (t->after >= CONTEXT_FRAMES && !r->reads_on)
        return 0;
    if (next_frame(r, frame))
        return EXIT_BAD_INPUT;
    if (!frame->buf[0])
        return 0;
    const double time = decoder_time(r, frame->pts);

    if (r->has_range && ((t->entry.is_set && time < r->start) || (t->exit.is_set && time < r->end)))
        return decoder_fail(r, DECODER_JUMPS);
    if (r->has_range && !t->entry.is_set && time >= r->start)
        t->entry = boundary_of(frame, time);
    if (!t->exit.is_set && time >= r->end)
        t->exit = boundary_of(frame, time);
    t->before += time < r->start;
    t->frames += decoder_covers(r, time);
    t->after += time >= r->end;
    if (decoder_covers(r, time))
        t->end_time =
            MAX(t->end_time, time + (double)frame->duration * av_q2d(r->stream->time_base));
    return 0;
}
