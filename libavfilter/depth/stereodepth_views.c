/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Where the stereodepth filter finds its two views, and the rig that they are of. */
#include <math.h>

#include "libavutil/stereo3d.h"

#include "stereodepth.h"

/* Two full views make a picture that is wider, or narrower, than any one view. */
#define WIDEST_VIEW    2.5
#define NARROWEST_VIEW 1.25

/* Sizes that differ by less are taken to come from a crop or from rounding. */
#define SAME_SIZE 0.01

static int is_beside(Layout layout)
{
    return layout == LAYOUT_SBS || layout == LAYOUT_SBS_HALF;
}

static int is_stacked(Layout layout)
{
    return layout == LAYOUT_TB || layout == LAYOUT_TB_HALF;
}

static int looks_squeezed(int has_views_beside, double aspect)
{
    return has_views_beside ? aspect < WIDEST_VIEW : aspect > NARROWEST_VIEW;
}

static const AVStereo3D *stereo_tag(const AVFilterLink *link)
{
#if FOVEA_LINKS_HAVE_SIDE_DATA
    const AVFrameSideData *found =
        av_frame_side_data_get(link->side_data, link->nb_side_data, AV_FRAME_DATA_STEREO3D);

    if (found)
        return (const AVStereo3D *)found->data;
#endif
    return NULL;
}

/* The tag does not say whether the views are squeezed. Returns whether the right one is first. */
static int read_tag(AVFilterContext *ctx)
{
    StereoDepthContext *s = ctx->priv;
    const AVFilterLink *link = ctx->inputs[0];
    const AVStereo3D *tag = stereo_tag(link);

    if (!tag) {
        av_log(ctx, AV_LOG_ERROR,
               "layout=auto needs Stereo3D side data, %s. Set layout to sbs, tb, sbs_half or "
               "tb_half\n",
               FOVEA_LINKS_HAVE_SIDE_DATA ? "and this video has none"
                                          : "which filters cannot see in time before FFmpeg 8");
        return AVERROR(EINVAL);
    }
    if (tag->type != AV_STEREO3D_SIDEBYSIDE && tag->type != AV_STEREO3D_TOPBOTTOM) {
        av_log(ctx, AV_LOG_ERROR,
               "The video's Stereo3D side data says '%s'. Only views side by side or on top of "
               "each other can be read; the stereo3d filter converts other packings, and MV-HEVC's "
               "views are two inputs\n",
               av_stereo3d_type_name(tag->type));
        return AVERROR(EINVAL);
    }
    const int beside = tag->type == AV_STEREO3D_SIDEBYSIDE,
              is_inverted = !!(tag->flags & AV_STEREO3D_FLAG_INVERT);
    const int is_half = looks_squeezed(beside, (double)link->w / link->h);

    s->layout =
        beside ? (is_half ? LAYOUT_SBS_HALF : LAYOUT_SBS) : (is_half ? LAYOUT_TB_HALF : LAYOUT_TB);
    DIAGNOSE(&s->results.diag, FOVEA_DIAGNOSTIC_LAYOUT_DETECTED, ALL_RENDITIONS, FOVEA_WHOLE_VIDEO,
             beside ? (is_half ? "sbs_half" : "sbs") : (is_half ? "tb_half" : "tb"),
             is_inverted ? "right" : "left");
    if (is_half && beside && (s->calib || s->rig.focal > 0))
        DIAGNOSE(&s->results.diag, FOVEA_DIAGNOSTIC_HALF_WIDTH_ASSUMED, ALL_RENDITIONS,
                 FOVEA_WHOLE_VIDEO);
    return is_inverted;
}

/* Matroska gives the pixels of squeezed views their true shape already. */
static AVRational pixel_shape(Layout layout, const AVFilterLink *link)
{
    const AVRational given = link->sample_aspect_ratio,
                     known = given.num ? given : (AVRational){ 1, 1 };
    const double stretch = av_q2d(known);

    if (layout == LAYOUT_SBS_HALF && stretch < 2)
        return av_mul_q(known, (AVRational){ 2, 1 });
    if (layout == LAYOUT_TB_HALF && stretch > 0.5)
        return av_mul_q(known, (AVRational){ 1, 2 });
    return given;
}

