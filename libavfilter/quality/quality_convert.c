/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Converts each input frame to the scoring format, and reports the conversions. */
#include <string.h>

#include "libavutil/avstring.h"
#include "libavutil/bprint.h"

#include "quality.h"

#define READS_YUV (FOVEA_READS_LUMA | FOVEA_READS_CHROMA)

/* The state of one frame's conversion. */
typedef struct Conversion {
    AVFilterContext *ctx;
    Diagnostics *diag;
    Engine *engine;
    const ScoringFormat *scoring;
    int reads; /* FOVEA_READS_* flags of the engine's metrics */
    int input, is_reference;
    const char *role;
    const AVFrame *frame;
    FoveaRect area;
    FrameFormat tagged; /* the frame's format with the tags that it has */
    FrameFormat from;   /* the same with defaults for missing tags */
} Conversion;

/* A diagnostic about the reference goes only to the renditions that are paired with this frame. */
static void diagnose_input(const Conversion *c, FoveaDiagnostic *diagnostic)
{
    diagnostic->frames = current_frame(c->diag);
    for (int i = 0; i < c->engine->nb_renditions; i++) {
        const Rendition *r = c->engine->renditions[i];

        diagnostic->rendition = r->index;
        if (c->is_reference ? r->step && r->step->distorted : r->index == c->input)
            fovea_diagnostics_add(ff_fovea_diagnostic_list(c->diag), diagnostic);
    }
}

#define DIAGNOSE_INPUT(c, code, ...)                                                               \
    diagnose_input(c, FOVEA_DIAGNOSTIC(code, 0, FOVEA_WHOLE_VIDEO, __VA_ARGS__))

static void resolve_tags(Conversion *c)
{
    FrameFormat *from = &c->from;

    *from = c->tagged;
    if (avfilter_fovea_is_rgb(from->format))
        from->matrix = AVCOL_SPC_RGB;
    if (!avfilter_fovea_is_yuv(from->format)) {
        from->range = AVCOL_RANGE_JPEG;
        return;
    }
    if (from->matrix == AVCOL_SPC_UNSPECIFIED)
        from->matrix = c->scoring->matrix;
    if (!from->range && c->scoring->range == AVCOL_RANGE_JPEG)
        DIAGNOSE_INPUT(c, FOVEA_DIAGNOSTIC_RANGE_UNTAGGED, c->role);
    if (!from->range)
        from->range = c->scoring->range ? c->scoring->range : AVCOL_RANGE_MPEG;
}

static int needs_conversion(const Conversion *c)
{
    const ScoringFormat *scoring = c->scoring;

    return c->from.width != scoring->width || c->from.height != scoring->height ||
           !ff_fovea_supports_format(c->from.format) ||
           avfilter_fovea_depth(c->from.format) > scoring->depth;
}

/* The frame's own colour space as planes of this depth. */
static enum AVPixelFormat planar_format(enum AVPixelFormat format, int depth)
{
    const AVPixFmtDescriptor *desc = av_pix_fmt_desc_get(format);

    if (avfilter_fovea_is_gray(format)) /* libswscale would raise its depth as full range */
        return ff_quality_find_format("gray", FFMIN(avfilter_fovea_depth(format), depth));
    if (avfilter_fovea_is_rgb(format))
        return ff_quality_find_format("gbrp", depth);
    return ff_quality_yuv_format(desc->log2_chroma_w, desc->log2_chroma_h, depth);
}

/* The target format for the colour metrics: the frame's own colour space at the scoring size. */
static FrameFormat color_target(const Conversion *c)
{
    FrameFormat to = c->from;

    if (!needs_conversion(c))
        return to;
    to.width = c->scoring->width;
    to.height = c->scoring->height;
    to.format = planar_format(to.format, c->scoring->depth);
    return to;
}

