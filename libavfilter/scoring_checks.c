/* Tells the user why scores may not mean what they seem to. */
#include <inttypes.h>
#include <stdlib.h>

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
    const int both_are_tagged = ff_fovea_tag(own) && ff_fovea_tag(wanted);

    if (is_hdr(wanted) && own == wanted && rendition_info(s, rendition)->model_count)
        NOTE_WARNING(&s->notes, ALL_RENDITIONS,
                     "The videos are HDR (%s), and the VMAF models were fitted to SDR. The scores "
                     "rank encodes of one source, but are not on the usual scale",
                     curve_name(wanted));
    if (display_of(own) == display_of(wanted))
        return 0;
    const int is_refused = !is_ordinary(own) || !is_ordinary(wanted);
    const char *advice = is_refused ? "Their samples mean different light, so no score would mean "
                                      "anything. Convert one; or if only a tag is wrong or missing"
                                    : "Unless one was really converted";
#define MIXED_CURVES                                                                               \
    "The distorted video has the transfer curve %s and the reference %s. %s, give both the same "  \
    "with setparams=color_trc",                                                                    \
        curve_name(own), curve_name(wanted), advice
    if (is_refused && !s->tolerates_curves) {
        ff_fovea_say(&s->notes, rendition, AV_LOG_ERROR, MIXED_CURVES);
        return AVERROR(EINVAL);
    }
    if (is_refused || both_are_tagged)
        NOTE_WARNING(&s->notes, rendition, MIXED_CURVES);
    return 0;
}

int ff_fovea_check_tags(Scoring *s, int rendition, const AVFrame *distorted,
                        const AVFrame *reference)
{
    if ((distorted->flags ^ reference->flags) & AV_FRAME_FLAG_INTERLACED)
        NOTE_WARNING(&s->notes, rendition,
                     "Only the %s video is interlaced. If the other was deinterlaced, the scores "
                     "count that as damage: put the same filter, such as bwdif, before this input",
                     reference->flags & AV_FRAME_FLAG_INTERLACED ? "reference" : "distorted");
    return check_curves(s, rendition, distorted->color_trc, reference->color_trc);
}

static const FoveaFindings *findings_of(const Scoring *s, int rendition)
{
    const Rendition *r = &s->renditions[rendition];
    return fovea_quality_findings(r->engine->quality, r->index);
}

void ff_fovea_note_slip(Scoring *s, int rendition)
{
    const FoveaFindings *found = findings_of(s, rendition);

    if (!found || !found->slips || s->renditions[rendition].has_slipped)
        return;
    const int distance = abs(found->slip_offset);
    s->renditions[rendition].has_slipped = 1;
    NOTE_WARNING(&s->notes, rendition,
                 "The pictures are out of step from frame %" PRId64 ", by an offset of %+d: the "
                 "distorted video is %d frame%s %s, and scores too low. %s",
                 found->slip_frame, found->slip_offset, distance, distance > 1 ? "s" : "",
                 found->slip_offset > 0 ? "ahead, as after a cut or a drop"
                                        : "behind, as after a doubled or added frame",
                 s->slip_advice);
}

static void note_levels(Notes *notes, int rendition, const FoveaFindings *found)
{
    NOTE_WARNING(notes, rendition,
                 "The levels differ: the distorted luma has %.2f times the reference's contrast, "
                 "and its mean is off by %+.1f of 255. A wrong range tag gives 1.16 or 0.86, and "
                 "setparams=range can mend it. VMAF rewards higher contrast",
                 found->contrast, found->brightness);
}

void ff_fovea_note_findings(Scoring *s, int rendition)
{
    const FoveaFindings *found = findings_of(s, rendition);
    const int64_t scored = rendition_scored(s, rendition);
    Notes *notes = &s->notes;

#define OF_SCORED(count, text) "%" PRId64 " of %" PRId64 " " text, count, scored
    if (!found)
        return;
    ff_fovea_note_slip(s, rendition);
    if (found->slips > 1)
        NOTE_WARNING(notes, rendition, "The offset between the pictures changes %" PRId64 " times",
                     found->slips);
    if (found->unrelated)
        NOTE_WARNING(notes, rendition,
                     OF_SCORED(found->unrelated,
                               "pictures do not match the reference at all. It may be another "
                               "video or far out of step; or one side has a rotation tag, which "
                               "ffmpeg applies unless -noautorotate comes before that input"));
    if (found->has_wrong_levels)
        note_levels(notes, rendition, found);
    if (found->colorless)
        NOTE_WARNING(notes, rendition,
                     OF_SCORED(found->colorless, "distorted frames have lost their colour. VMAF "
                                                 "does not fall for lost chroma; psnr_cb does"));
    if (found->flat)
        NOTE_WARNING(notes, rendition,
                     OF_SCORED(found->flat, "reference frames are flat. VMAF is high for those, "
                                            "whatever the distorted picture shows"));
    if (found->is_sharper)
        NOTE_WARNING(notes, rendition,
                     "The reference is softer than the distorted video, which has %.2f times its "
                     "fine detail. The inputs may be swapped: the reference comes last. Otherwise "
                     "the encode is sharpened or noisy; the NEG and v1 models do not reward that",
                     found->sharpness);
    if (found->identical)
        ff_fovea_say(notes, rendition, AV_LOG_INFO,
                     OF_SCORED(found->identical, "frames identical to the reference"));
}
