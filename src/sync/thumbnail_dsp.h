/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The kernel of a thumbnail. Rows are those of image/rows.h, with ROW_SLACK past their end. */
#ifndef FOVEA_SYNC_THUMBNAIL_DSP_H
#define FOVEA_SYNC_THUMBNAIL_DSP_H

#include "base/cpu.h"

typedef struct ThumbnailDsp {
    /* Adds weight * row[x] to sums[x]. The weight is positive and fits in 15 bits. */
    void (*add_row)(int32_t *sums, const int16_t *row, int weight, int width);
} ThumbnailDsp;

DECLARE_DSP(ThumbnailDsp, fovea_thumbnail_dsp);

#endif
