/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The state behind a FoveaQuality. */
#ifndef FOVEA_QUALITY_CONTEXT_H
#define FOVEA_QUALITY_CONTEXT_H

#include "base/profile.h"
#include "quality/backend.h"
#include "results/ledger.h"

struct FoveaQuality {
    Arena arena;
    Log log;
    FoveaQualityInfo info;
    Plan plan;
    Selection selection;
    FoveaLedger ledger;
    JobQueue queue;
    Conversions conversions;
    int hdr_transfer;  /* set once an SDR model has met an HDR reference, */
    int64_t hdr_frame; /* at this frame */
    FoveaDevice device;
    Backend *backend;
    int failure; /* the backend's error, once it has failed */
    int64_t pushed, next_number;
    int finished;
    Checker *checker; /* NULL without checks */
    double *totals;   /* [rendition][aggregate] */
    FoveaQualityScores scores;
    const double *rendition_values[FOVEA_MAX_RENDITIONS];
    int profiling;
    Profile profile;
};

/* As fovea_quality_open(). Any `requests` replace the parameters' metrics and models. */
int fovea_quality_open_variants(FoveaQuality **quality, const FoveaQualityParams *given,
                                const VariantRequest *requests, int count);

/*
 * Waits for the first rendition's values at a frame that is in the queue, and leaves it there.
 * `frame` counts pushes. A value that depends on frames still to come is NaN. It is for contexts
 * without models. Returns FOVEA_AGAIN if the frame is not scored.
 */
int fovea_quality_peek(FoveaQuality *quality, int64_t frame, double *values);

/* The callbacks of a FoveaQuality's ledger, whose owner is the FoveaQuality. */
extern const LedgerCallbacks fovea_quality_ledger_callbacks;

#endif
