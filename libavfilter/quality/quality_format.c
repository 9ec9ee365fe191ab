/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Chooses the size, pixel format and colour tags in which a rendition is scored. */
#include <stdio.h>

#include "quality.h"

enum AVPixelFormat ff_quality_find_format(const char *family, int depth)
{
    enum AVPixelFormat format = depth == 8 ? av_get_pix_fmt(family) : AV_PIX_FMT_NONE;
    char name[32];

    for (; format == AV_PIX_FMT_NONE && depth <= FOVEA_MAX_DEPTH; depth++) {
        snprintf(name, sizeof(name), "%s%d", family, depth);
        format = av_get_pix_fmt(name);
    }
    return format;
}

enum AVPixelFormat ff_quality_yuv_format(int log2_width, int log2_height, int depth)
{
    static const char *const families[3][3] = { { "yuv444p", "yuv440p" },
                                                { "yuv422p", "yuv420p" },
                                                { "yuv411p", NULL, "yuv410p" } };
    const char *family = families[log2_width][log2_height];
    const enum AVPixelFormat format =
        family ? ff_quality_find_format(family, depth) : AV_PIX_FMT_NONE;

    return format != AV_PIX_FMT_NONE ? format : ff_quality_find_format("yuv444p", depth);
}

static enum AVColorRange to_av_range(FoveaColorRange range)
{
    if (!range)
        return AVCOL_RANGE_UNSPECIFIED;
    return range == FOVEA_RANGE_FULL ? AVCOL_RANGE_JPEG : AVCOL_RANGE_MPEG;
}

FrameFormat ff_quality_tagged_format(const AVFrame *frame, const AVFilterLink *link, FoveaRect area,
                                     FoveaTags inferred)
{
    const FoveaTags tags = ff_fovea_frame_tags(frame, link);
    FrameFormat fmt = { area.width, area.height, ff_fovea_frame_format(frame),
                        AVCOL_SPC_UNSPECIFIED, AVCOL_RANGE_UNSPECIFIED };

    if (!avfilter_fovea_is_yuv(fmt.format))
        return fmt;
    fmt.matrix =
        ff_fovea_tag_or(AVCOL_SPC_UNSPECIFIED, tags.matrix ? tags.matrix : inferred.matrix);
    fmt.range = to_av_range(tags.range ? tags.range : inferred.range);
    return fmt;
}

/*
 * An untagged YUV reference is taken as limited range, since encoders tag full range but seldom
 * limited. If one input is gray, the other's range is not converted, but RGB must still get one.
 */
static enum AVColorRange scoring_range(const AVFrame *dist_frame, const FrameFormat *dist,
                                       const AVFrame *ref_frame, const FrameFormat *ref)
{
    const int ref_is_gray = avfilter_fovea_is_gray(ref->format);

    if (ref_is_gray || avfilter_fovea_is_gray(dist->format)) {
        const AVFrame *gray = ref_is_gray ? ref_frame : dist_frame;

        if (!avfilter_fovea_is_rgb(ref_is_gray ? dist->format : ref->format))
            return AVCOL_RANGE_UNSPECIFIED;
        return gray->color_range == AVCOL_RANGE_MPEG ? AVCOL_RANGE_MPEG : AVCOL_RANGE_JPEG;
    }
    const enum AVColorRange range = avfilter_fovea_is_yuv(ref->format) ? ref->range : dist->range;

    return range ? range : AVCOL_RANGE_MPEG;
}

static AVRational scored_frame_rate(const DistortedInput *in)
{
    const AVRational own = ff_filter_link(in->input.link)->frame_rate;
    const AVRational reference = ff_fovea_reference_rate(in);
    const int has_own = own.num > 0 && own.den > 0;

    if (reference.num <= 0 || reference.den <= 0)
        return has_own ? own : (AVRational){ 0, 1 };
    return has_own && in->registration->drops_frames && av_cmp_q(own, reference) < 0 ? own
                                                                                     : reference;
}

ScoringFormat ff_quality_scoring_format(const AVFilterContext *ctx, const Rendition *r, int reads)
{
    const QualityContext *s = ctx->priv;
    const DistortedInput *in = r->input;
    const FoveaRect *areas = in->registration->areas;
    const FoveaTags *inferred = in->registration->tags;
    const AVFrame *dist_frame = in->first[FOVEA_DISTORTED], *ref_frame = in->first[FOVEA_REFERENCE];
    const FrameFormat dist = ff_quality_tagged_format(
        dist_frame, ctx->inputs[r->index], areas[FOVEA_DISTORTED], inferred[FOVEA_DISTORTED]);
    const FrameFormat ref =
        ff_quality_tagged_format(ref_frame, ctx->inputs[s->nb_renditions], areas[FOVEA_REFERENCE],
                                 inferred[FOVEA_REFERENCE]);
    const AVPixFmtDescriptor *desc = av_pix_fmt_desc_get(ref.format);
    ScoringFormat fmt = {
        .width = ref.width,
        .height = ref.height,
        .depth = FFMAX(avfilter_fovea_depth(dist.format), avfilter_fovea_depth(ref.format)),
        .is_gray = avfilter_fovea_is_gray(dist.format) || avfilter_fovea_is_gray(ref.format),
        .matrix = avfilter_fovea_is_rgb(ref.format) ? dist.matrix : ref.matrix,
        .range = scoring_range(dist_frame, &dist, ref_frame, &ref),
        .transfer = first_tag(ref_frame->color_trc, inferred[FOVEA_REFERENCE].transfer),
        .frame_rate = scored_frame_rate(in),
        .area = areas[FOVEA_REFERENCE],
        .picture = in->registration->pictures[FOVEA_REFERENCE],
        .inferred = inferred[FOVEA_REFERENCE],
        .fields = in->fields,
    };

    /* FFmpeg's libvmaf filter does not accept gray, and converting it changes the scores. */
    if (s->like_libvmaf && fmt.is_gray) {
        fmt.is_gray = 0;
        fmt.range = dist.range == AVCOL_RANGE_JPEG || ref.range == AVCOL_RANGE_JPEG
                        ? AVCOL_RANGE_JPEG
                        : AVCOL_RANGE_MPEG;
    }
    av_pix_fmt_get_chroma_sub_sample(
        ff_quality_yuv_format(desc->log2_chroma_w, desc->log2_chroma_h, fmt.depth),
        &fmt.log2_chroma_width, &fmt.log2_chroma_height);
    /* Give both inputs the same default tags, or the difference would count as distortion. */
    if (reads & FOVEA_READS_COLOR || avfilter_fovea_is_hdr(fmt.transfer)) {
        const int has_rgb = avfilter_fovea_is_rgb(dist.format) || avfilter_fovea_is_rgb(ref.format);

        fmt.color.matrix = first_tag(ref.matrix, dist.matrix);
        fmt.color.primaries = first_tag(ref_frame->color_primaries, dist_frame->color_primaries);
        fmt.color.transfer = first_tag(first_tag(ref_frame->color_trc, dist_frame->color_trc),
                                       has_rgb ? AVCOL_TRC_IEC61966_2_1 : 0);
    }
    return fmt;
}

void ff_quality_update_format(ScoringFormat *format, FoveaTags inferred)
{
    if (inferred.matrix)
        format->matrix = inferred.matrix;
    if (inferred.range)
        format->range = to_av_range(inferred.range);
}
