/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Brings each input of the quality filter to the form in which it is compared, and says how. */
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "libavutil/avstring.h"
#include "libavutil/bprint.h"

#include "quality.h"

#define READS_YUV (FOVEA_READS_LUMA | FOVEA_READS_CHROMA)

/* Widths are rounded to even numbers or more, which moves a small rendition's shape this much. */
#define SAME_SHAPE 0.03

static int is_yuv(enum AVPixelFormat format)
{
    return !avfilter_fovea_is_rgb(format) && !avfilter_fovea_is_gray(format);
}

/* The format of this family with at least this depth; or AV_PIX_FMT_NONE. */
static enum AVPixelFormat format_named(const char *family, int depth)
{
    enum AVPixelFormat format = depth == 8 ? av_get_pix_fmt(family) : AV_PIX_FMT_NONE;
    char name[32];

    for (; format == AV_PIX_FMT_NONE && depth <= FOVEA_MAX_DEPTH; depth++) {
        snprintf(name, sizeof(name), "%s%d", family, depth);
        format = av_get_pix_fmt(name);
    }
    return format;
}

/* 4:4:4 where FFmpeg has no format with that subsampling. */
static enum AVPixelFormat yuv_format(int log2_width, int log2_height, int depth)
{
    static const char *const families[3][3] = { { "yuv444p", "yuv440p" },
                                                { "yuv422p", "yuv420p" },
                                                { "yuv411p", NULL, "yuv410p" } };
    const char *family = families[log2_width][log2_height];
    const enum AVPixelFormat format = family ? format_named(family, depth) : AV_PIX_FMT_NONE;

    return format != AV_PIX_FMT_NONE ? format : format_named("yuv444p", depth);
}

FoveaRect ff_quality_area_in(const AVFrame *frame, FoveaRect area, FoveaRect picture)
{
    const int left = (int)av_rescale(area.x, frame->width, picture.width);
    const int top = (int)av_rescale(area.y, frame->height, picture.height);
    const int right = (int)av_rescale(area.x + area.width, frame->width, picture.width);
    const int bottom = (int)av_rescale(area.y + area.height, frame->height, picture.height);

    if (right <= left || bottom <= top)
        return (FoveaRect){ 0, 0, frame->width, frame->height };
    return (FoveaRect){ left, top, right - left, bottom - top };
}

static enum AVColorRange range_of(FoveaColorRange range)
{
    return range ? (range == FOVEA_RANGE_FULL ? AVCOL_RANGE_JPEG : AVCOL_RANGE_MPEG)
                 : AVCOL_RANGE_UNSPECIFIED;
}

/* With the tags that count: RGB and gray have none, and `inferred` stands in for missing ones. */
static FrameFormat format_of(const AVFrame *frame, const AVFilterLink *link, FoveaRect area,
                             FoveaTags inferred)
{
    const FoveaTags tags = ff_fovea_frame_tags(frame, link);
    FrameFormat fmt = { area.width, area.height, ff_fovea_frame_format(frame),
                        AVCOL_SPC_UNSPECIFIED, AVCOL_RANGE_UNSPECIFIED };

    if (!is_yuv(fmt.format))
        return fmt;
    fmt.matrix =
        ff_fovea_tag_or(AVCOL_SPC_UNSPECIFIED, tags.matrix ? tags.matrix : inferred.matrix);
    fmt.range = range_of(tags.range ? tags.range : inferred.range);
    return fmt;
}

static int first_tag(int preferred, int other)
{
    return avfilter_fovea_tag(preferred) ? preferred : avfilter_fovea_tag(other);
}

/*
 * An untagged YUV reference is limited range: encoders tag full range, and seldom the other. Beside
 * gray nothing is converted, but RGB must still get some range.
 */
