/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Reads the stereodepth filter's calibration, and scales it to the size of the views. */
#include <math.h>

#include "stereodepth.h"

/* Smaller relative differences in size are attributed to cropping or rounding. */
#define SIZE_TOLERANCE 0.01

/* Returns the scale factor from the calibration's size to a full-size view's, or 0 on error. */
static double rig_scale(AVFilterContext *ctx, int width, int height)
{
    StereoDepthContext *s = ctx->priv;
    const FoveaStereoRig *rig = &s->rig;

    if (!rig->width || width == rig->width)
        return 1;
    const double scale_x = (double)width / rig->width, scale_y = (double)height / rig->height;
    const int is_cropped = fabs(scale_x - 1) < SIZE_TOLERANCE;

    if (!is_cropped && fabs(scale_x / scale_y - 1) > SIZE_TOLERANCE) {
        av_log(ctx, AV_LOG_ERROR,
               "The calibration is for views of %dx%d, and these are %dx%d: they may be cropped or "
               "stretched. Set focal, baseline and doffs in place of calib\n",
               rig->width, rig->height, width, height);
        return 0;
    }
    DIAGNOSE(&s->base.diag, FOVEA_DIAGNOSTIC_CALIBRATION_RESIZED, ALL_RENDITIONS, FOVEA_WHOLE_VIDEO,
             rig->width, rig->height, width, height, is_cropped ? "cropped" : "scaled");
    return is_cropped ? 1 : scale_x;
}

static int read_calibration(AVFilterContext *ctx)
{
    StereoDepthContext *s = ctx->priv;
    const int wanted = s->rig.first_camera = s->cameras == CAMERAS_GRAY ? 0 : 2;
    const int status = fovea_stereo_read_rig(&s->rig, s->calib, ff_fovea_log_callback, ctx),
              found = s->rig.first_camera;

    if (status < 0 || found < 0)
        return ff_fovea_error(status);
    if (found != wanted && s->cameras != CAMERAS_AUTO)
        return REJECT(
            ctx,
            "The calibration file '%s' lacks the cameras %d and %d, which cameras=%s asks for\n",
            s->calib, wanted, wanted + 1, s->cameras_name);
    DIAGNOSE(&s->base.diag, FOVEA_DIAGNOSTIC_KITTI_CAMERAS, ALL_RENDITIONS, FOVEA_WHOLE_VIDEO,
             found, found + 1, found ? "color" : "gray");
    if (found && s->cameras == CAMERAS_AUTO &&
        avfilter_fovea_is_gray(avfilter_fovea_link_format(ctx->inputs[0])))
        DIAGNOSE(&s->base.diag, FOVEA_DIAGNOSTIC_KITTI_COLOR_ASSUMED, ALL_RENDITIONS,
                 FOVEA_WHOLE_VIDEO);
    return 0;
}

int ff_stereodepth_find_rig(AVFilterContext *ctx)
{
    StereoDepthContext *s = ctx->priv;
    const int is_half_width = s->layout == LAYOUT_SBS_HALF,
              is_half_height = s->layout == LAYOUT_TB_HALF;
    const int ret = s->calib ? read_calibration(ctx) : 0;

    if (ret < 0 || s->rig.focal == 0)
        return ret;
    const double scale =
        rig_scale(ctx, s->params.width << is_half_width, s->params.height << is_half_height) /
        (1 << is_half_width);

    if (scale == 0)
        return AVERROR(EINVAL);
    s->rig.focal *= scale;
    s->rig.doffs *= scale;
    s->drawing.rig = &s->rig;
    av_log(ctx, AV_LOG_INFO, "The rig has focal=%g:baseline=%g:doffs=%g\n", s->rig.focal,
           s->rig.baseline, s->rig.doffs);
    return 0;
}
