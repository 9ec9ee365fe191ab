/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include <string.h>

#include "libavutil/avstring.h"
#include "libavutil/opt.h"

#include "upstream_scale.h"

/* Returns the input of the filter that feeds this link if it has the given name, or else NULL. */
static const AVFilterLink *upstream_input(const AVFilterLink *link, const char *filter)
{
    return strcmp(link->src->filter->name, filter) != 0 ? NULL : link->src->inputs[0];
}

static int has_same_format(const AVFilterLink *a, const AVFilterLink *b)
{
    return avfilter_fovea_link_format(a) == avfilter_fovea_link_format(b) &&
           a->colorspace == b->colorspace && a->color_range == b->color_range;
}

/* Whether the filter that feeds this link, such as crop, leaves hardware frames in their format. */
static int keeps_hardware_format(const AVFilterLink *link)
{
    const AVFilterLink *input = link->src->nb_inputs == 1 ? link->src->inputs[0] : NULL;

    return input && av_pix_fmt_desc_get(input->format)->flags & AV_PIX_FMT_FLAG_HWACCEL &&
           input->format == link->format && has_same_format(input, link);
}

/* Skips an upload: FFmpeg silently converts before it if the device lacks the format. */
static const AVFilterLink *before_upload(const AVFilterLink *link)
{
    while (keeps_hardware_format(link))
        link = link->src->inputs[0];
    return av_match_name(link->src->filter->name, "hwupload,hwupload_cuda") ? link->src->inputs[0]
                                                                            : link;
}

/*
 * Returns the input of the scale filter, explicit or auto-inserted, that feeds this link, or NULL.
 */
static const AVFilterLink *before_scaling(const AVFilterLink *link)
{
    link = before_upload(link);
    for (const AVFilterLink *input; (input = upstream_input(link, "format"));)
        link = input;
    return upstream_input(link, "scale");
}

SourceFormat ff_fovea_source_format(const AVFilterLink *link, int search_upstream)
{
    static const char *const transparent_filters =
        "scale,zscale,format,copy,fps,framestep,null,select,setdar,setparams,setpts,setrange,"
        "setsar,settb,split,trim,hwdownload,hwmap,hwupload,hwupload_cuda,scale_cuda,scale_npp,"
        "scale_vulkan";
    SourceFormat source = { link->w, link->h,
                            avfilter_fovea_depth(avfilter_fovea_link_format(link)) };

    while (search_upstream && av_match_name(link->src->filter->name, transparent_filters)) {
        link = link->src->inputs[0];
        source.width = FFMIN(source.width, link->w);
        source.height = FFMIN(source.height, link->h);
        source.depth = FFMIN(source.depth, avfilter_fovea_depth(avfilter_fovea_link_format(link)));
    }
    return source;
}

static int is_yuv(const AVFilterLink *link)
{
    return avfilter_fovea_is_yuv(avfilter_fovea_link_format(link));
}

/* Whether a scale filter has just converted RGB to YUV. Untagged, that is limited-range BT.601. */
static int converted_from_rgb(const AVFilterLink *link)
{
    const AVFilterLink *before = before_scaling(link);

    return is_yuv(link) && before && avfilter_fovea_is_rgb(avfilter_fovea_link_format(before));
}

/*
 * A buffer source lets format negotiation turn an unknown range into limited, and then tags its
 * frames so. That happens whenever the other input is tagged.
 */
static int range_was_assumed(const AVFilterLink *link)
{
    int64_t range = 0;

    for (; link->src->nb_inputs == 1; link = link->src->inputs[0]) {
        const AVFilterContext *filter = link->src;
        const AVFilterLink *input = filter->inputs[0];

        if (av_match_name(filter->filter->name,
                          "setparams,setrange,colorspace,zscale,libplacebo") ||
            !is_yuv(input) || input->color_range == AVCOL_RANGE_JPEG)
            return 0;
        if (!strcmp(filter->filter->name, "scale") &&
            (av_opt_get_int(filter->priv, "out_range", 0, &range) < 0 || range))
            return 0;
    }
    return !strcmp(link->src->filter->name, "buffer") &&
           av_opt_get_int(link->src->priv, "range", 0, &range) >= 0 && !range;
}

