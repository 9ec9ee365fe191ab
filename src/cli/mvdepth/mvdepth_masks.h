/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Finds and applies the masks that --masks or the scene names. */
#ifndef FOVEA_CLI_MVDEPTH_MVDEPTH_MASKS_H
#define FOVEA_CLI_MVDEPTH_MVDEPTH_MASKS_H

#include "cli/common/path.h"
#include "cli/mvdepth/mvdepth.h"

/* Returns an empty path for a view without a mask. */
Path mask_path(const Job *job, int view);

/* Fails if --masks has no view's mask, or a mask that the scene names is missing. */
int masks_check(const Job *job);

int mask_apply(const Job *job, int view, const FoveaDepthMap *map);

/* Loads the model of --matte, if there is one. */
int masks_open_model(Job *job);

#endif
