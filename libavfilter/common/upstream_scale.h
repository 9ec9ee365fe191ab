/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the filters before an input have done to its video. */
#ifndef AVFILTER_FOVEA_COMMON_UPSTREAM_SCALE_H
#define AVFILTER_FOVEA_COMMON_UPSTREAM_SCALE_H

#include "diagnostics.h"

/* A video as it left the decoder, or at its smallest and shallowest since. */
typedef struct SourceFormat {
    int width, height, depth;
} SourceFormat;

/* It can look back through scaling, and through the filters that leave pixels alone. */
SourceFormat ff_fovea_source_format(const AVFilterLink *link, int looks_back);

/* The tags of a frame on this link. Only YUV has a matrix and a range. */
FoveaTags ff_fovea_frame_tags(const AVFrame *frame, const AVFilterLink *link);

/* Whether a scale filter has just made YUV of RGB. With no tag that is limited-range BT.601. */
int ff_fovea_link_was_rgb(const AVFilterLink *link);

/* BT.601 has two names. */
static inline enum AVColorSpace ff_fovea_canonical_matrix(enum AVColorSpace matrix)
{
    return matrix == AVCOL_SPC_SMPTE170M ? AVCOL_SPC_BT470BG : matrix;
}

/* Notes the conversions that scale filters make just before the inputs. */
void ff_fovea_diagnose_upstream(Diagnostics *diag);

#endif
