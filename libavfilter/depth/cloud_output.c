/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include <math.h>

#include "libavutil/bprint.h"
#include "libavutil/mem.h"

#include "cloud_output.h"

static int convert_to_rgb(CloudOutput *cloud, FilterBase *base, const AVFrame *frame)
{
    int ret = ff_fovea_mapper_download(&base->mapper, base->diag.reference_input, &frame);

    if (ret < 0)
        return ret;
    const FrameFormat from = { frame->width, frame->height, frame->format, frame->colorspace,
                               frame->color_range };
    const FrameFormat to = { frame->width, frame->height, AV_PIX_FMT_RGB24, AVCOL_SPC_RGB,
                             AVCOL_RANGE_JPEG };

    return avfilter_fovea_convert(&cloud->converter, frame, &from, &to, "bilinear",
                                  ff_fovea_threads(base->diag.ctx));
}

static void write_points(const CloudOutput *cloud, FoveaRect area, FILE *file)
{
    const AVFrame *colors = cloud->converter.output;
    const float *at = cloud->points;
    uint64_t count = 0;

    for (size_t i = 0; i < (size_t)area.width * area.height; i++)
        count += !isnan(at[3 * i]);
    fovea_ply_write_header(file, 0, count);
    for (int y = 0; y < area.height; y++) {
        const uint8_t *rgb =
            colors->data[0] + (ptrdiff_t)(area.y + y) * colors->linesize[0] + 3 * area.x;

        for (int x = 0; x < area.width; x++, at += 3, rgb += 3) {
            const FoveaPlyPoint point = { { at[0], at[1], at[2] },
                                          .rgb = { rgb[0], rgb[1], rgb[2] } };

            fovea_ply_write_points(file, 0, &point, !isnan(at[0]));
        }
    }
}

static int write_file(CloudOutput *cloud, FilterBase *base, const char *path, const AVFrame *frame,
                      FoveaRect area)
{
    AVFilterContext *ctx = base->diag.ctx;
    const FoveaOutputParams params = { FOVEA_OUTPUT_PARAMS_INIT, path, FOVEA_OUTPUT_CLOUD,
                                       .log = ff_fovea_log_callback, .log_opaque = ctx };
    const size_t pixels = (size_t)area.width * area.height;
    FoveaOutput *output = NULL;
    int ret;

    if (pixels > cloud->capacity) {
        cloud->capacity = 0;
        if ((ret = av_reallocp_array(&cloud->points, pixels, sizeof(float[3]))) < 0)
            return ret;
        cloud->capacity = pixels;
    }
    if ((ret = convert_to_rgb(cloud, base, frame)) < 0 ||
        (ret = ff_fovea_error(
             cloud->draw(ctx, cloud->points, (ptrdiff_t)sizeof(float[3]) * area.width))) < 0 ||
        (ret = ff_fovea_error(fovea_output_open(&output, &params))) < 0)
        return ret;
    write_points(cloud, area, fovea_output_file(output));
    return ff_fovea_error(fovea_output_commit(&output));
}

int ff_fovea_cloud_write(CloudOutput *cloud, FilterBase *base, const AVFrame *frame, FoveaRect area,
                         int64_t number)
{
    AVBPrint path;
    int ret = 0;

    av_bprint_init(&path, 0, AV_BPRINT_SIZE_UNLIMITED);
    if (ff_fovea_expand_pattern(&path, cloud->path, number) || !cloud->count++)
        ret = av_bprint_is_complete(&path) ? write_file(cloud, base, path.str, frame, area)
                                           : AVERROR(ENOMEM);
    av_bprint_finalize(&path, NULL);
    return ret;
}

void ff_fovea_cloud_uninit(CloudOutput *cloud)
{
    avfilter_fovea_converter_uninit(&cloud->converter);
    av_freep(&cloud->points);
}
