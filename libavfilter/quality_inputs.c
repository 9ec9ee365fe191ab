/* Whether the two inputs of the quality filter can be compared as they are. */
#include "libavutil/avstring.h"

#include "quality.h"

static const char *const roles[NB_INPUTS] = { "distorted", "reference" };

static int depth_of(const AVFilterLink *link)
{
    return av_pix_fmt_desc_get(link->format)->comp[0].depth;
}

/* FFmpeg tags all gray as full range, whatever it holds. */
static int has_colour(const AVFilterLink *link)
{
    return av_pix_fmt_desc_get(link->format)->nb_components > 1;
}

int ff_quality_check_inputs(AVFilterContext *ctx)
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
    if (has_colour(dis) && has_colour(ref) && dis->color_range != AVCOL_RANGE_UNSPECIFIED &&
        ref->color_range != AVCOL_RANGE_UNSPECIFIED && dis->color_range != ref->color_range) {
        av_log(ctx, AV_LOG_ERROR,
               "The distorted video (first input) has %s range and the reference (last input) %s. "
               "Convert the distorted one first: [0:v]scale=out_range=%s[d];[d][1:v]quality\n",
               av_color_range_name(dis->color_range), av_color_range_name(ref->color_range),
               av_color_range_name(ref->color_range));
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
    return 0;
}

static int note_input(AVFilterContext *ctx, int i)
{
    const QualityContext *s = ctx->priv;
    const AVFilterLink *link = ctx->inputs[i];
    const int depth = fovea_quality_info(s->quality)->depth;
    int ret = 0;

    if (av_strstart(link->src->name, "auto_scale", NULL))
        ret = ff_quality_note(
            ctx, FOVEA_REPORT_CONVERSION,
            "FFmpeg converted the %s video from %s to %s (matrix %s, range %s)", roles[i],
            av_get_pix_fmt_name(link->src->inputs[0]->format), av_get_pix_fmt_name(link->format),
            av_color_space_name(link->colorspace), av_color_range_name(link->color_range));
    if (ret >= 0 && depth_of(link) < depth)
        ret = ff_quality_note(ctx, FOVEA_REPORT_CONVERSION,
                              "The %s video is raised from %d to %d bits by a shift", roles[i],
                              depth_of(link), depth);
    return ret;
}

int ff_quality_note_conversions(AVFilterContext *ctx)
{
    const AVFilterLink *dis = ctx->inputs[INPUT_DISTORTED], *ref = ctx->inputs[INPUT_REFERENCE];
    int ret = 0;

    for (int i = 0; i < NB_INPUTS && ret >= 0; i++)
        ret = note_input(ctx, i);
    if (ret >= 0 && dis->colorspace != AVCOL_SPC_UNSPECIFIED &&
        ref->colorspace != AVCOL_SPC_UNSPECIFIED && dis->colorspace != ref->colorspace)
        ret = ff_quality_note(ctx, FOVEA_REPORT_WARNING,
                              "The distorted video has the matrix %s and the reference %s. Their "
                              "luma is compared as it is",
                              av_color_space_name(dis->colorspace),
                              av_color_space_name(ref->colorspace));
    return ret;
}
