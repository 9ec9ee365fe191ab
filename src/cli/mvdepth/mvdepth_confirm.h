/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The geometric consistency check between views. */
#ifndef FOVEA_CLI_MVDEPTH_MVDEPTH_CONFIRM_H
#define FOVEA_CLI_MVDEPTH_MVDEPTH_CONFIRM_H

#include "cli/mvdepth/mvdepth.h"

/* Writes the filtered maps, and points.ply with the points that pass. All views must be solved. */
int confirm_views(const Job *job);

#endif