static enum AVColorRange common_range(const AVFrame *dis, const FrameFormat *own,
                                      const AVFrame *ref, const FrameFormat *wanted)
{
    const AVFrame *gray = avfilter_fovea_is_gray(ff_fovea_frame_format(ref)) ? ref : dis,
                  *other = gray == ref ? dis : ref;

    if (avfilter_fovea_is_gray(ff_fovea_frame_format(gray)) &&
        !avfilter_fovea_is_rgb(ff_fovea_frame_format(other)))
        return AVCOL_RANGE_UNSPECIFIED;
    if (avfilter_fovea_is_gray(ff_fovea_frame_format(gray)))
        return gray->color_range == AVCOL_RANGE_MPEG ? AVCOL_RANGE_MPEG : AVCOL_RANGE_JPEG;
    const enum AVColorRange range = is_yuv(ff_fovea_frame_format(ref)) ? wanted->range : own->range;
    return range ? range : AVCOL_RANGE_MPEG;
}

ScoringFormat ff_quality_scoring_format(const AVFilterContext *ctx, int rendition, int reads)
{
    const QualityContext *s = ctx->priv;
    const DistortedInput *in = &s->pairing.inputs[rendition];
    const FoveaRect *areas = in->registration->areas;
    const FoveaTags *inferred = in->registration->tags;
    const AVFrame *dis = in->first[FOVEA_DISTORTED], *ref = in->first[FOVEA_REFERENCE];
    const FrameFormat own =
        format_of(dis, ctx->inputs[rendition], areas[FOVEA_DISTORTED], inferred[FOVEA_DISTORTED]);
    const FrameFormat wanted = format_of(ref, ctx->inputs[s->renditions], areas[FOVEA_REFERENCE],
                                         inferred[FOVEA_REFERENCE]);
    const AVPixFmtDescriptor *desc = av_pix_fmt_desc_get(ff_fovea_frame_format(ref));
    ScoringFormat c = {
        .width = wanted.width,
        .height = wanted.height,
        .depth = FFMAX(avfilter_fovea_depth(ff_fovea_frame_format(dis)),
                       avfilter_fovea_depth(ff_fovea_frame_format(ref))),
        .is_gray = avfilter_fovea_is_gray(ff_fovea_frame_format(dis)) ||
                   avfilter_fovea_is_gray(ff_fovea_frame_format(ref)),
        .matrix = avfilter_fovea_is_rgb(ff_fovea_frame_format(ref)) ? own.matrix : wanted.matrix,
        .range = common_range(dis, &own, ref, &wanted),
        .area = areas[FOVEA_REFERENCE],
        .picture = in->registration->pictures[FOVEA_REFERENCE],
        .inferred = inferred[FOVEA_REFERENCE],
        .fields = in->fields,
    };

    /* FFmpeg's libvmaf filter has no gray format, and making YUV of it moves the scores. */
    if (s->like_libvmaf && c.is_gray) {
        c.is_gray = 0;
        c.range = own.range == AVCOL_RANGE_JPEG || wanted.range == AVCOL_RANGE_JPEG
                      ? AVCOL_RANGE_JPEG
                      : AVCOL_RANGE_MPEG;
    }
    av_pix_fmt_get_chroma_sub_sample(yuv_format(desc->log2_chroma_w, desc->log2_chroma_h, c.depth),
                                     &c.log2_chroma_width, &c.log2_chroma_height);
    /* The two sides' defaults could differ, and pass for damage. */
    if (reads & FOVEA_READS_COLOR) {
        const int has_rgb = avfilter_fovea_is_rgb(ff_fovea_frame_format(dis)) ||
                            avfilter_fovea_is_rgb(ff_fovea_frame_format(ref));

        c.color.matrix = first_tag(wanted.matrix, own.matrix);
        c.color.primaries = first_tag(ref->color_primaries, dis->color_primaries);
        c.color.transfer = first_tag(first_tag(ref->color_trc, dis->color_trc),
                                     has_rgb ? AVCOL_TRC_IEC61966_2_1 : 0);
    }
    return c;
}

/* One frame on its way. */
typedef struct Task {
    AVFilterContext *ctx;
    Diagnostics *diag;
    Engine *engine;
    const ScoringFormat *common;
    int reads;
    int input, is_reference;
    const char *role;
    const AVFrame *frame;
    FoveaRect area;
    FrameFormat tagged, from; /* as it says, and as it is taken */
} Task;

