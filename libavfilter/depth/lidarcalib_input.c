/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Checks that lidarcalib's input is depth, and reads the calibration for it. */
#include <math.h>
#include <string.h>

#include "libavutil/avstring.h"
#include "libavutil/mem.h"

#include "depth_frames.h"
#include "lidarcalib.h"

int ff_lidarcalib_check_format(AVFilterContext *ctx, enum AVPixelFormat format)
{
    if (format == AV_PIX_FMT_GRAYF32LE || format == AV_PIX_FMT_GRAYF32BE ||
        format == AV_PIX_FMT_GRAY16LE || format == AV_PIX_FMT_GRAY16BE)
        return 0;
    if (ff_fovea_backend_of(ctx->inputs[0]->format) != FOVEA_BACKEND_CPU)
        return REJECT(
            ctx,
            "The input is %s, which is not a depth map. FFmpeg converts gray frames for a device "
            "that cannot hold them, so use software frames, and set the backend\n",
            av_get_pix_fmt_name(format));
    return REJECT(
        ctx,
        "The input is %s, which is not a depth map. It must be grayf32 in metres, or gray16 in "
        "metres times depth_scale, as from stereodepth=output=depth or monodepth\n",
        av_get_pix_fmt_name(format));
}

/* A disparity map has the same pixel format as a depth map, so check the filter that made it. */
static int check_stereodepth(AVFilterContext *ctx, AVFilterContext *source)
{
    const LidarCalibContext *s = ctx->priv;
    uint8_t *output = NULL;
    double scale = 0;
    int ret;

    if ((ret = av_opt_get_double(source->priv, "scale", 0, &scale)) < 0 ||
        (ret = av_opt_get(source->priv, "output", 0, &output)) < 0)
        return ret;
    const int is_depth = !av_strcasecmp((const char *)output, "depth");

    av_free(output);
    if (!is_depth || (scale > 0 && scale != s->depth_scale))
        return REJECT(
            ctx,
            "The stereodepth filter does not output metres. It needs output=depth, and a scale "
            "of 0 or equal to depth_scale, which is %g\n",
            s->depth_scale);
    return 0;
}

/* Returns the filter that made the depth maps. */
static AVFilterContext *find_source(const AVFilterLink *link)
{
    while (
        av_match_name(link->src->filter->name, "null,copy,trim,select,setpts,split,crop,hwupload"))
        link = link->src->inputs[0];
    return link->src;
}

static int comes_from_monodepth(const AVFilterLink *link)
{
    while (link->src->nb_inputs &&
           !av_match_name(link->src->filter->name, "monodepth,stereodepth,mvdepth"))
        link = link->src->inputs[0];
    return !strcmp(link->src->filter->name, "monodepth");
}

/* Even a metric model's scale is off by several percent, and differently in each frame. */
int ff_lidarcalib_check_input(AVFilterContext *ctx)
{
    LidarCalibContext *s = ctx->priv;
    AVFilterContext *source = find_source(ctx->inputs[0]);
    const int ret = ff_lidarcalib_check_format(ctx, avfilter_fovea_link_format(ctx->inputs[0]));

    if (ret < 0)
        return ret;
    if (s->params.objective == OBJECTIVE_AUTO)
        s->params.objective = comes_from_monodepth(ctx->inputs[0]) ? FOVEA_OBJECTIVE_RELATIVE
                                                                   : FOVEA_OBJECTIVE_METRIC;
    if (s->params.objective == FOVEA_OBJECTIVE_METRIC &&
        !strcmp(source->filter->name, "stereodepth"))
        return check_stereodepth(ctx, source);
    return 0;
}

