/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Determines how the stereodepth filter's two views are packed, and their size. */
#include "libavutil/stereo3d.h"

#include "stereodepth.h"

/* Aspect ratios of a single view. A picture of two full-size views lies outside this range. */
#define MAX_VIEW_ASPECT 2.5
#define MIN_VIEW_ASPECT 1.25

static int is_side_by_side(Layout layout)
{
    return layout == LAYOUT_SBS || layout == LAYOUT_SBS_HALF;
}

static int is_top_bottom(Layout layout)
{
    return layout == LAYOUT_TB || layout == LAYOUT_TB_HALF;
}

/* A JPS photograph, which has JPEG's colours, has views of full size and of any shape. */
static int is_half_size(int side_by_side, const AVFilterLink *link)
{
    const FoveaRect size = ff_fovea_visible_size(link);
    const double aspect = (double)size.width / size.height;

    if (link->color_range == AVCOL_RANGE_JPEG && link->colorspace == AVCOL_SPC_BT470BG)
        return 0;
    return side_by_side ? aspect < MAX_VIEW_ASPECT : aspect > MIN_VIEW_ASPECT;
}

static const AVStereo3D *get_stereo3d(const AVFilterLink *link)
{
#if FOVEA_LINKS_HAVE_SIDE_DATA
    const AVFrameSideData *side_data =
        av_frame_side_data_get(link->side_data, link->nb_side_data, AV_FRAME_DATA_STEREO3D);

    if (side_data)
        return (const AVStereo3D *)side_data->data;
#endif
    return NULL;
}

/*
 * Resolves layout=auto from the Stereo3D side data. That does not say whether the views are half
 * size, so the aspect ratio decides. Returns 1 if the right view is first, 0, or an AVERROR.
 */
static int detect_layout(AVFilterContext *ctx)
{
    StereoDepthContext *s = ctx->priv;
    const AVFilterLink *link = ctx->inputs[0];
    const AVStereo3D *stereo3d = get_stereo3d(link);

    if (!stereo3d)
        return REJECT(
            ctx,
            "layout=auto needs Stereo3D side data, %s. Set layout to sbs, tb, sbs_half or "
            "tb_half. For an MPO file, use -lavfi and no layout\n",
            FOVEA_LINKS_HAVE_SIDE_DATA ? "and this video has none"
                                       : "which filters cannot see in time before FFmpeg 8");
    if (stereo3d->type != AV_STEREO3D_SIDEBYSIDE && stereo3d->type != AV_STEREO3D_TOPBOTTOM)
        return REJECT(
            ctx,
            "The video's Stereo3D side data says '%s', and only side-by-side and top-bottom "
            "packing are supported. Convert it with the stereo3d filter, or give MV-HEVC's "
            "views as two inputs\n",
            av_stereo3d_type_name(stereo3d->type));
    const int side_by_side = stereo3d->type == AV_STEREO3D_SIDEBYSIDE,
              is_inverted = !!(stereo3d->flags & AV_STEREO3D_FLAG_INVERT);
    const int is_half = is_half_size(side_by_side, link);

    s->layout = side_by_side ? (is_half ? LAYOUT_SBS_HALF : LAYOUT_SBS)
                             : (is_half ? LAYOUT_TB_HALF : LAYOUT_TB);
    DIAGNOSE(&s->base.diag, FOVEA_DIAGNOSTIC_LAYOUT_DETECTED, ALL_RENDITIONS, FOVEA_WHOLE_VIDEO,
             side_by_side ? (is_half ? "sbs_half" : "sbs") : (is_half ? "tb_half" : "tb"),
             is_inverted ? "right" : "left");
    if (is_half && side_by_side && has_rig(s))
        DIAGNOSE(&s->base.diag, FOVEA_DIAGNOSTIC_HALF_WIDTH_ASSUMED, ALL_RENDITIONS,
                 FOVEA_WHOLE_VIDEO);
    return is_inverted;
}

/* The sample aspect ratio of a view. Matroska has already corrected it for half-size views. */
static AVRational view_sar(Layout layout, const AVFilterLink *link)
{
    const AVRational link_sar = link->sample_aspect_ratio,
                     sar = link_sar.num ? link_sar : (AVRational){ 1, 1 };
    const double stretch = av_q2d(sar);

    if (layout == LAYOUT_SBS_HALF && stretch < 2)
        return av_mul_q(sar, (AVRational){ 2, 1 });
    if (layout == LAYOUT_TB_HALF && stretch > 0.5)
        return av_mul_q(sar, (AVRational){ 1, 2 });
    return link_sar;
}

static int is_tagged_right_first(const AVFilterLink *link)
{
    const AVStereo3D *stereo3d = get_stereo3d(link);

    return stereo3d && (stereo3d->flags & AV_STEREO3D_FLAG_INVERT);
}

int ff_stereodepth_find_views(AVFilterContext *ctx, AVRational *sample_aspect_ratio)
{
    StereoDepthContext *s = ctx->priv;
    const AVFilterLink *link = ctx->inputs[0];
    const FoveaRect first = ff_fovea_visible_size(link),
                    last = ff_fovea_visible_size(ctx->inputs[ctx->nb_inputs - 1]);
    const int is_inverted = s->layout == LAYOUT_AUTO ? detect_layout(ctx) : 0;
    const int side_by_side = is_side_by_side(s->layout), top_bottom = is_top_bottom(s->layout);

    if (is_inverted < 0)
        return is_inverted;
    if (first.width != last.width || first.height != last.height)
        return REJECT(ctx, "The views differ in size: the %s is %dx%d and the %s %dx%d\n",
                      role_of_input(&s->base.diag, 0), first.width, first.height,
                      role_of_input(&s->base.diag, 1), last.width, last.height);
    if ((side_by_side && first.width % 2) || (top_bottom && first.height % 2))
        return REJECT(ctx, "A picture of %dx%d cannot hold two views of one size: its %s is odd\n",
                      first.width, first.height, side_by_side ? "width" : "height");
    s->ignores_tagged_order =
        (side_by_side || top_bottom) && !is_inverted && !s->swap && is_tagged_right_first(link);
    s->params.width = first.width >> side_by_side;
    s->params.height = first.height >> top_bottom;
    if (side_by_side)
        s->params.packing =
            is_inverted != s->swap ? FOVEA_PACKING_RIGHT_LEFT : FOVEA_PACKING_LEFT_RIGHT;
    if (top_bottom)
        s->params.packing =
            is_inverted != s->swap ? FOVEA_PACKING_RIGHT_ON_TOP : FOVEA_PACKING_LEFT_ON_TOP;
    *sample_aspect_ratio = view_sar(s->layout, link);
    s->params.pixel_aspect = av_q2d(*sample_aspect_ratio);
    return 0;
}
