/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Finds defects that a viewer would see but a score hides, from the signatures of frame pairs. */
#ifndef FOVEA_QUALITY_PICTURE_DEFECTS_H
#define FOVEA_QUALITY_PICTURE_DEFECTS_H

#include <fovea/checks.h>

#include "image/signature.h"

/* A picture with less variance can be lost in an encoder's noise. */
#define MIN_CHECKED_VARIANCE 16.0

typedef struct SignaturePair {
    const Signature *distorted, *reference;
    int64_t frame;
    double time;
    float correlation; /* between the two signatures */
    int is_related;    /* the picture resembles some nearby reference frame */
} SignaturePair;

typedef struct Totals {
    double variance, mean, detail;
} Totals;

/* Sums over frames whose pictures correlate closely. */
typedef struct CorrelatedFrames {
    int64_t count;
    FoveaFrameRange frames;
    Totals distorted, reference;
    /* Dot products: distorted by reference, reference by itself. */
    double step_product, step_energy;
} CorrelatedFrames;

/* The state for one rendition. Initialise it to zeros. */
typedef struct DefectFinder {
    CorrelatedFrames all, wrong_levels;
    double log_details[2][2];       /* [side][age], of the last two correlated frames */
    int64_t jumps, reference_jumps; /* all, and those where the reference jumps more */

    /* The latest frame at which the distorted picture changed: */
    Signature still, still_reference;
    int has_still;
    /* Frames since then in which the reference has moved on: */
    int64_t stale_count, counted;
    FoveaFrameRange stale;
    double stale_since;
} DefectFinder;

void fovea_find_defects(DefectFinder *finder, FoveaFindings *found, const SignatureDsp *dsp,
                        const SignaturePair *pair);

/* Fills in the levels and the sharpness, from the frames so far. */
void fovea_finish_levels(const DefectFinder *finder, FoveaFindings *found, int with_levels);

static inline int signature_is_flat(const Signature *signature)
{
    return signature->variance + signature->detail < 0.1;
}

#endif