/* A note on the reference concerns only the renditions that are compared with this frame. */
static void diagnose_input(const Task *t, FoveaDiagnostic *diagnostic)
{
    diagnostic->frames = current_frame(t->diag);
    for (int i = 0; i < t->engine->nb_members; i++) {
        diagnostic->rendition = t->engine->members[i];
        const FoveaPairingStep *step =
            ((QualityContext *)t->ctx->priv)->output_queues[diagnostic->rendition].step;

        if (t->is_reference ? step && step->distorted : diagnostic->rendition == t->input)
            fovea_diagnostics_add(ff_fovea_diagnostic_list(t->diag), diagnostic);
    }
}

#define DIAGNOSE_INPUT(t, code, ...)                                                               \
    diagnose_input(t, FOVEA_DIAGNOSTIC(code, 0, FOVEA_WHOLE_VIDEO, __VA_ARGS__))

static void take_tags(Task *t)
{
    FrameFormat *from = &t->from;

    *from = t->tagged;
    if (avfilter_fovea_is_rgb(from->format))
        from->matrix = AVCOL_SPC_RGB;
    if (!is_yuv(from->format)) {
        from->range = AVCOL_RANGE_JPEG;
        return;
    }
    if (from->matrix == AVCOL_SPC_UNSPECIFIED)
        from->matrix = t->common->matrix;
    if (!from->range && t->common->range == AVCOL_RANGE_JPEG)
        DIAGNOSE_INPUT(t, FOVEA_DIAGNOSTIC_RANGE_UNTAGGED, t->role);
    if (!from->range)
        from->range = t->common->range ? t->common->range : AVCOL_RANGE_MPEG;
}

static int cannot_stay(const Task *t)
{
    const ScoringFormat *c = t->common;

    return t->from.width != c->width || t->from.height != c->height ||
           !ff_fovea_supports_format(t->from.format) ||
           avfilter_fovea_depth(t->from.format) > c->depth;
}

/* Its own colours, at the common size. */
static FrameFormat color_format(const Task *t)
{
    const AVPixFmtDescriptor *desc = av_pix_fmt_desc_get(t->from.format);
    const int depth = t->common->depth;
    FrameFormat to = t->from;

    if (!cannot_stay(t))
        return to;
    to.width = t->common->width;
    to.height = t->common->height;
    if (avfilter_fovea_is_gray(to.format)) /* libswscale would raise it as full range */
        to.format = format_named("gray", FFMIN(avfilter_fovea_depth(to.format), depth));
    else if (avfilter_fovea_is_rgb(to.format))
        to.format = format_named("gbrp", depth);
    else
        to.format = yuv_format(desc->log2_chroma_w, desc->log2_chroma_h, depth);
    return to;
}

static FrameFormat yuv_frame_format(const Task *t)
{
    const ScoringFormat *c = t->common;
    const AVPixFmtDescriptor *desc = av_pix_fmt_desc_get(t->from.format);
    const int has_other_chroma =
        t->reads & FOVEA_READS_CHROMA &&
        (!is_yuv(t->from.format) || desc->log2_chroma_w != c->log2_chroma_width ||
         desc->log2_chroma_h != c->log2_chroma_height);
    FrameFormat to = color_format(t);

    if (avfilter_fovea_is_gray(to.format) && c->is_gray && !has_other_chroma)
        return to;
    if (c->range)
        to.range = c->range;
    if (c->matrix != AVCOL_SPC_UNSPECIFIED &&
        ff_fovea_canonical_matrix(c->matrix) != ff_fovea_canonical_matrix(to.matrix))
        to.matrix = c->matrix;
    if (to.matrix == AVCOL_SPC_RGB)
        to.matrix = AVCOL_SPC_BT470BG; /* as FFmpeg has it */
    /* The library raises the depth by a shift, which would leave full range too dark. */
    const int needs_stretch =
        to.range == AVCOL_RANGE_JPEG && !c->is_gray && avfilter_fovea_depth(to.format) < c->depth;
    if (has_other_chroma || !is_yuv(t->from.format))
        to.format = yuv_format(c->log2_chroma_width, c->log2_chroma_height, c->depth);
    else if (needs_stretch || to.range != t->from.range || to.matrix != t->from.matrix)
        to.format = yuv_format(desc->log2_chroma_w, desc->log2_chroma_h, c->depth);
    return to;
}

