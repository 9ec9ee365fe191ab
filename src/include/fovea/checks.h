/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Checks for problems that make scores misleading, such as misaligned, frozen or blank frames.
 * FoveaQualityParams.with_checks enables them. These functions follow FoveaQuality's thread rule.
 */
#ifndef FOVEA_CHECKS_H
#define FOVEA_CHECKS_H

#include <fovea/quality.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The largest misalignment, in frames, that the checks recognise. */
#define FOVEA_MAX_SLIP 32

/* What the checks found in one rendition. Counts are numbers of scored frames. */
typedef struct FoveaFindings {
    int64_t identical; /* equal to the reference in every sample */
    int64_t flat;      /* the reference is a single shade */
    int64_t unrelated; /* the picture resembles no nearby reference frame */
    int64_t colorless; /* the picture has lost most of the reference's colour */
    /* How often the offset from the reference changes, and the first frame at which it does. */
    int64_t slips, slip_frame;
    int slip_offset; /* from there, frame n shows reference n + slip_offset; can be negative */
    /* Of luma: the ratio of standard deviations, and the difference of means in 8-bit steps. */
    double contrast, brightness;
    int has_wrong_levels;
    double sharpness; /* fine detail energy divided by the reference's, at equal contrast */
    int is_sharper;
    /* The frames concerned. Each range is valid only if there is such a finding. */
    FoveaFrameRange flat_frames, unrelated_frames, colorless_frames;
    FoveaFrameRange slipped_frames;  /* from the first slip to the last misaligned frame */
    FoveaFrameRange compared_frames; /* where the levels and the sharpness were measured */
    FoveaFrameRange level_frames;    /* the same, or only the part with wrong levels */
    int seems_swapped;  /* the reference is softer, and looks like an encode of the rendition */
    int64_t blank;      /* the picture is a single shade, and the reference is not */
    int64_t over_blank; /* the reference is a single shade, and the picture is not */
    int64_t frozen;     /* the picture is still while the reference moves */
    int64_t chroma_swapped, discolored;
    FoveaFrameRange blank_frames, over_blank_frames, frozen_frames, chroma_swapped_frames,
        discolored_frames;
} FoveaFindings;

/*
 * Returns a rendition's findings so far. Until the last frame has been pulled, they lag by
 * FOVEA_MAX_SLIP frames. Call it again to update them.
 *
 * @return A struct that is valid until the context is closed; or NULL without `with_checks` or if
 *     the rendition does not exist.
 */
FOVEA_API const FoveaFindings *fovea_quality_findings(FoveaQuality *quality, int rendition);

/*
 * Adds a rendition's findings to a list of diagnostics. Without `with_checks` it adds nothing.
 *
 * @param is_final If 0, adds only findings whose values later frames cannot change, which is cheap
 *     enough to do after each pull. Pass 1 once, after the last pull.
 * @param list The list to add to. It stays yours.
 * @param listed_rendition The rendition number that the diagnostics get in the list.
 * @return FOVEA_ERROR_INVALID if the rendition does not exist, and otherwise the list's status.
 */
FOVEA_API int fovea_quality_diagnose(FoveaQuality *quality, int rendition, int is_final,
                                     FoveaDiagnostics *list, int listed_rendition);

#ifdef __cplusplus
}
#endif

#endif
