/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cli/bench/bench_files.h"

#include <errno.h>

#include <libavfilter/fovea/api/converter.h>

#include "base/util.h"
#include "cli/common/text.h"
#include "cli/media/encoder.h"

enum {
    FRAME_RATE = 25,
    SOURCE_CRF = 14,
    RENDITION_CRF = 23,
    FULL_HEIGHT = 1080,
};

/* For a source of FULL_HEIGHT rows. */
static const int rung_heights[BENCH_RUNGS] = { 1080, 720, 540, 432, 360 };

static int open_encoder(VideoEncoder *e, FILE *file, const FrameFormat *format, int crf)
{
    const int ret = encoder_alloc(e, "libx264");

    if (ret < 0)
        return ret;
    e->codec->width = format->width;
    e->codec->height = format->height;
    e->codec->pix_fmt = format->format;
    e->codec->framerate = (AVRational){ FRAME_RATE, 1 };
    e->codec->thread_count = 1; /* so that the files are the same on any machine */
    return encoder_open(e, text_format("/dev/fd/%d", fileno(file)).text, "veryfast", crf);
}

static int encode_file(FILE *file, const Clip *clip, int height, int crf)
{
    AVFrame *const *frames = clip->frames[SIDE_SOURCE];
    const FrameFormat from = { clip->size.width, clip->size.height, frames[0]->format,
                               AVCOL_SPC_BT709, AVCOL_RANGE_MPEG };
    FrameFormat to = from;
    VideoEncoder encoder = { .codec = NULL };
    Converter converter = { .graph = NULL };

    to.width = ALIGN_UP(from.width * height / FULL_HEIGHT, 2);
    to.height = ALIGN_UP(from.height * height / FULL_HEIGHT, 2);
    int ret = open_encoder(&encoder, file, &to, crf);

    for (int i = 0; i < clip->count && ret >= 0; i++) {
        if ((ret = avfilter_fovea_convert(&converter, frames[i], &from, &to, "bicubic", 1)) < 0)
            break;
        converter.output->pts = i;
        converter.output->pict_type = AV_PICTURE_TYPE_NONE;
        ret = encoder_write(&encoder, converter.output);
    }
    if (ret >= 0)
        ret = encoder_write(&encoder, NULL);
    encoder_close(&encoder);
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