static double shape_of(FoveaRect area, AVRational pixel)
{
    return (pixel.num > 0 ? av_q2d(pixel) : 1) * area.width / area.height;
}

/* A raw reference has no sample aspect ratio, and says nothing of an encode of its own size. */
void ff_quality_check_shape(AVFilterContext *ctx, int rendition)
{
    QualityContext *s = ctx->priv;
    const DistortedInput *in = &s->pairing.inputs[rendition];
    const FoveaRect own = in->registration->areas[FOVEA_DISTORTED],
                    other = in->registration->areas[FOVEA_REFERENCE];
    const AVRational pixel = in->first[FOVEA_REFERENCE]->sample_aspect_ratio;
    const double ratio =
        shape_of(own, in->first[FOVEA_DISTORTED]->sample_aspect_ratio) / shape_of(other, pixel);

    if (fabs(ratio - 1) > SAME_SHAPE &&
        (pixel.num > 0 || own.width != other.width || own.height != other.height))
        DIAGNOSE(&s->scoring.diag, FOVEA_DIAGNOSTIC_SHAPE_DIFFERS, rendition, FOVEA_WHOLE_VIDEO,
                 "distorted");
}

static void diagnose_scaling(const Task *t, const FrameFormat *to, int on_device)
{
    const QualityContext *s = t->ctx->priv;
    const FoveaRect whole = t->common->picture;

    DIAGNOSE_INPUT(t, FOVEA_DIAGNOSTIC_SCALED, t->role, t->from.width, t->from.height, to->width,
                   to->height, s->scaler, on_device);
    if (t->is_reference)
        DIAGNOSE_INPUT(t, FOVEA_DIAGNOSTIC_SIZE_CHANGES, t->role);
    else if (t->from.width > whole.width || t->from.height > whole.height)
        DIAGNOSE_INPUT(t, FOVEA_DIAGNOSTIC_LARGER_THAN_REFERENCE, t->role);
}

static void describe(AVBPrint *text, const FrameFormat *fmt)
{
    av_bprint_init(text, 0, AV_BPRINT_SIZE_AUTOMATIC);
    av_bprintf(text, "%s", av_get_pix_fmt_name(fmt->format));
    if (is_yuv(fmt->format))
        av_bprintf(text, " (matrix %s, range %s)", av_color_space_name(fmt->matrix),
                   av_color_range_name(fmt->range));
}

static void diagnose_conversion(const Task *t, const FrameFormat *to)
{
    const FrameFormat *from = &t->from;
    AVBPrint before, after;

    if (from->width != to->width || from->height != to->height)
        diagnose_scaling(t, to, 0);
    describe(&before, from);
    describe(&after, to);
    if (strcmp(before.str, after.str) != 0)
        DIAGNOSE_INPUT(t, FOVEA_DIAGNOSTIC_CONVERTED, t->role, before.str, after.str);
    if (avfilter_fovea_depth(from->format) > t->common->depth)
        DIAGNOSE_INPUT(t, FOVEA_DIAGNOSTIC_DEPTH_REDUCED, t->role, t->common->depth);
}

static int is_cropped(const Task *t)
{
    return t->area.width != t->frame->width || t->area.height != t->frame->height;
}

static int convert_area(const Task *t, Converter *converter, const AVFrame *frame,
                        const FrameFormat *to)
{
    const QualityContext *s = t->ctx->priv;
    AVFrame *cropped = is_cropped(t) ? av_frame_clone(frame) : NULL;
    int ret = is_cropped(t) && !cropped ? AVERROR(ENOMEM) : 0;

    if (cropped) {
        cropped->crop_left = t->area.x;
        cropped->crop_top = t->area.y;
        cropped->crop_right = frame->width - t->area.x - t->area.width;
        cropped->crop_bottom = frame->height - t->area.y - t->area.height;
        ret = av_frame_apply_cropping(cropped, AV_FRAME_CROP_UNALIGNED);
    }
    if (ret >= 0)
        ret = avfilter_fovea_convert(converter, cropped ? cropped : frame, &t->from, to, s->scaler,
                                     ff_fovea_threads(t->ctx));
    av_frame_free(&cropped);
    return ret;
}

