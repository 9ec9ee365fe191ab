/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Tells the user why scores may not mean what they seem to. */
#include <inttypes.h>

#include "scoring.h"

static int is_hdr(enum AVColorTransferCharacteristic curve)
{
    return curve == AVCOL_TRC_SMPTE2084 || curve == AVCOL_TRC_ARIB_STD_B67;
}

/* Curves that are near a power of 2.2 or 2.4, which tools put for one another. No tag means one. */
static int is_ordinary(enum AVColorTransferCharacteristic curve)
{
    return !is_hdr(curve) && curve != AVCOL_TRC_LINEAR && curve != AVCOL_TRC_LOG &&
           curve != AVCOL_TRC_LOG_SQRT && curve != AVCOL_TRC_SMPTE428 && curve < AVCOL_TRC_NB;
}

/* These are shown on the same display. */
static enum AVColorTransferCharacteristic display_of(enum AVColorTransferCharacteristic curve)
{
    return curve == AVCOL_TRC_SMPTE170M || curve == AVCOL_TRC_BT2020_10 ||
                   curve == AVCOL_TRC_BT2020_12
               ? AVCOL_TRC_BT709
               : curve;
}

static const char *curve_name(enum AVColorTransferCharacteristic curve)
{
    return av_color_transfer_name(curve) ? av_color_transfer_name(curve) : "unknown";
}

static int check_curves(Scoring *s, int rendition, enum AVColorTransferCharacteristic own,
                        enum AVColorTransferCharacteristic wanted)
{
    const int both_are_tagged = avfilter_fovea_tag(own) && avfilter_fovea_tag(wanted);

    if (is_hdr(wanted) && own == wanted && rendition_info(s, rendition)->model_count)
        DIAGNOSE(&s->diag, FOVEA_DIAGNOSTIC_HDR, ALL_RENDITIONS, current_frame(&s->diag),
                 curve_name(wanted));
    if (display_of(own) == display_of(wanted))
        return 0;
    const int is_refused = !is_ordinary(own) || !is_ordinary(wanted);
    const FoveaDiagnostic *mixed = FOVEA_DIAGNOSTIC(
        is_refused ? FOVEA_DIAGNOSTIC_TRANSFERS_INCOMPATIBLE : FOVEA_DIAGNOSTIC_TRANSFERS_DIFFER,
        rendition, current_frame(&s->diag), curve_name(own), curve_name(wanted));

    if (is_refused && !s->tolerates_curves) {
        ff_fovea_log_diagnostic(&s->diag, AV_LOG_ERROR, mixed);
        return AVERROR(EINVAL);
    }
    if (is_refused || both_are_tagged)
        fovea_diagnostics_add(ff_fovea_diagnostic_list(&s->diag), mixed);
    return 0;
}

int ff_fovea_check_tags(Scoring *s, int rendition, const AVFrame *distorted,
                        const AVFrame *reference, const FoveaRegistration *registration)
{
    const FoveaTags *inferred = registration->tags;

    if ((distorted->flags ^ reference->flags) & AV_FRAME_FLAG_INTERLACED &&
        !registration->knows_fields)
        DIAGNOSE(&s->diag, FOVEA_DIAGNOSTIC_INTERLACING_DIFFERS, rendition, current_frame(&s->diag),
                 reference->flags & AV_FRAME_FLAG_INTERLACED ? "reference" : "distorted");
    return check_curves(s, rendition,
                        ff_fovea_tag_or(distorted->color_trc, inferred[FOVEA_DISTORTED].transfer),
                        ff_fovea_tag_or(reference->color_trc, inferred[FOVEA_REFERENCE].transfer));
}

void ff_fovea_diagnose_findings(Scoring *s, int rendition)
{
    const Rendition *r = &s->renditions[rendition];
    const FoveaFindings *found = fovea_quality_findings(r->engine->quality, r->index);

    fovea_quality_diagnose(r->engine->quality, r->index, 1, s->diag.list, rendition);
    if (found && found->identical)
        ff_fovea_log(&s->diag, rendition, AV_LOG_INFO,
                     "%" PRId64 " of %" PRId64 " frames identical to the reference",
                     found->identical, rendition_scored(s, rendition));
}
