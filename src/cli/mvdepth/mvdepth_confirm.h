/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The geometric consistency check between views, and their fusion. */
#ifndef FOVEA_CLI_MVDEPTH_MVDEPTH_CONFIRM_H
#define FOVEA_CLI_MVDEPTH_MVDEPTH_CONFIRM_H

#include "cli/mvdepth/mvdepth.h"

typedef struct Confirmation {
    uint64_t points;
    double best_share; /* the most of any view's measured depths that are confirmed, or NaN */
} Confirmation;

/* Writes the filtered maps, and fuses them into points.ply. All views must be solved. */
int confirm_views(const Job *job, Confirmation *result);

/* Fails with a message if the views agree no more than they would by chance. */
int confirmation_check(const Confirmation *result);

#endif
