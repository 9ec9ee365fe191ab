/* What the fovea command takes from a quality filter that has ended. It lasts as long as that. */
#ifndef AVFILTER_FOVEA_QUALITY_RESULTS_H
#define AVFILTER_FOVEA_QUALITY_RESULTS_H

#include "bridge.h"

typedef struct RenditionResult {
    FoveaQuality *quality;                              /* NULL if the filter has not started */
    int index;                                          /* among its renditions */
    int is_gray, log2_chroma_width, log2_chroma_height; /* as it was opened */
    int64_t missing, extra;
} RenditionResult;

RenditionResult ff_fovea_rendition_result(const AVFilterContext *ctx, int rendition);

/* The diagnostics of all renditions; or NULL if the filter has not started. */
const FoveaDiagnostics *ff_fovea_result_diagnostics(const AVFilterContext *ctx);

#endif