/* The target format for the metrics that compare code values. */
static FrameFormat yuv_target(const Conversion *c)
{
    const ScoringFormat *scoring = c->scoring;
    const AVPixFmtDescriptor *desc = av_pix_fmt_desc_get(c->from.format);
    const int has_other_chroma =
        c->reads & FOVEA_READS_CHROMA && (!avfilter_fovea_is_yuv(c->from.format) ||
                                          desc->log2_chroma_w != scoring->log2_chroma_width ||
                                          desc->log2_chroma_h != scoring->log2_chroma_height);
    FrameFormat to = color_target(c);

    if (avfilter_fovea_is_gray(to.format) && scoring->is_gray && !has_other_chroma)
        return to;
    if (scoring->range)
        to.range = scoring->range;
    if (scoring->matrix != AVCOL_SPC_UNSPECIFIED &&
        ff_fovea_canonical_matrix(scoring->matrix) != ff_fovea_canonical_matrix(to.matrix))
        to.matrix = scoring->matrix;
    if (to.matrix == AVCOL_SPC_RGB)
        to.matrix = AVCOL_SPC_BT470BG; /* FFmpeg's default */
    /* libfovea raises the bit depth by a shift, which would leave full range too dark. */
    const int needs_rescale = to.range == AVCOL_RANGE_JPEG && !scoring->is_gray &&
                              avfilter_fovea_depth(to.format) < scoring->depth;
    if (has_other_chroma || !avfilter_fovea_is_yuv(c->from.format))
        to.format = ff_quality_yuv_format(scoring->log2_chroma_width, scoring->log2_chroma_height,
                                          scoring->depth);
    else if (needs_rescale || to.range != c->from.range || to.matrix != c->from.matrix)
        to.format = ff_quality_yuv_format(desc->log2_chroma_w, desc->log2_chroma_h, scoring->depth);
    return to;
}

static void diagnose_scaling(const Conversion *c, const FrameFormat *to, int on_device)
{
    const QualityContext *s = c->ctx->priv;
    const FoveaRect reference = c->scoring->picture;

    DIAGNOSE_INPUT(c, FOVEA_DIAGNOSTIC_SCALED, c->role, c->from.width, c->from.height, to->width,
                   to->height, s->scaler, on_device);
    if (c->is_reference)
        DIAGNOSE_INPUT(c, FOVEA_DIAGNOSTIC_SIZE_CHANGES, c->role);
    else if (c->from.width > reference.width || c->from.height > reference.height)
        DIAGNOSE_INPUT(c, FOVEA_DIAGNOSTIC_LARGER_THAN_REFERENCE, c->role);
}

static void describe_format(AVBPrint *text, const FrameFormat *fmt)
{
    av_bprint_init(text, 0, AV_BPRINT_SIZE_AUTOMATIC);
    av_bprintf(text, "%s", av_get_pix_fmt_name(fmt->format));
    if (avfilter_fovea_is_yuv(fmt->format))
        av_bprintf(text, " (matrix %s, range %s)", av_color_space_name(fmt->matrix),
                   av_color_range_name(fmt->range));
}

static void diagnose_conversion(const Conversion *c, const FrameFormat *to)
{
    const FrameFormat *from = &c->from;
    AVBPrint before, after;

    if (from->width != to->width || from->height != to->height)
        diagnose_scaling(c, to, 0);
    describe_format(&before, from);
    describe_format(&after, to);
    if (strcmp(before.str, after.str) != 0)
        DIAGNOSE_INPUT(c, FOVEA_DIAGNOSTIC_CONVERTED, c->role, before.str, after.str);
    if (avfilter_fovea_depth(from->format) > c->scoring->depth)
        DIAGNOSE_INPUT(c, FOVEA_DIAGNOSTIC_DEPTH_REDUCED, c->role, c->scoring->depth);
}

static int is_cropped(const Conversion *c)
{
    const FoveaRect visible = avfilter_fovea_visible_area(c->frame);

    return c->area.width != visible.width || c->area.height != visible.height;
}

