/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Which frames are scored. It depends on a frame's number alone, so ranges join exactly. */
#ifndef FOVEA_QUALITY_SELECTION_H
#define FOVEA_QUALITY_SELECTION_H

#include <stdint.h>

typedef struct Selection {
    int64_t start, end; /* end excluded */
    int step;
    int takes_first; /* of each group */
    int is_sparse;   /* a frame's number does not tell whether its neighbours are scored */
} Selection;

typedef enum Work {
    WORK_NONE,
    WORK_CONTEXT, /* only what its scored neighbours need: the metrics that have a reach */
    WORK_SCORE,
} Work;

int fovea_selection_has(const Selection *selection, int64_t frame);

/* For a frame that is not scored. */
Work fovea_selection_context(const Selection *selection, int64_t frame, int reach);

#endif
