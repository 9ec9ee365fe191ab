/* Whether the two inputs of the quality filter can be compared as they are. */
#include <string.h>

#include "quality.h"

static const char *const roles[NB_INPUTS] = { "distorted", "reference" };

static int depth_of(const AVFilterLink *link)
{
    return av_pix_fmt_desc_get(link->format)->comp[0].depth;
}

/* The input of a scale filter, the user's or FFmpeg's, that feeds this link. */
static const AVFilterLink *before_scaling(const AVFilterLink *link)
{
    return strcmp(link->src->filter->name, "scale") != 0 ? NULL : link->src->inputs[0];
}

static int is_rgb(const AVFilterLink *link)
{
    return link &&
           av_pix_fmt_desc_get(link->format)->flags & (AV_PIX_FMT_FLAG_RGB | AV_PIX_FMT_FLAG_PAL);
}

static int is_gray(const AVFilterLink *link)
{
    return av_pix_fmt_desc_get(link->format)->nb_components == 1;
}

/* Whether the YUV that is scored was made from RGB with no matrix or range asked for. */
static int is_made_by_default(const AVFilterLink *link, int is_tagged)
{
    return is_rgb(link) || (!is_tagged && is_rgb(before_scaling(link)));
}

/* FFmpeg tags all gray as full range, whatever it holds; and makes limited range of RGB. */
static enum AVColorRange range_of(const AVFilterLink *link)
{
    if (is_gray(link))
        return AVCOL_RANGE_UNSPECIFIED;
    if (is_made_by_default(link, link->color_range != AVCOL_RANGE_UNSPECIFIED))
        return AVCOL_RANGE_MPEG;
    return link->color_range;
}

/* BT.601 has two names, and is what FFmpeg makes of RGB. */
static enum AVColorSpace matrix_of(const AVFilterLink *link)
{
    if (link->colorspace == AVCOL_SPC_SMPTE170M ||
        is_made_by_default(link, link->colorspace != AVCOL_SPC_UNSPECIFIED))
        return AVCOL_SPC_BT470BG;
    return link->colorspace;
}

static int reads(const AVFilterContext *ctx, int what)
{
    const QualityContext *s = ctx->priv;
    return fovea_quality_info(s->quality)->reads & what;
}

int ff_quality_describe_inputs(AVFilterContext *ctx, FoveaQualityParams *params)
{
    QualityContext *s = ctx->priv;
    const AVFilterLink *dis = ctx->inputs[INPUT_DISTORTED], *ref = ctx->inputs[INPUT_REFERENCE];

    if (dis->w != ref->w || dis->h != ref->h) {
        av_log(ctx, AV_LOG_ERROR,
               "The distorted video (first input) is %dx%d and the reference (last input) %dx%d. "
               "Scale the distorted one first: [0:v]scale=%d:%d:flags=bicubic[d];[d][1:v]quality\n",
               dis->w, dis->h, ref->w, ref->h, ref->w, ref->h);
        return AVERROR(EINVAL);
    }
    for (int i = 0; i < NB_INPUTS; i++)
        s->inputs[i] = (FoveaReportInput){
            FOVEA_REPORT_INPUT_INIT,
            .role = roles[i],
            .pixel_format = av_get_pix_fmt_name(ctx->inputs[i]->format),
            .width = ref->w,
            .height = ref->h,
        };
    params->width = ref->w;
    params->height = ref->h;
    params->depth = FFMAX(depth_of(dis), depth_of(ref));
    params->layout = is_gray(dis) || is_gray(ref) ? FOVEA_LAYOUT_GRAY : FOVEA_LAYOUT_PLANAR;
    return av_pix_fmt_get_chroma_sub_sample(ref->format, &params->log2_chroma_width,
                                            &params->log2_chroma_height);
}

int ff_quality_check_inputs(AVFilterContext *ctx)
{
    const AVFilterLink *dis = ctx->inputs[INPUT_DISTORTED], *ref = ctx->inputs[INPUT_REFERENCE];
    const AVPixFmtDescriptor *ours = av_pix_fmt_desc_get(ff_quality_yuv_format(dis->format));
    const AVPixFmtDescriptor *wanted = av_pix_fmt_desc_get(ff_quality_yuv_format(ref->format));

    if (reads(ctx, READS_YUV) && range_of(dis) != AVCOL_RANGE_UNSPECIFIED &&
        range_of(ref) != AVCOL_RANGE_UNSPECIFIED && range_of(dis) != range_of(ref)) {
        av_log(ctx, AV_LOG_ERROR,
               "The distorted video (first input) has %s range and the reference (last input) %s. "
               "Convert the distorted one first: "
               "[0:v]scale=out_range=%s,format=%s[d];[d][1:v]quality\n",
               av_color_range_name(range_of(dis)), av_color_range_name(range_of(ref)),
               av_color_range_name(range_of(ref)), wanted->name);
        return AVERROR(EINVAL);
    }
    if (reads(ctx, FOVEA_READS_CHROMA) && (ours->log2_chroma_w != wanted->log2_chroma_w ||
                                           ours->log2_chroma_h != wanted->log2_chroma_h)) {
        av_log(
            ctx, AV_LOG_ERROR,
            "The distorted video (first input) has the chroma of %s and the reference (last input) "
            "that of %s, and these metrics compare it. Convert the distorted one first: "
            "[0:v]format=%s[d];[d][1:v]quality\n",
            ours->name, wanted->name, wanted->name);
        return AVERROR(EINVAL);
    }
    return 0;
}

