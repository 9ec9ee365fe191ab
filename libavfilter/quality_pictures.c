/* Turns a pair of frames into the pictures that libfovea scores. */
#include "libavutil/mem.h"
#include "libswscale/swscale.h"

#include "quality.h"

static int is_rgb(const FoveaPicture *picture)
{
    return picture->layout == FOVEA_LAYOUT_RGB;
}

static int is_yuv(const FoveaPicture *picture)
{
    return !is_rgb(picture) && picture->layout != FOVEA_LAYOUT_GRAY;
}

static void inherit(int *tag, int other)
{
    if (!*tag)
        *tag = other;
}

/*
 * An untagged side takes the other's tags: their defaults could differ, and pass for damage. Not so
 * the range, which encoders convert, and leave untagged when it is limited.
 */
static void complete_tags(FoveaPicture *pictures)
{
    for (int i = 0; i < NB_INPUTS; i++) {
        FoveaColor *own = &pictures[i].color;
        const FoveaColor *other = &pictures[!i].color;

        inherit(&own->matrix, other->matrix);
        inherit(&own->primaries, other->primaries);
        inherit(&own->transfer, other->transfer);
        if (is_rgb(&pictures[i]) || is_rgb(&pictures[!i]))
            inherit(&own->transfer, AVCOL_TRC_IEC61966_2_1);
    }
}

/* Says what was assumed of input i. */
static int note_assumed(AVFilterContext *ctx, const AVFrame *frame, const FoveaPicture *pictures,
                        int i)
{
    const char *role = ((const QualityContext *)ctx->priv)->inputs[i].role;
    const FoveaPicture *own = &pictures[i], *other = &pictures[!i];
    int ret = 0;

    if (is_yuv(own) && own->color.matrix && own->color.matrix != (int)frame->colorspace)
        ret = ff_quality_note(ctx, FOVEA_REPORT_CONVERSION,
                              "The %s video has no matrix tag, and takes the other's, %s", role,
                              av_color_space_name(own->color.matrix));
    if (ret < 0 || !is_yuv(other) || is_rgb(own) ||
        own->color.full_range == other->color.full_range)
        return ret;
    if (is_yuv(own) ? frame->color_range != AVCOL_RANGE_UNSPECIFIED : !own->color.full_range)
        return 0;
    return ff_quality_note(
        ctx, FOVEA_REPORT_WARNING,
        "The %s video is %s range, unlike the other. If it is not, the scores are wrong; setparams "
        "can tag it",
        role, is_yuv(own) ? "untagged, and is taken as limited" : "gray, and is taken as full");
}

/* These curves are shown on the same display. */
static int display_of(int transfer)
{
    return transfer == AVCOL_TRC_SMPTE170M || transfer == AVCOL_TRC_BT2020_10 ||
                   transfer == AVCOL_TRC_BT2020_12
               ? AVCOL_TRC_BT709
               : transfer;
}

static int note_tags(AVFilterContext *ctx, const AVFrame *const *frames,
                     const FoveaPicture *pictures)
{
    const FoveaColor *dis = &pictures[INPUT_DISTORTED].color,
                     *ref = &pictures[INPUT_REFERENCE].color;
    int ret = 0;

    for (int i = 0; i < NB_INPUTS && ret >= 0; i++)
        ret = note_assumed(ctx, frames[i], pictures, i);
    if (ret >= 0 && !ref->matrix && (is_yuv(&pictures[0]) || is_yuv(&pictures[1])))
        ret =
            ff_quality_note(ctx, FOVEA_REPORT_WARNING,
                            "No YUV matrix is tagged. RGB is made with BT.709 from a width of 1280 "
                            "or a height of 577, and otherwise with BT.601. setparams can tag it");
    if (ret >= 0 && display_of(dis->transfer) != display_of(ref->transfer))
        ret = ff_quality_note(ctx, FOVEA_REPORT_WARNING,
                              "The distorted video has the transfer curve %s and the reference %s. "
                              "Unless one was really converted, give both the same with setparams",
                              av_color_transfer_name(dis->transfer),
                              av_color_transfer_name(ref->transfer));
    return ret;
}

enum AVPixelFormat ff_quality_yuv_format(enum AVPixelFormat format)
{
    const AVPixFmtDescriptor *desc = av_pix_fmt_desc_get(format);
    char name[32];

    if (!(desc->flags & AV_PIX_FMT_FLAG_RGB))
        return format;
    snprintf(name, sizeof(name), "yuv444p%d", desc->comp[0].depth);
    return desc->comp[0].depth > 8 ? av_get_pix_fmt(name) : AV_PIX_FMT_YUV444P;
}

/* Makes the YUV that FFmpeg would have made of these frames, had the filter not taken RGB. */
static int convert(YuvConverter *c, int queue_size, const AVFrame *rgb, FoveaPicture *picture)
{
    const enum AVPixelFormat format = ff_quality_yuv_format(rgb->format);

    if (!c->frames && !(c->frames = av_calloc(queue_size, sizeof(AVFrame *))))
        return AVERROR(ENOMEM);
    c->nb_frames = queue_size;
    c->newest = (c->newest + 1) % c->nb_frames;
    av_frame_free(&c->frames[c->newest]);

    AVFrame *yuv = c->frames[c->newest] = av_frame_alloc();
    c->sws = sws_getCachedContext(c->sws, rgb->width, rgb->height, rgb->format, rgb->width,
                                  rgb->height, format, SWS_BICUBIC, NULL, NULL, NULL);
    if (!yuv || !c->sws)
        return AVERROR(ENOMEM);
    yuv->format = format;
    yuv->width = rgb->width;
    yuv->height = rgb->height;
    int ret = av_frame_get_buffer(yuv, 0);
    if (ret >= 0)
        ret = sws_scale(c->sws, (const uint8_t *const *)rgb->data, rgb->linesize, 0, rgb->height,
                        yuv->data, yuv->linesize);
    c->original = *picture;
    *picture = ff_fovea_picture(yuv);
    picture->original = &c->original;
    return ret;
}

int ff_quality_pictures(AVFilterContext *ctx, const Pair *pair, FoveaPicture *pictures)
{
    QualityContext *s = ctx->priv;
    const FoveaQualityInfo *info = fovea_quality_info(s->quality);
    const AVFrame *frames[NB_INPUTS] = { pair->distorted, pair->reference };
    int ret = 0;

    for (int i = 0; i < NB_INPUTS; i++) {
        /* Under -reinit_filter 0, frames need not match their link. */
        if (!ff_fovea_reads_format(av_pix_fmt_desc_get(frames[i]->format), info->reads)) {
            av_log(ctx, AV_LOG_ERROR, "The %s video changed to %s, which cannot be scored\n",
                   s->inputs[i].role, av_get_pix_fmt_name(frames[i]->format));
            return AVERROR(EINVAL);
        }
        pictures[i] = ff_fovea_picture(frames[i]);
    }
    complete_tags(pictures);
    if (info->reads & FOVEA_READS_COLOR && s->pairing.pairs == 1)
        ret = note_tags(ctx, frames, pictures);
    for (int i = 0; i < NB_INPUTS && ret >= 0; i++)
        if (is_rgb(&pictures[i]) && info->reads & READS_YUV)
            ret = convert(&s->converters[i], info->queue_size, frames[i], &pictures[i]);
    return ret;
}

void ff_quality_free_converter(YuvConverter *c)
{
    for (int i = 0; i < c->nb_frames; i++)
        av_frame_free(&c->frames[i]);
    av_freep(&c->frames);
    sws_freeContext(c->sws);
}
