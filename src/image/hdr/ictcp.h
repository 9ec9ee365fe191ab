/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Converts a picture to what the HDR VMAF models score: PQ ICtCp in limited range, as 16-bit 4:2:0
 * at a display's size. The steps and their rounding follow libvmaf's use of zimg. Colours are
 * converted at the smaller of the two sizes, so shrinking comes first and enlarging last.
 */
#ifndef FOVEA_IMAGE_ICTCP_H
#define FOVEA_IMAGE_ICTCP_H

#include "base/log.h"
#include "image/hdr/ictcp_dsp.h"
#include "image/hdr/resampler.h"
#include "image/rows_dsp.h"

enum {
    ICTCP_DEPTH = 16,
    ICTCP_MIN_SIDE = 1080, /* of the result; it bounds the length of the filters */
};

/* For pictures of one size, format and set of tags. Read-only, so threads share it. */
typedef struct IctcpPlan {
    ResamplePlan before[PLANES], after[PLANES]; /* the conversion of colours */
    IctcpColors *colors;                        /* NULL for ICtCp, which needs only `before` */
} IctcpPlan;

/*
 * Fills in the tags that a picture's transfer function implies, and rejects those that cannot be
 * converted. `role` names the picture in the message.
 */
int fovea_ictcp_resolve_tags(FoveaPicture *picture, const char *role, const Log *log);

/* Whether one plan serves both pictures. */
int fovea_ictcp_same_format(const FoveaPicture *a, const FoveaPicture *b);

/* The picture's tags must be resolved. Sets arena->failed on failure. */
void fovea_ictcp_plan(IctcpPlan *plan, const FoveaPicture *picture, int width, int height,
                      Arena *arena);

void fovea_ictcp_colors(IctcpColors *colors, const FoveaPicture *picture);

/* Returns the picture's plane for one of the three inputs: see IctcpMatrices. */
static inline int ictcp_source_plane(const FoveaPicture *picture, int input)
{
    if (picture->layout == FOVEA_LAYOUT_RGB)
        return (input + 1) % PLANES;
    return picture->layout == FOVEA_LAYOUT_GRAY ? 0 : input;
}

/* Describes a result of this size, without its planes. */
FoveaPicture fovea_ictcp_picture(int width, int height);

/* One thread's state. */
typedef struct IctcpConverter {
    const IctcpDsp *dsp;
    const RowsDsp *rows_dsp;
    Resampler before[PLANES], after[PLANES];
    Prefetcher prefetcher;
} IctcpConverter;

/* For results of this width. Sets arena->failed on failure. */
void fovea_ictcp_converter_init(IctcpConverter *c, Arena *arena, int width, FoveaCpuLevel cpu);

/* Writes the planes of `result`, whose strides must leave RESAMPLE_SLACK samples spare. */
void fovea_ictcp_convert(IctcpConverter *c, const IctcpPlan *plan, const FoveaPicture *picture,
                         const FoveaPicture *result);

#endif
