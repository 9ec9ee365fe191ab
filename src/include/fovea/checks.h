/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Signs that scores do not mean what they seem to. FoveaQualityParams.with_checks looks for them.
 */
#ifndef FOVEA_CHECKS_H
#define FOVEA_CHECKS_H

#include <fovea/quality.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Pictures that are further out of step than this are not recognised. */
#define FOVEA_MAX_SLIP 32

/* Of one rendition. The counts are of scored frames. */
typedef struct FoveaFindings {
    int64_t identical; /* in every sample */
    int64_t flat;      /* the reference has one shade */
    int64_t unrelated; /* the picture is like no reference nearby */
    int64_t colorless; /* it has lost most of the reference's colour */
    /* Places where the rendition moves against the reference, and the first of them: */
    int64_t slips, slip_frame;
    int slip_offset; /* from there it shows the reference so many frames later; can be negative */
    /* Luma over the reference's, in its spread and in 8-bit steps of its mean. */
    double contrast, brightness;
    int has_wrong_levels;
    double sharpness; /* the energy of fine detail over the reference's, at equal contrast */
    int is_sharper;
    /* The frames concerned. Each range is valid only if there is such a finding. */
    FoveaFrameRange flat_frames, unrelated_frames, colorless_frames;
    FoveaFrameRange slipped_frames;  /* from the first slip to the last frame that is out of step */
    FoveaFrameRange compared_frames; /* those that the levels and the sharpness are measured on */
    FoveaFrameRange level_frames;    /* or, if the levels are wrong only in a part, that part */
    int seems_swapped;  /* it is sharper, and the reference looks like an encode of it */
    int64_t blank;      /* the picture has one shade, and the reference has more */
    int64_t over_blank; /* the reverse */
    int64_t frozen;     /* it stands while the reference moves */
    int64_t chroma_swapped, discolored;
    FoveaFrameRange blank_frames, over_blank_frames, frozen_frames, chroma_swapped_frames,
        discolored_frames;
} FoveaFindings;

/*
 * NULL without `with_checks`, or for a rendition that does not exist. Until the last frame has been
 * pulled, it lags by FOVEA_MAX_SLIP frames. It is valid until the context is closed.
 */
FOVEA_API const FoveaFindings *fovea_quality_findings(FoveaQuality *quality, int rendition);

/*
 * Adds a rendition's findings to a list, where they get the number `listed_rendition`. Without
 * `is_final` it adds only those whose values later frames cannot change, and is cheap enough to
 * call after each pull. Set `is_final` once, after the last pull. Without `with_checks` it adds
 * nothing.
 *
 * Returns FOVEA_ERROR_INVALID for a rendition that does not exist, and otherwise the list's status.
 */
FOVEA_API int fovea_quality_diagnose(FoveaQuality *quality, int rendition, int is_final,
                                     FoveaDiagnostics *list, int listed_rendition);

#ifdef __cplusplus
}
#endif

#endif
