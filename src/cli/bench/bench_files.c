/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cli/bench/bench_files.h"

#include <errno.h>

#include <libavfilter/fovea/api/converter.h>

#include "base/util.h"
#include "cli/common/text.h"
#include "cli/media/encoder.h"
#include "cli/media/muxer.h"

enum {
    FRAME_RATE = 25,
    SOURCE_CRF = 14,
    RENDITION_CRF = 23,
    FULL_HEIGHT = 1080,
};

/* For a source of FULL_HEIGHT rows. */
static const int rung_heights[BENCH_RUNGS] = { 1080, 720, 540, 432, 360 };

typedef struct Writer {
    Encoder encoder;
    AVFormatContext *muxer;
} Writer;

static int write_packet(void *opaque, AVPacket *packet)
{
    const Writer *writer = opaque;

    packet->duration = 1;
    return muxer_write(writer->muxer, packet, writer->encoder.codec->time_base);
}

static int open_writer(Writer *writer, FILE *file, const AVFrame *first, int crf)
{
    /* With one thread, the files are the same on any machine. */
    const Text text = text_format("threads=1:preset=veryfast:crf=%d", crf);
    AVDictionary *options = NULL;
    int ret = av_dict_parse_string(&options, text.text, "=", ":", 0);

    if (ret >= 0)
        ret = encoder_open_video(&writer->encoder, avcodec_find_encoder_by_name("libx264"), first,
                                 (AVRational){ FRAME_RATE, 1 }, &options);
    av_dict_free(&options);
    if (ret < 0)
        return ret;
    return muxer_open(&writer->muxer, text_format("/dev/fd/%d", fileno(file)).text, "matroska", "",
                      writer->encoder.codec);
}

static int encode_file(FILE *file, const Clip *clip, int height, int crf)
{
    AVFrame *const *frames = clip->frames[SIDE_SOURCE];
    const FrameFormat from = { clip->size.width, clip->size.height, frames[0]->format,
                               AVCOL_SPC_BT709, AVCOL_RANGE_MPEG };
    FrameFormat to = from;
    Writer writer = { { write_packet, &writer, NULL, NULL }, NULL };
    Converter converter = { .graph = NULL };

    to.width = ALIGN_UP(from.width * height / FULL_HEIGHT, 2);
    to.height = ALIGN_UP(from.height * height / FULL_HEIGHT, 2);
    int ret = 0;

    for (int i = 0; i < clip->count && ret >= 0; i++) {
        if ((ret = avfilter_fovea_convert(&converter, frames[i], &from, &to, "bicubic", 1)) < 0 ||
            (!i && (ret = open_writer(&writer, file, converter.output, crf)) < 0))
            break;
        converter.output->pts = i;
        converter.output->pict_type = AV_PICTURE_TYPE_NONE;
        ret = encoder_write(&writer.encoder, converter.output);
    }
    if (ret >= 0 && writer.muxer && (ret = encoder_write(&writer.encoder, NULL)) >= 0)
        ret = muxer_finish(writer.muxer);
    encoder_close(&writer.encoder);
    muxer_close(&writer.muxer);
    avfilter_fovea_converter_uninit(&converter);
    return ret;
}

int clip_encode_files(Clip *clip)
{
    for (int i = 0; i < COUNT_OF(clip->files); i++) {
        if (clip->files[i])
            continue;
        FILE *file = tmpfile();

        if (!file)
            return AVERROR(errno);
        const int ret = i == SIDE_SOURCE
                            ? encode_file(file, clip, FULL_HEIGHT, SOURCE_CRF)
                            : encode_file(file, clip, rung_heights[i - SIDE_ENCODE], RENDITION_CRF);
        if (ret < 0) {
            fclose(file);
            return ret;
        }
        clip->files[i] = file;
    }
    return 0;
}