/* An encoder's demands reach back through this filter, and can make a scale filter convert. */
static int note_scaling(AVFilterContext *ctx, int i)
{
    const AVFilterLink *link = ctx->inputs[i], *before = before_scaling(link);

    if (!before || (before->format == link->format && before->colorspace == link->colorspace &&
                    before->color_range == link->color_range))
        return 0;
    if (is_rgb(link))
        return ff_quality_note(
            ctx, FOVEA_REPORT_CONVERSION, "FFmpeg converted the %s video from %s to %s", roles[i],
            av_get_pix_fmt_name(before->format), av_get_pix_fmt_name(link->format));
    return ff_quality_note(ctx, FOVEA_REPORT_CONVERSION,
                           "FFmpeg converted the %s video from %s (matrix %s, range %s) to %s "
                           "(matrix %s, range %s)",
                           roles[i], av_get_pix_fmt_name(before->format),
                           av_color_space_name(before->colorspace),
                           av_color_range_name(before->color_range),
                           av_get_pix_fmt_name(link->format), av_color_space_name(matrix_of(link)),
                           av_color_range_name(is_gray(link) ? link->color_range : range_of(link)));
}

static int note_rgb(AVFilterContext *ctx, int i)
{
    const AVFilterLink *link = ctx->inputs[i];

    if (!is_rgb(link))
        return 0;
    return ff_quality_note(ctx, FOVEA_REPORT_CONVERSION,
                           "For the metrics that need YUV, the %s video is converted from %s to %s "
                           "(matrix %s, range %s)",
                           roles[i], av_get_pix_fmt_name(link->format),
                           av_get_pix_fmt_name(ff_quality_yuv_format(link->format)),
                           av_color_space_name(matrix_of(link)),
                           av_color_range_name(range_of(link)));
}

static int note_gray(AVFilterContext *ctx, int i)
{
    const QualityContext *s = ctx->priv;

    if (!is_gray(ctx->inputs[i]) || is_gray(ctx->inputs[!i]) ||
        !(fovea_metrics_read(s->metrics) & FOVEA_READS_CHROMA))
        return 0;
    return ff_quality_note(ctx, FOVEA_REPORT_WARNING,
                           "The %s video is gray, so the %s video's chroma is not compared",
                           roles[i], roles[!i]);
}

static int note_depth(AVFilterContext *ctx, int i)
{
    const AVFilterLink *link = ctx->inputs[i];
    const int depth = depth_of(ctx->inputs[!i]);

    if (depth_of(link) >= depth)
        return 0;
    const int ret = ff_quality_note(ctx, FOVEA_REPORT_CONVERSION,
                                    "The %s video is raised from %d to %d bits by a shift",
                                    roles[i], depth_of(link), depth);
    if (ret < 0 || is_rgb(link) || link->color_range != AVCOL_RANGE_JPEG)
        return ret;
    return ff_quality_note(ctx, FOVEA_REPORT_WARNING,
                           "The %s video is tagged full range, which a shift makes slightly too "
                           "dark. Convert it to %d bits first",
                           roles[i], depth);
}

/* Untagged video is nearly always limited range, though it may be anything. */
static int note_range(AVFilterContext *ctx, int i)
{
    const AVFilterLink *link = ctx->inputs[i], *other = ctx->inputs[!i];
    const int made_gray = is_gray(link) && before_scaling(link) && !is_gray(before_scaling(link));

    if ((range_of(link) != AVCOL_RANGE_JPEG && !made_gray) || is_gray(other) ||
        range_of(other) == AVCOL_RANGE_JPEG)
        return 0;
    return ff_quality_note(ctx, FOVEA_REPORT_WARNING,
                           "The %s video is full range, and the %s video is not tagged so. Unless "
                           "it is full range too, the scores are wrong",
                           roles[i], roles[!i]);
}

static int matrix_was_changed(const AVFilterLink *link)
{
    const AVFilterLink *before = before_scaling(link);
    return before && !is_rgb(before) && !is_gray(link) && matrix_of(before) != matrix_of(link);
}

static int note_matrices(AVFilterContext *ctx)
{
    const AVFilterLink *dis = ctx->inputs[INPUT_DISTORTED], *ref = ctx->inputs[INPUT_REFERENCE];
    const int both_tagged =
        matrix_of(dis) != AVCOL_SPC_UNSPECIFIED && matrix_of(ref) != AVCOL_SPC_UNSPECIFIED;

    if (matrix_of(dis) == matrix_of(ref) ||
        !(both_tagged || matrix_was_changed(dis) || matrix_was_changed(ref)))
        return 0;
    return ff_quality_note(ctx, FOVEA_REPORT_WARNING,
                           "The distorted video has the matrix %s and the reference %s, so their "
                           "luma differs where there is colour. Use scale=out_color_matrix",
                           av_color_space_name(matrix_of(dis)),
                           av_color_space_name(matrix_of(ref)));
}

int ff_quality_note_conversions(AVFilterContext *ctx)
{
    static int (*const yuv_notes[])(AVFilterContext *, int) = { note_rgb, note_gray, note_depth,
                                                                note_range };
    int ret = 0;

    for (int i = 0; i < NB_INPUTS && ret >= 0; i++)
        ret = note_scaling(ctx, i);
    /* A metric that reads each picture by its own tags is indifferent to the rest. */
    if (!reads(ctx, READS_YUV))
        return ret;
    for (size_t n = 0; n < FF_ARRAY_ELEMS(yuv_notes); n++)
        for (int i = 0; i < NB_INPUTS && ret >= 0; i++)
            ret = yuv_notes[n](ctx, i);
    return ret < 0 ? ret : note_matrices(ctx);
}
