/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Reads the stereodepth filter's calibration, and scales it to the size of the views. */
#include <math.h>

#include "depth_frames.h"
#include "stereodepth.h"

static int check_kitti_cameras(AVFilterContext *ctx, int wanted)
{
    StereoDepthContext *s = ctx->priv;
    const int found = s->rig.kitti_camera;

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

static int check_unit(AVFilterContext *ctx)
{
    const StereoDepthContext *s = ctx->priv;
    const double *t = s->rig.cameras[1].translation;

    if (s->params.baseline == 0 && s->rig.lacks_unit && needs_depth(s))
        return REJECT(ctx,
                      "The calibration's cameras are %g apart, which cannot be metres. Set "
                      "baseline to that distance in metres\n",
                      hypot(hypot(t[0], t[1]), t[2]));
    return 0;
}

static int read_calibration(AVFilterContext *ctx, int width, int height)
{
    StereoDepthContext *s = ctx->priv;
    const FoveaRigParams params = {
        FOVEA_RIG_PARAMS_INIT, s->calib, width, height, s->cameras == CAMERAS_GRAY ? 0 : 2,
        ff_fovea_log_callback, ctx
    };
    int ret = ff_fovea_error(fovea_rig_read(&s->rig, &params));

    if (ret < 0 ||
        (s->rig.kitti_camera >= 0 && (ret = check_kitti_cameras(ctx, params.kitti_camera)) < 0))
        return ret;
    const FoveaCamera before = s->rig.cameras[0];

    ret = ff_fovea_error(fovea_stereo_fit_rig(&s->rig, width, height, ff_fovea_log_callback, ctx));
    if (ret < 0)
        return ret;
    const double scale = s->rig.cameras[0].fx / before.fx;

    if (!before.width && scale == 1 &&
        (ret = ff_fovea_check_unsized_calibration(ctx, (before.cx + 0.5) / width,
                                                  (before.cy + 0.5) / height)) < 0)
        return ret;
    if (scale != 1 || (before.width && before.width != width))
        DIAGNOSE(&s->base.diag, FOVEA_DIAGNOSTIC_CALIBRATION_RESIZED, ALL_RENDITIONS,
                 FOVEA_WHOLE_VIDEO, before.width ? before.width : (int)lrint(width / scale),
                 before.height ? before.height
                               : (int)lrint(height * before.fy / s->rig.cameras[0].fy),
                 width, height, scale == 1 ? "cropped" : "scaled");
    return check_unit(ctx);
}

/* The principal point, which only a point cloud depends on, is taken to be the centre. */
static void rig_from_options(StereoDepthContext *s, int width, int height)
{
    FoveaCamera *c = s->rig.cameras;

    s->rig = (FoveaRig){ FOVEA_RIG_INIT, .camera_count = 2, .has_poses = 1, .is_rectified = 1,
                         .kitti_camera = -1 };
    c[0] = c[1] = (FoveaCamera){ width,
                                 height,
                                 s->focal,
                                 s->focal,
                                 (width - 1) / 2.0,
                                 (height - 1) / 2.0,
                                 .rotation = { { 1, 0, 0 }, { 0, 1, 0 }, { 0, 0, 1 } } };
    c[1].cx += s->doffs;
    c[1].translation[0] = -s->params.baseline;
}

int ff_stereodepth_find_rig(AVFilterContext *ctx)
{
    StereoDepthContext *s = ctx->priv;
    const int squeeze_x = 1 + (s->layout == LAYOUT_SBS_HALF),
              squeeze_y = 1 + (s->layout == LAYOUT_TB_HALF);
    const int width = s->params.width * squeeze_x, height = s->params.height * squeeze_y;
    int ret;

    if (!has_rig(s))
        return 0;
    if (!s->calib)
        rig_from_options(s, width, height);
    else if ((ret = read_calibration(ctx, width, height)) < 0)
        return ret;
    for (FoveaCamera *c = s->rig.cameras; c < s->rig.cameras + 2; c++) {
        c->width = s->params.width;
        c->height = s->params.height;
        c->fx /= squeeze_x;
        c->fy /= squeeze_y;
        c->cx = (c->cx + 0.5) / squeeze_x - 0.5;
        c->cy = (c->cy + 0.5) / squeeze_y - 0.5;
    }
    s->params.rig = &s->rig;
    return 0;
}

void ff_stereodepth_log_rig(AVFilterContext *ctx)
{
    const StereoDepthContext *s = ctx->priv;
    const FoveaStereoInfo *info = fovea_stereo_info(s->stereo);

    if (has_rig(s))
        av_log(ctx, AV_LOG_INFO,
               "The %s has focal=%g:baseline=%g:doffs=%g, and its principal point at (%g, %g)\n",
               s->rig.is_rectified ? "rig" : "rectified rig", info->rig.focal, info->rig.baseline,
               info->rig.doffs, info->rectified.cx, info->rectified.cy);
}