static int convert_area(const Conversion *c, Converter *converter, const AVFrame *frame,
                        const FrameFormat *to)
{
    const QualityContext *s = c->ctx->priv;
    const int threads = ff_fovea_threads(c->ctx);

    if (!is_cropped(c))
        return avfilter_fovea_convert(converter, frame, &c->from, to, s->scaler, threads);
    AVFrame *cropped = av_frame_clone(frame);

    if (!cropped)
        return AVERROR(ENOMEM);
    cropped->crop_left = c->area.x;
    cropped->crop_top = c->area.y;
    cropped->crop_right = frame->width - c->area.x - c->area.width;
    cropped->crop_bottom = frame->height - c->area.y - c->area.height;
    int ret = av_frame_apply_cropping(cropped, AV_FRAME_CROP_UNALIGNED);

    if (ret < 0)
        goto end;
    ret = avfilter_fovea_convert(converter, cropped, &c->from, to, s->scaler, threads);

end:
    av_frame_free(&cropped);
    return ret;
}

/* Points a picture at the frame's own pixels. */
static int map_area(const Conversion *c, FoveaPicture *picture)
{
    const int ret = ff_quality_engine_map(c->ctx->priv, c->engine, c->input, c->frame, picture);

    if (ret >= 0 && is_cropped(c))
        fovea_picture_crop(picture, &c->area);
    return ret;
}

static int make_picture(const Conversion *c, Converter *converter, const FrameFormat *to,
                        FoveaPicture *picture)
{
    QualityContext *s = c->ctx->priv;
    const AVFrame *frame = c->frame;
    int ret;

    if (!memcmp(&c->from, to, sizeof(*to)))
        return map_area(c, picture);
    if ((ret = ff_fovea_mapper_download(&s->base.mapper, c->input, &frame)) < 0)
        return ret;
    if ((ret = convert_area(c, converter, frame, to)) < 0) {
        av_log(c->ctx, AV_LOG_ERROR,
               "libswscale cannot convert the %s video from %dx%d %s to %dx%d %s\n", c->role,
               c->from.width, c->from.height, av_get_pix_fmt_name(c->from.format), to->width,
               to->height, av_get_pix_fmt_name(to->format));
        return ret;
    }
    diagnose_conversion(c, to);
    return ff_quality_engine_map(s, c->engine, c->input, converter->output, picture);
}

static void set_color_tags(const Conversion *c, FoveaColor *color)
{
    const FoveaColor *defaults = &c->scoring->color;

    color->primaries = first_tag(c->frame->color_primaries, defaults->primaries);
    color->transfer = first_tag(c->frame->color_trc, defaults->transfer);
    color->full_range = c->from.range == AVCOL_RANGE_JPEG;
    if (avfilter_fovea_is_gray(c->from.format)) {
        color->full_range = c->frame->color_range != AVCOL_RANGE_MPEG;
        if (color->full_range && !c->scoring->range)
            DIAGNOSE_INPUT(c, FOVEA_DIAGNOSTIC_GRAY_AS_FULL_RANGE, c->role);
    }
    if (!avfilter_fovea_is_yuv(c->from.format))
        return;
    color->matrix = first_tag(c->tagged.matrix, defaults->matrix);
    if (!color->matrix && avfilter_fovea_is_hdr(color->transfer))
        color->matrix = AVCOL_SPC_BT2020_NCL;
    else if (!color->matrix)
        diagnose_input(c, FOVEA_DIAGNOSTIC(FOVEA_DIAGNOSTIC_MATRIX_UNTAGGED, 0, FOVEA_WHOLE_VIDEO));
    else if (!avfilter_fovea_tag(c->tagged.matrix))
        DIAGNOSE_INPUT(c, FOVEA_DIAGNOSTIC_MATRIX_FROM_OTHER, c->role,
                       av_color_space_name(color->matrix));
}

static int has_cambi(const FoveaQualityInfo *info)
{
    for (int i = 0; i < info->series_count; i++)
        if (av_strstart(info->series[i], "cambi", NULL))
            return 1;
    return 0;
}

