/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Writes the stereodepth filter's point clouds, coloured from the left view. */
#include <math.h>

#include "libavutil/bprint.h"
#include "libavutil/mem.h"

#include "../common/formats.h"
#include "stereodepth.h"

static int convert_to_rgb(StereoDepthContext *s, const AVFrame *frame)
{
    int ret = ff_fovea_mapper_download(&s->base.mapper, s->base.diag.reference_input, &frame);

    if (ret < 0)
        return ret;
    const FrameFormat from = { frame->width, frame->height, frame->format, frame->colorspace,
                               frame->color_range };
    const FrameFormat to = { frame->width, frame->height, AV_PIX_FMT_RGB24, AVCOL_SPC_RGB,
                             AVCOL_RANGE_JPEG };

    return avfilter_fovea_convert(&s->cloud.converter, frame, &from, &to, "bilinear",
                                  s->params.threads);
}

static void write_points(const StereoDepthContext *s, FILE *file)
{
    const int width = s->params.width, height = s->params.height;
    const int left = s->params.packing == FOVEA_PACKING_RIGHT_LEFT ? width : 0,
              top = s->params.packing == FOVEA_PACKING_RIGHT_ON_TOP ? height : 0;
    const AVFrame *colors = s->cloud.converter.output;
    const float *at = s->cloud.points;
    uint64_t count = 0;

    for (size_t i = 0; i < (size_t)width * height; i++)
        count += !isnan(at[3 * i]);
    fovea_ply_write_header(file, 0, count);
    for (int y = 0; y < height; y++) {
        const uint8_t *rgb =
            colors->data[0] + (ptrdiff_t)(top + y) * colors->linesize[0] + 3 * left;

        for (int x = 0; x < width; x++, at += 3, rgb += 3) {
            const FoveaPlyPoint point = { { at[0], at[1], at[2] },
                                          .rgb = { rgb[0], rgb[1], rgb[2] } };

            fovea_ply_write_points(file, 0, &point, !isnan(at[0]));
        }
    }
}

static int write_file(AVFilterContext *ctx, const char *path, const AVFrame *left)
{
    StereoDepthContext *s = ctx->priv;
    const FoveaOutputParams params = { FOVEA_OUTPUT_PARAMS_INIT, path, FOVEA_OUTPUT_CLOUD,
                                       .log = ff_fovea_log_callback, .log_opaque = ctx };
    const size_t stride = sizeof(float[3]) * s->params.width;
    FoveaOutput *output = NULL;
    int ret;

    if (!s->cloud.points && !(s->cloud.points = av_malloc_array(s->params.height, stride)))
        return AVERROR(ENOMEM);
    const FoveaStereoDrawing drawing = { FOVEA_STEREO_DRAWING_INIT, FOVEA_STEREO_POINTS,
                                         .data = s->cloud.points, .stride = (ptrdiff_t)stride };

    if ((ret = convert_to_rgb(s, left)) < 0 ||
        (ret = ff_fovea_error(fovea_stereo_draw(s->stereo, &drawing))) < 0 ||
        (ret = ff_fovea_error(fovea_output_open(&output, &params))) < 0)
        return ret;
    write_points(s, fovea_output_file(output));
    return ff_fovea_error(fovea_output_commit(&output));
}

int ff_stereodepth_write_cloud(AVFilterContext *ctx, const AVFrame *left, int64_t number)
{
    StereoDepthContext *s = ctx->priv;
    AVBPrint path;
    int ret = 0;

    av_bprint_init(&path, 0, AV_BPRINT_SIZE_UNLIMITED);
    if (ff_fovea_expand_pattern(&path, s->cloud.path, number) || !s->cloud.count++)
        ret = av_bprint_is_complete(&path) ? write_file(ctx, path.str, left) : AVERROR(ENOMEM);
    av_bprint_finalize(&path, NULL);
    return ret;
}
