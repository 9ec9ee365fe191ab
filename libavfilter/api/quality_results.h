/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The fovea command's access to a quality filter. Pointers are valid until the filter is freed. */
#ifndef AVFILTER_FOVEA_API_QUALITY_RESULTS_H
#define AVFILTER_FOVEA_API_QUALITY_RESULTS_H

#include "frames.h"

/* The offset and crop areas that an earlier run found for an input: see FoveaPairingParams. */
typedef struct PairingHints {
    double offset;
    FoveaRect areas[2];
} PairingHints;

/* Call this before the first frame. The frames that `offset` skips are not passed to the output. */
void avfilter_fovea_set_hints(AVFilterContext *ctx, int rendition, const PairingHints *hints);

/* These can be called at any time. They return NULL until the result is available. */
const FoveaPairingStats *avfilter_fovea_pairing_stats(const AVFilterContext *ctx, int rendition);
const FoveaRegistration *avfilter_fovea_registration(const AVFilterContext *ctx, int rendition);

typedef struct RenditionResult {
    FoveaQuality *quality;                              /* NULL if the filter has not started */
    int index;                                          /* the rendition's index in `quality` */
    int is_gray, log2_chroma_width, log2_chroma_height; /* the format that `quality` scores */
    int transfer;                                       /* these two chose its model */
    double frame_rate;
    int64_t missing, extra; /* unmatched reference and distorted frames */
    int is_deinterlaced;    /* the reference was deinterlaced for this rendition */
} RenditionResult;

RenditionResult avfilter_fovea_rendition_result(const AVFilterContext *ctx, int rendition);

/* The diagnostics of all renditions, or NULL if the filter has not started. */
const FoveaDiagnostics *avfilter_fovea_result_diagnostics(const AVFilterContext *ctx);

#endif
