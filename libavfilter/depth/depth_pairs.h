/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Drives a filter that makes a map from each pair of frames. Its pairing may have only one input.
 */
#ifndef AVFILTER_FOVEA_DEPTH_DEPTH_PAIRS_H
#define AVFILTER_FOVEA_DEPTH_DEPTH_PAIRS_H

#include "../common/pairing.h"
#include "depth_results.h"

/*
 * Passes the next step to `process`, or finishes the run at the end of the inputs, or requests
 * frames. `end_pts` is the end of the last output frame.
 */
int ff_fovea_pull_pair(AVFilterContext *ctx, Pairing *pairing,
                       int (*process)(AVFilterContext *ctx, const FoveaPairingStep *step),
                       int64_t end_pts);

/* Call it at the end. Adds the counts of frames to the results, or fails if none had a partner. */
int ff_fovea_depth_count_pairs(DepthResults *results, const Pairing *pairing);

#endif
