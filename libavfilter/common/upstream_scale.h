/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Detects the scaling and conversion that filters upstream of an input have applied. */
#ifndef AVFILTER_FOVEA_COMMON_UPSTREAM_SCALE_H
#define AVFILTER_FOVEA_COMMON_UPSTREAM_SCALE_H

#include "diagnostics.h"

/* The smallest size and the lowest bit depth that a video has had since it was decoded. */
typedef struct SourceFormat {
    int width, height, depth;
} SourceFormat;

/*
 * With `search_upstream`, follows the link back through scalers and through filters that leave
 * pixels unchanged. Otherwise returns the link's own format.
 */
SourceFormat ff_fovea_source_format(const AVFilterLink *link, int search_upstream);

/* The colour tags of a frame on this link. Only YUV has a matrix and a range. */
FoveaTags ff_fovea_frame_tags(const AVFrame *frame, const AVFilterLink *link);

/* BT.601 has two codes. This maps both to one. */
static inline enum AVColorSpace ff_fovea_canonical_matrix(enum AVColorSpace matrix)
{
    return matrix == AVCOL_SPC_SMPTE170M ? AVCOL_SPC_BT470BG : matrix;
}

/* Reports the conversions by scale filters directly before the inputs. The reference is last. */
void ff_fovea_diagnose_upstream(Diagnostics *diag);

#endif
