/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cli/media/pictures.h"

#include <stdio.h>
#include <stdlib.h>

#include <libavcodec/avcodec.h>
#include <libavfilter/buffersink.h>
#include <libavfilter/buffersrc.h>
#include <libavfilter/fovea/api/converter.h>
#include <libavfilter/fovea/api/frames.h>
#include <libavformat/avformat.h>
#include <libavutil/pixdesc.h>

#include "cli/common/errors.h"
#include "cli/media/decoder.h"
#include "cli/media/filter_graph.h"

static int convert_photo(AVFrame *frame, const AVFrame *decoded)
{
    const int is_deep = av_pix_fmt_desc_get(decoded->format)->comp[0].depth > 8;
    const FrameFormat from = { decoded->width, decoded->height, decoded->format,
                               decoded->colorspace, decoded->color_range };
    const FrameFormat to = { from.width, from.height, is_deep ? AV_PIX_FMT_RGB48 : AV_PIX_FMT_RGB24,
                             AVCOL_SPC_RGB, AVCOL_RANGE_JPEG };
    Converter converter = { .graph = NULL };

    if (from.format == AV_PIX_FMT_GRAY8)
        return av_frame_ref(frame, decoded);
    int ret = avfilter_fovea_convert(&converter, decoded, &from, &to, "bicubic", 1);

    if (ret >= 0)
        ret = av_frame_ref(frame, converter.output);
    avfilter_fovea_converter_uninit(&converter);
    return ret;
}

int picture_read(AVFrame *frame, const char *path)
{
    VideoDecoder decoder = { path, "photograph", .is_picture = 1, .refuses_damage = 1,
                             .threads = 1 };
    int status = decoder_open(&decoder), ret = 0;

    if (!status && (ret = convert_photo(frame, decoder.first)) < 0)
        status = cli_fail("cannot read the photograph '%s': %s", path, av_err2str(ret));
    decoder_close(&decoder);
    return status;
}

static int encode(FILE *file, enum AVCodecID id, AVFrame *frame, int qscale)
{
    const AVCodec *codec = avcodec_find_encoder(id);
    AVCodecContext *context = avcodec_alloc_context3(codec);
    AVPacket *packet = av_packet_alloc();
    int ret = AVERROR(ENOMEM);

    if (!context || !packet)
        goto end;
    context->width = frame->width;
    context->height = frame->height;
    context->pix_fmt = frame->format;
    context->color_range = AVCOL_RANGE_JPEG;
    context->time_base = (AVRational){ 1, 1 };
    context->compression_level = 1;
    context->flags |= AV_CODEC_FLAG_QSCALE;
    frame->quality = qscale * FF_QP2LAMBDA;
    if ((ret = avcodec_open2(context, codec, NULL)) < 0 ||
        (ret = avcodec_send_frame(context, frame)) < 0 ||
        (ret = avcodec_receive_packet(context, packet)) < 0)
        goto end;
    fwrite(packet->data, 1, packet->size, file);
end:
    av_packet_free(&packet);
    avcodec_free_context(&context);
    return ret;
}

int picture_write(FILE *file, const char *name, const uint8_t *rgb, int width, int height)
{
    const int is_jpeg = av_match_ext(name, "jpg,jpeg");
    const FrameFormat from = { width, height, AV_PIX_FMT_RGB24, AVCOL_SPC_RGB, AVCOL_RANGE_JPEG };
    const FrameFormat yuv = { width, height, AV_PIX_FMT_YUV444P, AVCOL_SPC_BT470BG,
                              AVCOL_RANGE_JPEG };
    Converter converter = { .graph = NULL };
    AVFrame *frame = av_frame_alloc();

    if (!frame)
        return AVERROR(ENOMEM);
    frame->width = width;
    frame->height = height;
    frame->format = from.format;
    frame->data[0] = (uint8_t *)rgb;
    frame->linesize[0] = 3 * width;
    int ret =
        avfilter_fovea_convert(&converter, frame, &from, is_jpeg ? &yuv : &from, "bicubic", 1);

    if (ret >= 0)
        ret = encode(file, is_jpeg ? AV_CODEC_ID_MJPEG : AV_CODEC_ID_PNG, converter.output, 2);
    avfilter_fovea_converter_uninit(&converter);
    av_frame_free(&frame);
    return ret;
}

/*
 * SDR white stands for BT.2408's 203 cd/m^2. Light below 30% of it is kept, and the rest of PQ's
 * range is compressed above that. crop makes the sides even where zscale needs it.
 */
int picture_tone_map(AVFrame *frame, enum AVColorTransferCharacteristic transfer, int width,
                     int height)
{
    AVFilterGraph *graph = avfilter_graph_alloc();
    char description[512];

    if (!graph)
        return AVERROR(ENOMEM);
    if (!avfilter_fovea_tag(frame->color_trc))
        frame->color_trc = transfer;
    if (!avfilter_fovea_tag(frame->color_primaries))
        frame->color_primaries = AVCOL_PRI_BT2020;
    if (!avfilter_fovea_tag(frame->colorspace))
        frame->colorspace =
            avfilter_fovea_is_rgb(frame->format) ? AVCOL_SPC_RGB : AVCOL_SPC_BT2020_NCL;
    snprintf(description, sizeof(description),
             "buffer@in=video_size=%dx%d:pix_fmt=%d:colorspace=%d:range=%d:time_base=1,crop,"
             "zscale=%d:%d:filter=bicubic:transfer=linear:primaries=bt709:npl=203,format=gbrpf32,"
             "tonemap=mobius:peak=49.3:desat=0,zscale=transfer=iec61966-2-1,format=gbrp,"
             "buffersink@out",
             frame->width, frame->height, frame->format, frame->colorspace, frame->color_range,
             width, height);
    graph->nb_threads = 1;
    int ret = filter_graph_build(graph, description, NULL);

    if (ret >= 0)
        ret = av_buffersrc_add_frame(avfilter_graph_get_filter(graph, "buffer@in"), frame);
    if (ret >= 0)
        ret = av_buffersink_get_frame(avfilter_graph_get_filter(graph, "buffersink@out"), frame);
    avfilter_graph_free(&graph);
    return ret;
}

int picture_make_thumbnail(char **bytes, size_t *size, const AVFrame *frame, int width, int height,
                           size_t max_bytes)
{
    const int is_untagged = !avfilter_fovea_tag(frame->colorspace) &&
                            !avfilter_fovea_is_rgb(frame->format) &&
                            !avfilter_fovea_is_gray(frame->format);
    const FrameFormat from = { frame->width, frame->height, frame->format,
                               is_untagged ? AVCOL_SPC_BT709 : frame->colorspace,
                               frame->color_range };
    const FrameFormat to = { width, height, AV_PIX_FMT_YUV420P, AVCOL_SPC_BT470BG,
                             AVCOL_RANGE_JPEG };
    Converter converter = { .graph = NULL };
    int ret = avfilter_fovea_convert(&converter, frame, &from, &to, "bicubic", 1);

    for (int qscale = 3; ret >= 0 && qscale < 32 && (!*bytes || *size > max_bytes); qscale += 4) {
        free(*bytes);
        *bytes = NULL;
        FILE *file = open_memstream(bytes, size);

        ret = file ? encode(file, AV_CODEC_ID_MJPEG, converter.output, qscale) : AVERROR(ENOMEM);
        if (file && fclose(file))
            ret = AVERROR(ENOMEM);
    }
    avfilter_fovea_converter_uninit(&converter);
    return ret;
}