FoveaTags ff_fovea_frame_tags(const AVFrame *frame, const AVFilterLink *link)
{
    const int was_rgb = converted_from_rgb(link);
    FoveaTags tags = { .transfer = avfilter_fovea_tag(frame->color_trc) };

    if (!avfilter_fovea_is_yuv(ff_fovea_frame_format(frame)))
        return tags;
    tags.matrix = avfilter_fovea_tag(frame->colorspace);
    if (!tags.matrix && was_rgb)
        tags.matrix = AVCOL_SPC_BT470BG;
    if (frame->color_range == AVCOL_RANGE_JPEG)
        tags.range = FOVEA_RANGE_FULL;
    else if (frame->color_range == AVCOL_RANGE_MPEG ? !range_was_assumed(link)
                                                    : frame->color_range || was_rgb)
        tags.range = FOVEA_RANGE_LIMITED;
    return tags;
}

static enum AVColorSpace link_matrix(const AVFilterLink *link)
{
    if (link->colorspace == AVCOL_SPC_UNSPECIFIED && converted_from_rgb(link))
        return AVCOL_SPC_BT470BG;
    return ff_fovea_canonical_matrix(link->colorspace);
}

static int matrix_was_changed(const AVFilterLink *link)
{
    const AVFilterLink *before = before_scaling(link);
    return before && is_yuv(before) && is_yuv(link) && link_matrix(before) != link_matrix(link);
}

/* An encoder's format constraints propagate back through our filter, and can cause this too. */
static void diagnose_scaling(Diagnostics *diag, int rendition, const AVFilterLink *link,
                             const char *role)
{
    const AVFilterLink *before = before_scaling(link);

    if (!before || has_same_format(before, link))
        return;
    const int is_explicit = !av_strstart(before_upload(link)->src->name, "auto_scale", NULL);
    DIAGNOSE(diag,
             is_explicit ? FOVEA_DIAGNOSTIC_CONVERTED_UPSTREAM
                         : FOVEA_DIAGNOSTIC_AUTO_CONVERTED_UPSTREAM,
             rendition, FOVEA_WHOLE_VIDEO, role,
             av_get_pix_fmt_name(avfilter_fovea_link_format(before)),
             av_color_space_name(before->colorspace), av_color_range_name(before->color_range),
             av_get_pix_fmt_name(avfilter_fovea_link_format(link)),
             av_color_space_name(link_matrix(link)), av_color_range_name(link->color_range));
}

/*
 * A gray or untagged input is assumed to have the other input's range and matrix. Reports the
 * upstream conversions that make this assumption wrong.
 */
static void diagnose_one_sided_conversion(Diagnostics *diag, int rendition,
                                          const AVFilterLink *link, const AVFilterLink *other,
                                          const char *role)
{
    const AVFilterLink *before = before_scaling(link);

    if (!is_yuv(other))
        return;
    if (avfilter_fovea_is_gray(avfilter_fovea_link_format(link)) && before &&
        !avfilter_fovea_is_gray(avfilter_fovea_link_format(before)) &&
        other->color_range != AVCOL_RANGE_JPEG)
        DIAGNOSE(diag, FOVEA_DIAGNOSTIC_MADE_GRAY_UPSTREAM, rendition, FOVEA_WHOLE_VIDEO, role);
    if (matrix_was_changed(link) && link_matrix(other) == AVCOL_SPC_UNSPECIFIED)
        DIAGNOSE(diag, FOVEA_DIAGNOSTIC_MATRIX_CHANGED_UPSTREAM, rendition, FOVEA_WHOLE_VIDEO, role,
                 av_color_space_name(link_matrix(link)));
}

void ff_fovea_diagnose_upstream(Diagnostics *diag)
{
    AVFilterLink *const *inputs = diag->ctx->inputs;
    const AVFilterLink *reference = inputs[diag->nb_renditions];

    for (int r = 0; r < diag->nb_renditions; r++) {
        diagnose_scaling(diag, r, inputs[r], "distorted");
        diagnose_one_sided_conversion(diag, r, inputs[r], reference, "distorted");
        diagnose_one_sided_conversion(diag, r, reference, inputs[r], "reference");
    }
    diagnose_scaling(diag, ALL_RENDITIONS, reference, "reference");
}
