/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cli/media/pictures.h"

#include <stdio.h>
#include <string.h>

#include <libavcodec/avcodec.h>
#include <libavfilter/buffersink.h>
#include <libavfilter/buffersrc.h>
#include <libavfilter/fovea/api/converter.h>
#include <libavfilter/fovea/api/frames.h>
#include <libavformat/avformat.h>
#include <libavutil/intreadwrite.h>
#include <libavutil/opt.h>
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

static int read_still(AVFrame *frame, const char *path, const char *role)
{
    VideoDecoder decoder = { path, role, .is_picture = 1, .refuses_damage = 1, .threads = 1 };
    int status = decoder_open(&decoder), ret = 0;

    if (!status && (ret = convert_photo(frame, decoder.first)) < 0)
        status = cli_fail("cannot read the %s '%s': %s", role, path, av_err2str(ret));
    decoder_close(&decoder);
    return status;
}

int picture_read(AVFrame *frame, const char *path)
{
    return read_still(frame, path, "photograph");
}

int picture_read_mask(AVFrame *frame, const char *path)
{
    return read_still(frame, path, "mask");
}

/* FFmpeg's probing of a large PNG takes a tenth of a second, and the size is at a fixed place. */
static int read_png_size(const char *path, int *width, int *height)
{
    static const uint8_t start[] = { 0x89, 'P', 'N', 'G', '\r', '\n', 0x1a, '\n',
                                     0,    0,   0,   13,  'I',  'H',  'D',  'R' };
    uint8_t head[sizeof(start) + 8];
    FILE *file = fopen(path, "rbe");
    const int is_png =
        file && fread(head, sizeof(head), 1, file) == 1 && !memcmp(head, start, sizeof(start));

    if (file)
        fclose(file);
    *width = is_png ? (int)AV_RB32(head + sizeof(start)) : 0;
    *height = is_png ? (int)AV_RB32(head + sizeof(start) + 4) : 0;
    return is_png;
}

/* Probing decodes only a JPEG's headers. A file with several pictures is read in full. */
int picture_read_size(const char *path, int *width, int *height)
{
    if (read_png_size(path, width, height))
        return 0;
    Input input = { .file = NULL };
    int status = input_open(&input, path, "photograph", NULL);

    if (!status && avformat_find_stream_info(input.file, NULL) >= 0 &&
        input.file->nb_streams == 1) {
        *width = input.file->streams[0]->codecpar->width;
        *height = input.file->streams[0]->codecpar->height;
    }
    input_close(&input);
    if (status || (*width > 0 && *height > 0))
        return status;
    AVFrame *frame = av_frame_alloc();

    if (!frame)
        return cli_fail("out of memory");
    status = picture_read(frame, path);
    *width = frame->width;
    *height = frame->height;
    av_frame_free(&frame);
    return status;
}

typedef struct EncoderSettings {
    enum AVCodecID codec;
    int qscale;    /* JPEG: multiplies the quantiser steps, in eighths */
    int flat_step; /* JPEG: one step for all frequencies, in place of the usual matrix */
    int is_dense;  /* PNG: spends time to save bytes */
} EncoderSettings;

static const EncoderSettings codings[] = {
    [CODING_LOSSLESS] = { AV_CODEC_ID_PNG, .is_dense = 1 },
    [CODING_NEAR_LOSSLESS] = { AV_CODEC_ID_MJPEG, .qscale = 8, .flat_step = 2 },
    [CODING_PREVIEW] = { AV_CODEC_ID_MJPEG, .qscale = 5 },
};

static int encode(FILE *file, AVFrame *frame, const EncoderSettings *settings)
{
    const AVCodec *codec = avcodec_find_encoder(settings->codec);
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
    context->compression_level = settings->is_dense ? 7 : 1;
    context->flags |= AV_CODEC_FLAG_QSCALE;
    frame->quality = settings->qscale * FF_QP2LAMBDA;
    if (settings->is_dense && frame->format != AV_PIX_FMT_PAL8)
        av_opt_set(context->priv_data, "pred", "mixed", 0);
    if (settings->flat_step) {
        if (!(context->intra_matrix = av_calloc(64, sizeof(*context->intra_matrix))))
            goto end;
        for (int i = 0; i < 64; i++)
            context->intra_matrix[i] = settings->flat_step;
    }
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
        ret = encode(
            file, converter.output,
            &(EncoderSettings){ is_jpeg ? AV_CODEC_ID_MJPEG : AV_CODEC_ID_PNG, .qscale = 2 });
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

int picture_compress(Compressed *out, const AVFrame *frame, PictureCoding coding)
{
    const int is_png = coding == CODING_LOSSLESS;
    const FrameFormat from = { frame->width, frame->height, frame->format, AVCOL_SPC_RGB,
                               AVCOL_RANGE_JPEG };
    FrameFormat to = from;
    Converter converter = { .graph = NULL };
    AVFrame *copy = NULL;
    int ret = 0;

    *out = (Compressed){ .type = is_png ? "image/png" : "image/jpeg" };
    to.format = is_png ? AV_PIX_FMT_RGB24
                       : (coding == CODING_PREVIEW ? AV_PIX_FMT_YUV420P : AV_PIX_FMT_YUV444P);
    to.matrix = is_png ? AVCOL_SPC_RGB : AVCOL_SPC_BT470BG;
    if (from.format != AV_PIX_FMT_PAL8 &&
        (ret = avfilter_fovea_convert(&converter, frame, &from, &to, "bicubic", 1)) < 0)
        return ret;
    copy = av_frame_clone(converter.output ? converter.output : frame);
    FILE *file = copy ? open_memstream(&out->bytes, &out->size) : NULL;

    ret = file ? encode(file, copy, &codings[coding]) : AVERROR(ENOMEM);
    if (file && fclose(file))
        ret = AVERROR(ENOMEM);
    av_frame_free(&copy);
    avfilter_fovea_converter_uninit(&converter);
    return ret;
}