static int make_picture(const Task *t, Converter *converter, const FrameFormat *to,
                        FoveaPicture *picture)
{
    QualityContext *s = t->ctx->priv;
    const AVFrame *frame = t->frame;
    const int is_converted = memcmp(&t->from, to, sizeof(*to)) != 0;
    int ret = 0;

    if (is_converted) {
        if ((ret = ff_fovea_mapper_download(&s->scoring.mapper, t->input, &frame)) < 0)
            return ret;
        ret = convert_area(t, converter, frame, to);
        frame = converter->output;
    }
    if (ret < 0) {
        av_log(t->ctx, AV_LOG_ERROR,
               "libswscale cannot turn the %s video's %dx%d %s into %dx%d %s\n", t->role,
               t->from.width, t->from.height, av_get_pix_fmt_name(t->from.format), to->width,
               to->height, av_get_pix_fmt_name(to->format));
        return ret;
    }
    if (is_converted)
        diagnose_conversion(t, to);
    ret = ff_fovea_scoring_take(&s->scoring, t->engine, t->input, frame, picture);
    if (ret >= 0 && !is_converted && is_cropped(t))
        fovea_picture_crop(picture, &t->area);
    return ret;
}

static void complete_color(const Task *t, FoveaColor *color)
{
    const FoveaColor *common = &t->common->color;

    color->primaries = first_tag(t->frame->color_primaries, common->primaries);
    color->transfer = first_tag(t->frame->color_trc, common->transfer);
    color->full_range = t->from.range == AVCOL_RANGE_JPEG;
    if (avfilter_fovea_is_gray(t->from.format)) {
        color->full_range = t->frame->color_range != AVCOL_RANGE_MPEG;
        if (color->full_range && !t->common->range)
            DIAGNOSE_INPUT(t, FOVEA_DIAGNOSTIC_GRAY_AS_FULL_RANGE, t->role);
    }
    if (!is_yuv(t->from.format))
        return;
    color->matrix = first_tag(t->tagged.matrix, common->matrix);
    if (!color->matrix)
        diagnose_input(t, FOVEA_DIAGNOSTIC(FOVEA_DIAGNOSTIC_MATRIX_UNTAGGED, 0, FOVEA_WHOLE_VIDEO));
    else if (!avfilter_fovea_tag(t->tagged.matrix))
        DIAGNOSE_INPUT(t, FOVEA_DIAGNOSTIC_MATRIX_FROM_OTHER, t->role,
                       av_color_space_name(color->matrix));
}

static int has_cambi(const FoveaQualityInfo *info)
{
    for (int i = 0; i < info->series_count; i++)
        if (av_strstart(info->series[i], "cambi", NULL))
            return 1;
    return 0;
}

/* Banding is judged as it was encoded, before any scaling or deepening here or in the graph. */
static void tell_origin(const Task *t, const SourceFormat *origin, FoveaPicture *picture)
{
    const AVFilterLink *link = t->ctx->inputs[t->input];
    const int was_scaled = origin->width != link->w || origin->height != link->h;
    const int was_deepened =
        origin->depth != avfilter_fovea_depth(avfilter_fovea_link_format(link));

    picture->encoded_width = was_scaled ? origin->width : t->area.width;
    picture->encoded_height = was_scaled ? origin->height : t->area.height;
    picture->encoded_depth = was_deepened ? origin->depth : avfilter_fovea_depth(t->from.format);
    if (picture->encoded_width < t->common->width || picture->encoded_height < t->common->height ||
        picture->encoded_depth < t->common->depth)
        DIAGNOSE_INPUT(t, FOVEA_DIAGNOSTIC_CAMBI_ENCODED_FORMAT, t->role, picture->encoded_width,
                       picture->encoded_height, picture->encoded_depth);
}

