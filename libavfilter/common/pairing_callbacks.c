/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Gives libfovea's pairing the pixels of AVFrames, unchanged or deinterlaced. */
#include "pairing.h"

/* Saves an AVERROR for the caller of libfovea, and returns a FoveaStatus for libfovea itself. */
static int save_error(Pairing *p, int error)
{
    p->error = error;
    return error == AVERROR(ENOMEM) ? FOVEA_ERROR_MEMORY : FOVEA_ERROR_INVALID;
}

/* Registration is still checking the colour tags, so the conversion must not depend on them. */
static int convert_to_supported(DistortedInput *in, FoveaSide side, const AVFrame **frame)
{
    int ret = ff_fovea_mapper_download(in->owner->mapper, input_index(in, side), frame);

    if (ret < 0)
        return ret;
    const AVFrame *src = *frame;
    const int is_rgb = avfilter_fovea_is_rgb(src->format);
    const int is_gray = avfilter_fovea_is_gray(src->format);
    const FrameFormat from = { src->width, src->height, src->format,
                               is_rgb ? AVCOL_SPC_RGB : AVCOL_SPC_UNSPECIFIED,
                               is_rgb || is_gray ? AVCOL_RANGE_JPEG : src->color_range };
    FrameFormat to = from;

    to.format = is_rgb ? AV_PIX_FMT_GBRP : (is_gray ? AV_PIX_FMT_GRAY8 : AV_PIX_FMT_YUV422P);
    if ((ret = avfilter_fovea_convert(&in->converters[side], src, &from, &to, "bilinear", 1)) < 0)
        return ret;
    *frame = in->converters[side].output;
    return 0;
}

int ff_fovea_pairing_get_picture(void *opaque, FoveaSide side, void *frame, FoveaPicture *picture)
{
    DistortedInput *in = opaque;
    const AVFrame *src = frame;
    int ret;

    if (!ff_fovea_supports_format(ff_fovea_frame_format(src)) &&
        (ret = convert_to_supported(in, side, &src)) < 0)
        return save_error(in->owner, ret);
    if ((ret = ff_fovea_mapper_map(in->owner->mapper, input_index(in, side), &src, picture)) < 0)
        return save_error(in->owner, ret);
    return FOVEA_OK;
}

/* Sends one frame, or NULL for the end, and appends the resulting frames to `output`. */
static int run_deinterlacer(Deinterlacer *d, const AVFrame *frame, void **output, int *count,
                            int capacity)
{
    int ret = ff_fovea_deinterlacer_send(d, frame);
    AVFrame *next;

    while (ret >= 0 && *count < capacity && (ret = ff_fovea_deinterlacer_receive(d, &next)) >= 0)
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
    int nb_output = 0, ret;

    for (int i = 0; i < count; i++) {
        const AVFrame *frame = frames[i];

        if ((ret = ff_fovea_download(&download, &frame)) < 0)
            goto end;
        if (!i && (ret = ff_fovea_deinterlacer_open(&d, fields, frame, p->reference.link,
                                                    ff_fovea_threads(p->ctx))) < 0)
            goto end;
        if ((ret = run_deinterlacer(&d, frame, output, &nb_output, 2 * count)) < 0)
            goto end;
    }
    ret = run_deinterlacer(&d, NULL, output, &nb_output, 2 * count);

end:
    ff_fovea_deinterlacer_close(&d);
    ff_fovea_download_uninit(&download);
    if (ret >= 0)
        return nb_output;
    for (int i = 0; i < nb_output; i++)
        av_frame_free((AVFrame **)&output[i]);
    if (ret == AVERROR_FILTER_NOT_FOUND || ret == AVERROR_INPUT_CHANGED)
        return 0;
    return save_error(p, ret);
}
