/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the fovea command takes from a quality filter. All is valid until the filter is freed. */
#ifndef AVFILTER_FOVEA_API_QUALITY_RESULTS_H
#define AVFILTER_FOVEA_API_QUALITY_RESULTS_H

#include "frames.h"

/* What an earlier run has found out about a distorted input: see FoveaPairingParams. */
typedef struct PairingHints {
    double offset;
    FoveaRect areas[2];
} PairingHints;

/* For a filter that has not had a frame yet. The frames that `offset` skips are not passed on. */
void avfilter_fovea_set_hints(AVFilterContext *ctx, int rendition, const PairingHints *hints);

/* These can be asked at any time, and give NULL until the filter knows. */
const FoveaPairingStats *avfilter_fovea_pairing_stats(const AVFilterContext *ctx, int rendition);
const FoveaRegistration *avfilter_fovea_registration(const AVFilterContext *ctx, int rendition);

typedef struct RenditionResult {
    FoveaQuality *quality;                              /* NULL if the filter has not started */
    int index;                                          /* among its renditions */
    int is_gray, log2_chroma_width, log2_chroma_height; /* as it was opened */
    int64_t missing, extra;
    int is_deinterlaced; /* its reference */
} RenditionResult;

RenditionResult avfilter_fovea_rendition_result(const AVFilterContext *ctx, int rendition);

/* The diagnostics of all renditions; or NULL if the filter has not started. */
const FoveaDiagnostics *avfilter_fovea_result_diagnostics(const AVFilterContext *ctx);

#endif