/* A GPU scales a picture that needs nothing else. From here on that counts as having the size. */
static void leave_scaling_to_device(Task *t)
{
    const QualityContext *s = t->ctx->priv;
    Task sized = *t;

    sized.from.width = t->common->width;
    sized.from.height = t->common->height;
    if (!fovea_quality_info(t->engine->quality)->device ||
        !memcmp(&sized.from, &t->from, sizeof(FrameFormat)) || strcmp(s->scaler, "bicubic") != 0 ||
        t->frame->flags & AV_FRAME_FLAG_INTERLACED)
        return;
    const FrameFormat to = t->reads & READS_YUV ? yuv_frame_format(&sized) : color_format(&sized);

    if (memcmp(&sized.from, &to, sizeof(to)) != 0)
        return;
    diagnose_scaling(t, &to, 1);
    t->from = to;
}

static int make_pictures(const Task *t, Conformer *c)
{
    const FrameFormat color = color_format(t),
                      yuv = t->reads & READS_YUV ? yuv_frame_format(t) : color;
    const int needs_original =
        t->reads & FOVEA_READS_COLOR && memcmp(&color, &yuv, sizeof(yuv)) != 0;
    int ret = make_picture(t, &c->yuv, &yuv, &c->picture);

    if (ret >= 0 && needs_original) {
        ret = make_picture(t, &c->color, &color, &c->original);
        c->picture.original = &c->original;
    }
    if (ret >= 0 && t->reads & FOVEA_READS_COLOR)
        complete_color(t, needs_original ? &c->original.color : &c->picture.color);
    if (ret >= 0 && t->reads & READS_YUV && c->picture.depth < t->common->depth)
        DIAGNOSE_INPUT(t, FOVEA_DIAGNOSTIC_DEPTH_RAISED, t->role, c->picture.depth,
                       t->common->depth);
    return ret;
}

/* The pictures can show the reference's tags after its form is fixed. The distorted video follows.
 */
static void aim_at_reference(ScoringFormat *common, FoveaTags inferred)
{
    if (inferred.matrix)
        common->matrix = inferred.matrix;
    if (inferred.range)
        common->range = range_of(inferred.range);
}

int ff_quality_conform(AVFilterContext *ctx, Engine *engine, int input, const AVFrame *frame)
{
    QualityContext *s = ctx->priv;
    Group *group = &s->groups[engine - s->scoring.engines];
    const FoveaQualityInfo *info = fovea_quality_info(engine->quality);
    const int is_reference = input == s->renditions;
    Conformer *conformer = is_reference ? &group->reference : &s->output_queues[input].conformer;
    const FoveaRegistration *own = is_reference ? NULL : s->pairing.inputs[input].registration;
    const FoveaRect area =
        own ? ff_quality_area_in(frame, own->areas[FOVEA_DISTORTED], own->pictures[FOVEA_DISTORTED])
            : ff_quality_area_in(frame, group->common.area, group->common.picture);
    ScoringFormat common = group->common;
    Task t = { .ctx = ctx,
               .diag = &s->scoring.diag,
               .engine = engine,
               .common = &common,
               .reads = info->reads,
               .input = input,
               .is_reference = is_reference,
               .role = is_reference ? "reference" : "distorted",
               .frame = frame,
               .area = area,
               .tagged = format_of(frame, ctx->inputs[input], area,
                                   own ? own->tags[FOVEA_DISTORTED] : common.inferred) };

    if (own)
        aim_at_reference(&common, own->tags[FOVEA_REFERENCE]);
    take_tags(&t);
    leave_scaling_to_device(&t);
    if (t.common->is_gray && !avfilter_fovea_is_gray(ff_fovea_frame_format(frame)) &&
        fovea_metrics_read(s->metrics) & FOVEA_READS_CHROMA)
        DIAGNOSE_INPUT(&t, FOVEA_DIAGNOSTIC_CHROMA_NOT_COMPARED, t.role);
    const int ret = make_pictures(&t, conformer);
    if (ret >= 0 && !is_reference && has_cambi(info))
        tell_origin(&t, &s->output_queues[input].origin, &conformer->picture);
    return ret;
}

void ff_quality_conformer_uninit(Conformer *conformer)
{
    avfilter_fovea_converter_uninit(&conformer->yuv);
    avfilter_fovea_converter_uninit(&conformer->color);
}
