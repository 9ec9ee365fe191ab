/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Selects the frames to score, by frame number alone, so that adjacent ranges join exactly. */
#ifndef FOVEA_QUALITY_SELECTION_H
#define FOVEA_QUALITY_SELECTION_H

#include <stdint.h>

typedef struct Selection {
    int64_t start, end; /* end excluded */
    int step;
    int takes_first; /* selects the first frame of each group, as libvmaf does */
    int is_sparse;   /* a frame's number does not tell whether its neighbours are scored */
} Selection;

typedef enum Work {
    WORK_NONE,
    WORK_CONTEXT, /* only the temporal metrics, which scored neighbours need */
    WORK_SCORE,
} Work;

int fovea_selection_has(const Selection *selection, int64_t frame);

/* Returns the work for a frame that is not scored itself. */
Work fovea_selection_context(const Selection *selection, int64_t frame, int reach);

#endif
