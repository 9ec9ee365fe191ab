/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The geometric consistency check between views, and their fusion. */
#ifndef FOVEA_CLI_MVDEPTH_MVDEPTH_CONFIRM_H
#define FOVEA_CLI_MVDEPTH_MVDEPTH_CONFIRM_H

#include "cli/mvdepth/mvdepth.h"

/* Writes the filtered maps, and fuses them into points.ply. All views must be solved. */
int confirm_views(const Job *job);

#endif