int ff_stereodepth_find_views(AVFilterContext *ctx, AVRational *sample_aspect_ratio)
{
    StereoDepthContext *s = ctx->priv;
    const AVFilterLink *first = ctx->inputs[0], *last = ctx->inputs[ctx->nb_inputs - 1];
    const int is_inverted = s->layout == LAYOUT_AUTO ? read_tag(ctx) : 0;
    const int beside = is_beside(s->layout), stacked = is_stacked(s->layout);

    if (is_inverted < 0)
        return is_inverted;
    if (first->w != last->w || first->h != last->h) {
        av_log(ctx, AV_LOG_ERROR, "The views differ in size: the %s is %dx%d and the %s %dx%d\n",
               role_of_input(&s->results.diag, 0), first->w, first->h,
               role_of_input(&s->results.diag, 1), last->w, last->h);
        return AVERROR(EINVAL);
    }
    if ((beside && first->w % 2) || (stacked && first->h % 2)) {
        av_log(ctx, AV_LOG_ERROR,
               "A picture of %dx%d cannot hold two views of one size: its %s is odd\n", first->w,
               first->h, beside ? "width" : "height");
        return AVERROR(EINVAL);
    }
    s->params.width = first->w >> beside;
    s->params.height = first->h >> stacked;
    if (beside)
        s->params.packing =
            is_inverted != s->swap ? FOVEA_PACKING_RIGHT_LEFT : FOVEA_PACKING_LEFT_RIGHT;
    if (stacked)
        s->params.packing =
            is_inverted != s->swap ? FOVEA_PACKING_RIGHT_ON_TOP : FOVEA_PACKING_LEFT_ON_TOP;
    *sample_aspect_ratio = pixel_shape(s->layout, first);
    return 0;
}

/* The factor from a calibration's pixels to those of a view that is not squeezed; or 0. */
static double rig_scale(AVFilterContext *ctx, int width, int height)
{
    StereoDepthContext *s = ctx->priv;
    const FoveaStereoRig *rig = &s->rig;

    if (!rig->width || width == rig->width)
        return 1;
    const double across = (double)width / rig->width, down = (double)height / rig->height;
    const int is_cropped = fabs(across - 1) < SAME_SIZE;

    if (!is_cropped && fabs(across / down - 1) > SAME_SIZE) {
        av_log(ctx, AV_LOG_ERROR,
               "The calibration is for views of %dx%d, and these are %dx%d: they may be cropped or "
               "stretched. Set focal, baseline and doffs in place of calib\n",
               rig->width, rig->height, width, height);
        return 0;
    }
    DIAGNOSE(&s->results.diag, FOVEA_DIAGNOSTIC_CALIBRATION_RESIZED, ALL_RENDITIONS,
             FOVEA_WHOLE_VIDEO, rig->width, rig->height, width, height,
             is_cropped ? "cropped" : "scaled");
    return is_cropped ? 1 : across;
}

static int read_calibration(AVFilterContext *ctx)
{
    StereoDepthContext *s = ctx->priv;
    const int wanted = s->rig.first_camera = s->cameras == CAMERAS_GRAY ? 0 : 2;
    const int status = fovea_stereo_read_rig(&s->rig, s->calib, ff_fovea_log_callback, ctx),
              found = s->rig.first_camera;

    if (status < 0 || found < 0)
        return ff_fovea_error(status);
    if (found != wanted && s->cameras != CAMERAS_AUTO) {
        av_log(ctx, AV_LOG_ERROR,
               "The calibration file '%s' lacks the cameras %d and %d, which cameras=%s asks for\n",
               s->calib, wanted, wanted + 1, s->cameras_name);
        return AVERROR(EINVAL);
    }
    DIAGNOSE(&s->results.diag, FOVEA_DIAGNOSTIC_KITTI_CAMERAS, ALL_RENDITIONS, FOVEA_WHOLE_VIDEO,
             found, found + 1, found ? "color" : "gray");
    if (found && s->cameras == CAMERAS_AUTO &&
        avfilter_fovea_is_gray(avfilter_fovea_link_format(ctx->inputs[0])))
        DIAGNOSE(&s->results.diag, FOVEA_DIAGNOSTIC_KITTI_COLOR_ASSUMED, ALL_RENDITIONS,
                 FOVEA_WHOLE_VIDEO);
    return 0;
}

int ff_stereodepth_find_rig(AVFilterContext *ctx)
{
    StereoDepthContext *s = ctx->priv;
    const int is_narrowed = s->layout == LAYOUT_SBS_HALF, is_lowered = s->layout == LAYOUT_TB_HALF;
    const int ret = s->calib ? read_calibration(ctx) : 0;

    if (ret < 0 || s->rig.focal == 0)
        return ret;
    const double scale =
        rig_scale(ctx, s->params.width << is_narrowed, s->params.height << is_lowered) /
        (1 << is_narrowed);

    if (scale == 0)
        return AVERROR(EINVAL);
    s->rig.focal *= scale;
    s->rig.doffs *= scale;
    s->drawing.rig = &s->rig;
    av_log(ctx, AV_LOG_INFO, "The rig has focal=%g:baseline=%g:doffs=%g\n", s->rig.focal,
           s->rig.baseline, s->rig.doffs);
    return 0;
}
