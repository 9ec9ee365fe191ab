/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* COLMAP's depth and normal maps: a text header, and then planes of floats with 0 for unknown. */
#ifndef FOVEA_CLI_MVDEPTH_MVDEPTH_COLMAP_H
#define FOVEA_CLI_MVDEPTH_MVDEPTH_COLMAP_H

#include "cli/mvdepth/mvdepth.h"

int colmap_write_maps(const Job *job, int view, const FoveaDepthMap *map, int is_confirmed);

/* Whether the view's geometric maps are complete, and no older than its neighbours' records. */
int colmap_has_confirmed_maps(const Job *job, int view);

#endif
