#include "cli/reader.h"

#include <math.h>

#include <libavutil/avstring.h>
#include <libavutil/display.h>
#include <libavutil/intreadwrite.h>

#include "cli/cli.h"

#define MOST_GAP 10 /* seconds, in a format whose clock can jump; ffmpeg has the same */

int reader_fail(const Reader *r, const char *cause)
{
    return cli_fail("cannot read the %s '%s': %s", r->role, r->path, cause);
}

int reader_takes_complaint(void *context)
{
    if (!context)
        return 0;
    const AVClass *class = *(const AVClass **)context;
    Reader *r = NULL;

    if (class == avformat_get_class())
        r = ((AVFormatContext *)context)->opaque;
    else if (class == avcodec_get_class())
        r = ((AVCodecContext *)context)->opaque;
    if (r)
        r->complaints++;
    /* A parser's messages have no reader, and are no cause of a later failure either. */
    return r || (class == avcodec_get_class() &&
                 !av_codec_is_encoder(((AVCodecContext *)context)->codec));
}

/* ---- Opening ---- */

/* A name must be taken neither for a protocol's nor for a pattern. */
static int open_file(Reader *r)
{
    char *url = av_asprintf("file:%s", r->path);
    AVDictionary *options = NULL;
    int ret = url ? av_dict_set(&options, "pattern_type", "none", 0) : AVERROR(ENOMEM);

    if (ret >= 0)
        ret = avformat_open_input(&r->file, url, NULL, &options);
    av_dict_free(&options);
    av_free(url);
    if (ret < 0)
        return ret;
    r->file->opaque = r;
    return avformat_find_stream_info(r->file, NULL);
}

/* Frames on a device could not be turned or cropped. */
static int open_decoder(Reader *r, const AVCodec *codec)
{
    char upright[128];

    r->decoder = avcodec_alloc_context3(codec);
    const int ret = r->decoder ? avcodec_parameters_to_context(r->decoder, r->stream->codecpar)
                               : AVERROR(ENOMEM);

    if (ret < 0)
        return ret;
    reader_describe_upright(r, upright, sizeof(upright));
    r->decoder->opaque = r;
    r->decoder->pkt_timebase = r->stream->time_base;
    r->decoder->thread_count = r->threads;
    r->decoder->err_recognition |= r->refuses_damage ? AV_EF_EXPLODE : 0;
    r->decoder->hw_device_ctx = r->device && !*upright ? av_buffer_ref(r->device) : NULL;
    return avcodec_open2(r->decoder, codec, NULL);
}

/* A cover picture is a last resort. */
static int find_stream(const AVFormatContext *file)
{
    int found = -1;

    for (int i = (int)file->nb_streams - 1; i >= 0; i--) {
        const AVStream *stream = file->streams[i];

        if (stream->codecpar->codec_type == AVMEDIA_TYPE_VIDEO &&
            (found < 0 || !(stream->disposition & AV_DISPOSITION_ATTACHED_PIC)))
            found = i;
    }
    return found;
}

int reader_rewind(Reader *r)
{
    avcodec_free_context(&r->decoder);
    avformat_close_input(&r->file);
    r->packets = r->shift = 0;
    r->next_pts = AV_NOPTS_VALUE;
    r->time = 0;
    int ret = open_file(r);

    cli_cause(0); /* what probing says is no cause of a later failure */
    if (ret == AVERROR_INVALIDDATA || ret == AVERROR_EOF || ret == AVERROR(EINVAL))
        return reader_fail(r, "it is damaged, or of a format that this build does not read");
    if (ret < 0)
        return reader_fail(r, av_err2str(ret));
    if ((ret = find_stream(r->file)) < 0)
        return reader_fail(r, "it has no picture");
    r->stream = r->file->streams[ret];
    r->rate = av_guess_frame_rate(r->file, r->stream, NULL);
    r->rate = r->rate.num > 0 && r->rate.den > 0 ? r->rate : (AVRational){ 25, 1 };
    const AVCodec *codec = avcodec_find_decoder(r->stream->codecpar->codec_id);

    if (!codec)
        return cli_fail("cannot read the %s '%s': this build has no decoder for %s", r->role,
                        r->path, avcodec_get_name(r->stream->codecpar->codec_id));
    return (ret = open_decoder(r, codec)) < 0 ? reader_fail(r, av_err2str(ret)) : 0;
}

int reader_open(Reader *r)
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
    if (reader_rewind(r) || reader_decode(r, frame))
        return EXIT_BAD_INPUT;
    if (!frame->buf[0])
        return reader_fail(r, "no frame of it can be decoded");
    r->first = av_frame_clone(frame);
    return r->first ? 0 : cli_fail("out of memory");
}

