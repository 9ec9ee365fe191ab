/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Gives libfovea's pairing the pixels of AVFrames, as they are or deinterlaced. */
#include "pairing.h"

static int fail(Pairing *p, int error)
{
    p->error = error;
    return error == AVERROR(ENOMEM) ? FOVEA_ERROR_MEMORY : FOVEA_ERROR_INVALID;
}

/* The tags are what is in question, so the conversion must not depend on them. */
static int make_readable(DistortedInput *in, FoveaSide side, const AVFrame **frame)
{
    const int ret = ff_fovea_mapper_download(in->owner->mapper, input_index(in, side), frame);
    const AVFrame *given = *frame;
    const int is_rgb = avfilter_fovea_is_rgb(given->format),
              is_gray = avfilter_fovea_is_gray(given->format);
    const FrameFormat from = { given->width, given->height, given->format,
                               is_rgb ? AVCOL_SPC_RGB : AVCOL_SPC_UNSPECIFIED,
                               is_rgb || is_gray ? AVCOL_RANGE_JPEG : given->color_range };
    FrameFormat to = from;

    if (ret < 0)
        return ret;
    to.format = is_rgb ? AV_PIX_FMT_GBRP : (is_gray ? AV_PIX_FMT_GRAY8 : AV_PIX_FMT_YUV422P);
    const int converted =
        avfilter_fovea_convert(&in->readable[side], given, &from, &to, "bilinear", 1);

    *frame = in->readable[side].output;
    return converted;
}

int ff_fovea_pairing_get_picture(void *opaque, FoveaSide side, void *given, FoveaPicture *picture)
{
    DistortedInput *in = opaque;
    const AVFrame *frame = given;
    int ret =
        ff_fovea_supports_format(ff_fovea_frame_format(frame)) ? 0 : make_readable(in, side, &frame);

    if (ret < 0 ||
        (ret = ff_fovea_mapper_map(in->owner->mapper, input_index(in, side), &frame, picture)) < 0)
        return fail(in->owner, ret);
    return FOVEA_OK;
}

/* Sends one frame or the end, and adds what comes out to `output`. */
static int run_deinterlacer(Deinterlacer *d, const AVFrame *frame, void **output, int *count,
                            int capacity)
{
    int ret = ff_fovea_deinterlacer_send(d, frame);

    for (AVFrame *next;
         ret >= 0 && *count < capacity && (ret = ff_fovea_deinterlacer_receive(d, &next)) >= 0;)
        output[(*count)++] = next;
    return ret == AVERROR(EAGAIN) || ret == AVERROR_EOF ? 0 : ret;
}

int ff_fovea_pairing_deinterlace(void *opaque, const FoveaFields *fields, void *const *frames,
                                 int count, void **output)
{
    DistortedInput *in = opaque;
    Pairing *p = in->owner;
    Deinterlacer d = { .graph = NULL };
    Download download = { .input = NULL };
    int made = 0, ret = 0;

    for (int i = 0; i <= count && ret >= 0; i++) {
        const AVFrame *frame = i < count ? frames[i] : NULL;

        if (frame && (ret = ff_fovea_download(&download, &frame)) >= 0 && !i)
            ret = ff_fovea_deinterlacer_open(&d, fields, frame, p->reference.link,
                                             ff_fovea_threads(p->ctx));
        if (ret >= 0)
            ret = run_deinterlacer(&d, frame, output, &made, 2 * count);
    }
    ff_fovea_deinterlacer_close(&d);
    ff_fovea_download_uninit(&download);
    if (ret >= 0)
        return made;
    while (made--)
        av_frame_free((AVFrame **)&output[made]);
    return ret == AVERROR_FILTER_NOT_FOUND || ret == AVERROR_INPUT_CHANGED ? 0 : fail(p, ret);
}