/* A lens must not be applied to maps from which an earlier filter has removed it. */
static int check_lens(AVFilterContext *ctx, const FoveaLidarCalibration *c)
{
    const AVFilterContext *source = find_source(ctx->inputs[0]);
    const int has_lens = c->model != FOVEA_CAMERA_PINHOLE ||
                         fabs(c->k1) + fabs(c->k2) + fabs(c->k3) + fabs(c->k4) + fabs(c->k5) +
                                 fabs(c->k6) + fabs(c->p1) + fabs(c->p2) >
                             0;
    int is_undistorted = !strcmp(source->filter->name, "mvdepth");
    uint8_t *view = NULL;

    if (!strcmp(source->filter->name, "stereodepth") &&
        av_opt_get(source->priv, "view", 0, &view) >= 0)
        is_undistorted = !av_strcasecmp((const char *)view, "rectified");
    av_free(view);
    if (has_lens && is_undistorted)
        return REJECT(
            ctx,
            "The calibration has lens distortion, but these maps from %s are undistorted. Give "
            "their own camera, or use stereodepth without view=rectified\n",
            source->filter->name);
    return 0;
}

static int is_resized_upstream(const AVFilterLink *link)
{
    for (; link->src->nb_inputs; link = link->src->inputs[0])
        if (av_match_name(link->src->filter->name, "scale,zscale,crop,pad") &&
            (link->w != link->src->inputs[0]->w || link->h != link->src->inputs[0]->h))
            return 1;
    return 0;
}

int ff_lidarcalib_read_calibration(AVFilterContext *ctx)
{
    LidarCalibContext *s = ctx->priv;
    FoveaLidarCalibration *c = &s->calibration;
    const AVFilterLink *link = ctx->inputs[0];
    const FoveaRect size = ff_fovea_visible_size(link);
    const FoveaPose option_pose = c->pose;
    const int kitti_camera = c->kitti_camera, rig_camera = c->rig_camera;

    c->struct_size = sizeof(*c);
    c->width = size.width;
    c->height = size.height;
    int status = fovea_lidar_read_calibration(c, s->calib, ff_fovea_log_callback, ctx);

    if (status < 0)
        return ff_fovea_error(status);
    if ((c->rig_camera >= 0 && kitti_camera != DEFAULT_KITTI_CAMERA) ||
        (c->rig_camera < 0 && rig_camera))
        return REJECT(ctx,
                      "camera chooses among KITTI's cameras, and rig_camera among those of another "
                      "rig. %s does not apply to '%s'\n",
                      c->rig_camera < 0 ? "rig_camera" : "camera", s->calib);
    if (c->width && (c->width != size.width || c->height != size.height))
        return REJECT(ctx,
                      "The calibration '%s' is for %dx%d pixels, and the depth maps are %dx%d\n",
                      s->calib, c->width, c->height, size.width, size.height);
    FoveaCamera camera = { c->width, c->height, .cx = c->cx, .cy = c->cy };

    if ((status =
             fovea_camera_resize(&camera, size.width, size.height, ff_fovea_log_callback, ctx)) < 0)
        return ff_fovea_error(status);
    if (!c->width && (status = ff_fovea_check_unsized_calibration(ctx, (c->cx + 0.5) / size.width,
                                                                  (c->cy + 0.5) / size.height)) < 0)
        return status;
    /* If the file gives no size, a principal point far from the centre suggests another size. */
    if (!c->width && (is_resized_upstream(link) || fabs(c->cx / size.width - 0.5) > 0.04 ||
                      fabs(c->cy / size.height - 0.5) > 0.1))
        DIAGNOSE(&s->base.diag, FOVEA_DIAGNOSTIC_CALIBRATION_SIZE_UNKNOWN, 0, FOVEA_WHOLE_VIDEO,
                 size.width, size.height, c->cx, c->cy);
    if (c->kitti_camera >= 0)
        DIAGNOSE(&s->base.diag, FOVEA_DIAGNOSTIC_KITTI_CAMERA, 0, FOVEA_WHOLE_VIDEO,
                 c->kitti_camera);
    c->width = size.width;
    c->height = size.height;
    if (s->pose_text) {
        c->has_pose = 1;
        c->pose = option_pose;
    }
    return check_lens(ctx, c);
}