void reader_describe_upright(const Reader *r, char *filters, size_t size)
{
    const AVCodecParameters *p = r->stream->codecpar;
    const AVPacketSideData *crop = av_packet_side_data_get(
        p->coded_side_data, p->nb_coded_side_data, AV_PKT_DATA_FRAME_CROPPING);
    const AVPacketSideData *display = av_packet_side_data_get(
        p->coded_side_data, p->nb_coded_side_data, AV_PKT_DATA_DISPLAYMATRIX);

    *filters = 0;
    if (crop && crop->size >= 4 * sizeof(uint32_t)) {
        const unsigned top = AV_RL32(crop->data), bottom = AV_RL32(crop->data + 4),
                       left = AV_RL32(crop->data + 8), right = AV_RL32(crop->data + 12);

        av_strlcatf(filters, size, "crop=iw-%u:ih-%u:%u:%u,", left + right, top + bottom, left,
                    top);
    }
    if (display && display->size >= 9 * sizeof(int32_t)) {
        /* It takes (x, y) to (x m0 + y m3, x m1 + y m4). */
        const int32_t *m = (const int32_t *)display->data;
        const int is_turned = llabs(m[1]) > llabs(m[0]);

        av_strlcatf(filters, size, "%s%s%s", is_turned ? "transpose=cclock_flip," : "",
                    m[is_turned ? 3 : 0] < 0 ? "hflip," : "",
                    m[is_turned ? 1 : 4] < 0 ? "vflip," : "");
    }
}

void reader_close(Reader *r)
{
    for (AVFrame *frame; r->ahead && av_fifo_read(r->ahead, &frame, 1) >= 0;)
        av_frame_free(&frame);
    av_fifo_freep2(&r->ahead);
    av_frame_free(&r->first);
    av_packet_free(&r->packet);
    avcodec_free_context(&r->decoder);
    avformat_close_input(&r->file);
}

/* ---- Decoding ---- */

static void count_packet(Reader *r, const AVPacket *packet)
{
    const int is_stamped = r->first && !r->lacks_stamps && packet->pts != AV_NOPTS_VALUE;
    const double time =
        is_stamped ? reader_time(r, packet->pts) : (double)r->packets / av_q2d(r->rate);

    r->packets++;
    r->complaints += !!(packet->flags & AV_PKT_FLAG_CORRUPT);
    r->tally.bytes +=
        reader_covers(r, time) && !(packet->flags & AV_PKT_FLAG_DISCARD) ? packet->size : 0;
}

static int feed(Reader *r)
{
    int ret = av_read_frame(r->file, r->packet);

    if (ret < 0 && r->file->pb && r->file->pb->error)
        return AVERROR(EIO);
    if (ret < 0) {
        r->complaints += ret != AVERROR_EOF;
        return avcodec_send_packet(r->decoder, NULL);
    }
    if (r->packet->stream_index == r->stream->index) {
        count_packet(r, r->packet);
        ret = avcodec_send_packet(r->decoder, r->packet);
    }
    av_packet_unref(r->packet);
    return ret;
}

static int stamp(Reader *r, AVFrame *frame)
{
    const AVRational unit = r->stream->time_base;
    const int64_t expected = r->next_pts;

    r->lacks_stamps |= frame->best_effort_timestamp == AV_NOPTS_VALUE && !r->first;
    if (frame->best_effort_timestamp == AV_NOPTS_VALUE || r->lacks_stamps)
        frame->pts = expected == AV_NOPTS_VALUE ? 0 : expected;
    else
        frame->pts = av_sat_add64(frame->best_effort_timestamp, r->shift);
    const double gap = ((double)frame->pts - (double)expected) * av_q2d(unit);

    if (r->file->iformat->flags & AVFMT_TS_DISCONT && expected != AV_NOPTS_VALUE &&
        (gap > MOST_GAP || gap < -0.5)) {
        if (r->has_range)
            return reader_fail(r, READER_JUMPS);
        r->shift += expected - frame->pts;
        frame->pts = expected;
    }
    if (frame->duration <= 0)
        frame->duration = av_rescale_q(1, av_inv_q(r->rate), unit);
    frame->sample_aspect_ratio = av_guess_sample_aspect_ratio(r->file, r->stream, frame);
    r->next_pts = av_sat_add64(frame->pts, frame->duration);
    r->time = r->first ? reader_time(r, frame->pts) : 0;
    r->tally.errors += reader_covers(r, r->time) &&
                       (frame->decode_error_flags || frame->flags & AV_FRAME_FLAG_CORRUPT);
    return 0;
}

int reader_decode(Reader *r, AVFrame *frame)
{
    for (int ret; (ret = avcodec_receive_frame(r->decoder, frame)) != 0;) {
        ret = ret == AVERROR(EAGAIN) ? feed(r) : ret;
        if (ret == AVERROR_EOF)
            return 0;
        if (ret == AVERROR(ENOMEM) || ret == AVERROR(EIO))
            return reader_fail(r, av_err2str(ret));
        if (ret < 0 && r->refuses_damage)
            return reader_fail(r, "it is cut off or damaged");
        r->tally.errors += ret < 0 && reader_covers(r, r->time);
    }
    return stamp(r, frame);
}
