#include "cli/reader.h"

#include <libavutil/avstring.h>

#include "cli/cli.h"

static int fail(const Reader *r, const char *cause)
{
    return cli_fail("cannot read the %s '%s': %s", r->role, r->path, cause);
}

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
    return ret < 0 ? ret : avformat_find_stream_info(r->file, NULL);
}

static int open_decoder(Reader *r, const AVCodec *codec)
{
    r->decoder = avcodec_alloc_context3(codec);
    r->packet = av_packet_alloc();
    const int ret = r->decoder && r->packet
                        ? avcodec_parameters_to_context(r->decoder, r->stream->codecpar)
                        : AVERROR(ENOMEM);

    if (ret < 0)
        return ret;
    r->decoder->pkt_timebase = r->stream->time_base;
    r->decoder->err_recognition |= r->refuses_damage ? AV_EF_EXPLODE : 0;
    return avcodec_open2(r->decoder, codec, NULL);
}

int reader_open(Reader *r)
{
    int ret = open_file(r);

    if (ret == AVERROR_INVALIDDATA || ret == AVERROR_EOF)
        return fail(r, "it is damaged, or of a format that this build does not read");
    if (ret < 0)
        return fail(r, av_err2str(ret));
    if ((ret = av_find_best_stream(r->file, AVMEDIA_TYPE_VIDEO, -1, -1, NULL, 0)) < 0)
        return fail(r, "it has no picture");
    r->stream = r->file->streams[ret];
    const AVCodec *codec = avcodec_find_decoder(r->stream->codecpar->codec_id);

    if (!codec)
        return cli_fail("cannot read the %s '%s': this build has no decoder for %s", r->role,
                        r->path, avcodec_get_name(r->stream->codecpar->codec_id));
    return (ret = open_decoder(r, codec)) < 0 ? fail(r, av_err2str(ret)) : 0;
}

static int feed(Reader *r)
{
    int ret = av_read_frame(r->file, r->packet);

    if (ret == AVERROR_EOF)
        return avcodec_send_packet(r->decoder, NULL);
    if (ret >= 0 && r->packet->stream_index == r->stream->index)
        ret = avcodec_send_packet(r->decoder, r->packet);
    av_packet_unref(r->packet);
    return ret;
}

int reader_next(Reader *r, AVFrame *frame)
{
    int ret = 0;

    while ((ret = avcodec_receive_frame(r->decoder, frame)) == AVERROR(EAGAIN) &&
           (ret = feed(r)) >= 0)
        ;
    if (ret >= 0 || ret == AVERROR_EOF)
        return 0;
    return fail(r, ret == AVERROR(ENOMEM) || ret == AVERROR(EIO) ? av_err2str(ret)
                                                                 : "it is cut off or damaged");
}

void reader_close(Reader *r)
{
    av_packet_free(&r->packet);
    avcodec_free_context(&r->decoder);
    avformat_close_input(&r->file);
}