/* CAMBI needs the size and bit depth of the encode, before any conversion here or upstream. */
static void set_encoded_format(const Conversion *c, const SourceFormat *source,
                               FoveaPicture *picture)
{
    const QualityContext *s = c->ctx->priv;
    const AVFilterLink *link = c->ctx->inputs[c->input];
    const int was_scaled = source->width != link->w || source->height != link->h;
    const int depth_changed =
        source->depth != avfilter_fovea_depth(avfilter_fovea_link_format(link));

    picture->encoded_width = was_scaled ? source->width : c->area.width;
    picture->encoded_height = was_scaled ? source->height : c->area.height;
    picture->encoded_depth = depth_changed ? source->depth : avfilter_fovea_depth(c->from.format);
    /* An HDR model's own CAMBI does not use them. */
    if (c->reads & FOVEA_READS_DECODED && !(s->metrics && av_stristr(s->metrics, "cambi")))
        return;
    if (picture->encoded_width < c->scoring->width ||
        picture->encoded_height < c->scoring->height || picture->encoded_depth < c->scoring->depth)
        DIAGNOSE_INPUT(c, FOVEA_DIAGNOSTIC_CAMBI_ENCODED_FORMAT, c->role, picture->encoded_width,
                       picture->encoded_height, picture->encoded_depth);
}

/*
 * Lets the GPU's own bicubic filter scale a frame that needs no other conversion, and that has no
 * weights from libswscale. `from` then has the scoring size.
 */
static void leave_scaling_to_device(Conversion *c)
{
    const QualityContext *s = c->ctx->priv;
    Conversion scaled = *c;

    scaled.from.width = c->scoring->width;
    scaled.from.height = c->scoring->height;
    if (!fovea_quality_info(c->engine->quality)->device ||
        !memcmp(&scaled.from, &c->from, sizeof(FrameFormat)) || strcmp(s->scaler, "bicubic") != 0 ||
        c->frame->flags & AV_FRAME_FLAG_INTERLACED)
        return;
    const FrameFormat to = c->reads & READS_YUV ? yuv_target(&scaled) : color_target(&scaled);

    if (memcmp(&scaled.from, &to, sizeof(to)) != 0)
        return;
    diagnose_scaling(c, &to, 1);
    c->from = to;
}

/* Sets `out->scaler` if libfovea can scale a rendition as libswscale would. */
static int find_scaler(const Conversion *c, InputPicture *out)
{
    const QualityContext *s = c->ctx->priv;
    const FrameFormat to = c->reads & READS_YUV ? yuv_target(c) : color_target(c);

    out->scaler = NULL;
    /* libswscale scales an interlaced frame's fields separately. */
    if (c->is_reference || c->frame->flags & AV_FRAME_FLAG_INTERLACED ||
        avfilter_fovea_depth(to.format) != fovea_quality_info(c->engine->quality)->depth)
        return 0;
    const int ret =
        ff_fovea_upscaler_update(c->ctx, &out->upscaler, c->frame, &c->from, &to, s->scaler);

    if (out->upscaler.scaler)
        out->scaler = (const FoveaScaler *)out->upscaler.scaler->data;
    return ret;
}

static int make_main_picture(const Conversion *c, const FrameFormat *to, InputPicture *out)
{
    int ret;

    if (!out->scaler)
        return make_picture(c, &out->converter, to, &out->picture);
    if ((ret = map_area(c, &out->picture)) < 0)
        return ret;
    diagnose_conversion(c, to);
    return ff_quality_engine_hold(c->engine, out->upscaler.scaler);
}

