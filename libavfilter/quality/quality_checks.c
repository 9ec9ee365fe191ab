/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Checks that the inputs' aspect ratios, interlacing and transfer functions are comparable. */
#include <math.h>

#include "libavutil/dovi_meta.h"

#include "quality.h"

/* Rounding widths to multiples of 2 or more changes a small rendition's ratio by this much. */
#define ASPECT_TOLERANCE 0.03

static double display_aspect_ratio(FoveaRect area, AVRational sar)
{
    return (sar.num > 0 ? av_q2d(sar) : 1) * area.width / area.height;
}

void ff_quality_check_aspect_ratio(QualityContext *s, const Rendition *r)
{
    const DistortedInput *in = r->input;
    const FoveaRect dist = in->registration->areas[FOVEA_DISTORTED];
    const FoveaRect ref = in->registration->areas[FOVEA_REFERENCE];
    const AVRational ref_sar = in->first[FOVEA_REFERENCE]->sample_aspect_ratio;
    const double ratio =
        display_aspect_ratio(dist, in->first[FOVEA_DISTORTED]->sample_aspect_ratio) /
        display_aspect_ratio(ref, ref_sar);

    /* A raw reference has no sample aspect ratio, so any encode of the same size may match it. */
    if (ref_sar.num <= 0 && dist.width == ref.width && dist.height == ref.height)
        return;
    if (fabs(ratio - 1) > ASPECT_TOLERANCE)
        DIAGNOSE(&s->base.diag, FOVEA_DIAGNOSTIC_SHAPE_DIFFERS, r->index, FOVEA_WHOLE_VIDEO,
                 "distorted");
}

/* Whether it is near gamma 2.2 or 2.4, or untagged. Tools often mislabel these as each other. */
static int is_sdr_gamma(enum AVColorTransferCharacteristic trc)
{
    return !avfilter_fovea_is_hdr(trc) && trc != AVCOL_TRC_LINEAR && trc != AVCOL_TRC_LOG &&
           trc != AVCOL_TRC_LOG_SQRT && trc != AVCOL_TRC_SMPTE428 && trc < AVCOL_TRC_NB;
}

/* BT.601 and BT.2020 are displayed with the same transfer function as BT.709. */
static enum AVColorTransferCharacteristic canonical_transfer(enum AVColorTransferCharacteristic trc)
{
    if (trc == AVCOL_TRC_SMPTE170M || trc == AVCOL_TRC_BT2020_10 || trc == AVCOL_TRC_BT2020_12)
        return AVCOL_TRC_BT709;
    return trc;
}

static const char *transfer_name(enum AVColorTransferCharacteristic trc)
{
    return av_color_transfer_name(trc) ? av_color_transfer_name(trc) : "unknown";
}

static int check_transfers(QualityContext *s, const Rendition *r,
                           enum AVColorTransferCharacteristic dist,
                           enum AVColorTransferCharacteristic ref)
{
    Diagnostics *diag = &s->base.diag;

    if (canonical_transfer(dist) == canonical_transfer(ref))
        return 0;
    const int is_incompatible = !is_sdr_gamma(dist) || !is_sdr_gamma(ref);
    const FoveaDiagnostic *mismatch =
        FOVEA_DIAGNOSTIC(is_incompatible ? FOVEA_DIAGNOSTIC_TRANSFERS_INCOMPATIBLE
                                         : FOVEA_DIAGNOSTIC_TRANSFERS_DIFFER,
                         r->index, current_frame(diag), transfer_name(dist), transfer_name(ref));

    if (is_incompatible && (!s->like_libvmaf || rendition_info(r)->reads & FOVEA_READS_DECODED)) {
        ff_fovea_log_diagnostic(diag, AV_LOG_ERROR, mismatch);
        return AVERROR(EINVAL);
    }
    if (is_incompatible || (avfilter_fovea_tag(dist) && avfilter_fovea_tag(ref)))
        fovea_diagnostics_add(ff_fovea_diagnostic_list(diag), mismatch);
    return 0;
}

static void check_primaries(QualityContext *s, const Rendition *r, enum AVColorPrimaries dist,
                            enum AVColorPrimaries ref)
{
    const char *name = av_color_primaries_name(dist), *ref_name = av_color_primaries_name(ref);

    if (dist != ref && avfilter_fovea_tag(dist) && avfilter_fovea_tag(ref) && name && ref_name)
        DIAGNOSE(&s->base.diag, FOVEA_DIAGNOSTIC_PRIMARIES_DIFFER, r->index,
                 current_frame(&s->base.diag), name, ref_name);
}

/* Only profile 5, and AV1's form of it, has RPUs of profile 0 over a base layer in full range. */
static int is_dolby_vision_5(const AVFrame *frame)
{
    const AVFrameSideData *data = av_frame_get_side_data(frame, AV_FRAME_DATA_DOVI_METADATA);
    const AVDOVIRpuDataHeader *rpu =
        data ? av_dovi_get_header((const AVDOVIMetadata *)data->data) : NULL;

    return frame->colorspace == AVCOL_SPC_IPT_C2 ||
           (rpu && !rpu->vdr_rpu_profile && rpu->bl_video_full_range_flag);
}

/* Code values can be compared if both videos are such, but they are not colours until reshaped. */
static int check_dolby_vision(const QualityContext *s, const Rendition *r, const AVFrame *distorted,
                              const AVFrame *reference)
{
    const FoveaQualityInfo *info = rendition_info(r);
    const int count = is_dolby_vision_5(distorted) + is_dolby_vision_5(reference);

    if (!count || (count == 2 && !info->model_count && !(info->reads & FOVEA_READS_COLOR)))
        return 0;
    ff_fovea_log(&s->base.diag, r->index, AV_LOG_ERROR,
                 "The %s video is Dolby Vision profile 5, whose colours cannot be scored until its "
                 "metadata has been applied. Convert it to HDR10 first, as FFmpeg's libplacebo "
                 "filter can",
                 s->base.diag.roles[is_dolby_vision_5(reference)]);
    return AVERROR(EINVAL);
}

int ff_quality_check_tags(QualityContext *s, const Rendition *r, const AVFrame *distorted,
                          const AVFrame *reference)
{
    const FoveaRegistration *registration = r->input->registration;
    const FoveaTags *inferred = registration->tags;
    Diagnostics *diag = &s->base.diag;
    const int ret = check_dolby_vision(s, r, distorted, reference);

    if (ret < 0)
        return ret;
    if ((distorted->flags ^ reference->flags) & AV_FRAME_FLAG_INTERLACED &&
        !registration->knows_fields)
        DIAGNOSE(diag, FOVEA_DIAGNOSTIC_INTERLACING_DIFFERS, r->index, current_frame(diag),
                 reference->flags & AV_FRAME_FLAG_INTERLACED ? "reference" : "distorted");
    if (rendition_info(r)->reads & FOVEA_READS_DECODED)
        check_primaries(s, r, distorted->color_primaries, reference->color_primaries);
    return check_transfers(
        s, r, ff_fovea_tag_or(distorted->color_trc, inferred[FOVEA_DISTORTED].transfer),
        ff_fovea_tag_or(reference->color_trc, inferred[FOVEA_REFERENCE].transfer));
}