static int make_pictures(const Conversion *c, InputPicture *out)
{
    const FrameFormat color = color_target(c);
    const FrameFormat yuv = c->reads & READS_YUV ? yuv_target(c) : color;
    const int needs_original =
        c->reads & FOVEA_READS_COLOR && memcmp(&color, &yuv, sizeof(yuv)) != 0;
    int ret;

    if ((ret = make_main_picture(c, &yuv, out)) < 0)
        return ret;
    if (needs_original) {
        if ((ret = make_picture(c, &out->original_converter, &color, &out->original)) < 0)
            return ret;
        out->picture.original = &out->original;
    }
    if (c->reads & FOVEA_READS_COLOR)
        set_color_tags(c, needs_original ? &out->original.color : &out->picture.color);
    if (c->reads & READS_YUV && !out->scaler && out->picture.depth < c->scoring->depth)
        DIAGNOSE_INPUT(c, FOVEA_DIAGNOSTIC_DEPTH_RAISED, c->role, out->picture.depth,
                       c->scoring->depth);
    return 0;
}

/* An HDR model scales and converts for itself, so this only makes the frame readable. */
static int make_decoded_picture(const Conversion *c, InputPicture *out)
{
    FrameFormat to = c->from;

    if (!ff_fovea_supports_format(to.format))
        to.format = planar_format(to.format, avfilter_fovea_depth(to.format));
    const int ret = make_picture(c, &out->decoded_converter, &to, &out->decoded);

    if (ret >= 0)
        set_color_tags(c, &out->decoded.color);
    return ret;
}

int ff_quality_convert(AVFilterContext *ctx, Engine *engine, int input, const AVFrame *frame)
{
    QualityContext *s = ctx->priv;
    const FoveaQualityInfo *info = fovea_quality_info(engine->quality);
    Rendition *r = input < s->nb_renditions ? &s->renditions[input] : NULL;
    InputPicture *out = r ? &r->distorted : &engine->reference;
    ScoringFormat scoring = engine->format;
    FoveaTags inferred = scoring.inferred;
    Conversion c = { .ctx = ctx,
                     .diag = &s->base.diag,
                     .engine = engine,
                     .scoring = &scoring,
                     .reads = info->reads,
                     .input = input,
                     .is_reference = !r,
                     .role = role_of_input(&s->base.diag, input),
                     .frame = frame };
    int ret;

    if (r) {
        const FoveaRegistration *reg = r->input->registration;

        c.area = avfilter_fovea_rescale_area(frame, reg->areas[FOVEA_DISTORTED],
                                             reg->pictures[FOVEA_DISTORTED]);
        inferred = reg->tags[FOVEA_DISTORTED];
        ff_quality_update_format(&scoring, reg->tags[FOVEA_REFERENCE]);
    } else {
        c.area = avfilter_fovea_rescale_area(frame, scoring.area, scoring.picture);
    }
    c.tagged = ff_quality_tagged_format(frame, ctx->inputs[input], c.area, inferred);
    resolve_tags(&c);
    if (c.reads & FOVEA_READS_DECODED && (ret = make_decoded_picture(&c, out)) < 0)
        return ret;
    if (c.reads == FOVEA_READS_DECODED) {
        out->picture = out->decoded;
        return 0;
    }
    if ((ret = find_scaler(&c, out)) < 0)
        return ret;
    if (!out->scaler)
        leave_scaling_to_device(&c);
    if (scoring.is_gray && !avfilter_fovea_is_gray(ff_fovea_frame_format(frame)) &&
        fovea_metrics_read(s->metrics) & FOVEA_READS_CHROMA)
        DIAGNOSE_INPUT(&c, FOVEA_DIAGNOSTIC_CHROMA_NOT_COMPARED, c.role);
    if ((ret = make_pictures(&c, out)) < 0)
        return ret;
    if (c.reads & FOVEA_READS_DECODED)
        out->picture.decoded = &out->decoded;
    if (!r)
        out->picture.color.transfer = first_tag(out->picture.color.transfer, scoring.transfer);
    if (r && has_cambi(info))
        set_encoded_format(&c, &r->source, &out->picture);
    return 0;
}

void ff_quality_picture_uninit(InputPicture *picture)
{
    avfilter_fovea_converter_uninit(&picture->converter);
    avfilter_fovea_converter_uninit(&picture->original_converter);
    avfilter_fovea_converter_uninit(&picture->decoded_converter);
    ff_fovea_upscaler_uninit(&picture->upscaler);
}
