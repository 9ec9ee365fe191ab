/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The EXR maps that Meshroom's DepthMapFilter node reads. */
#ifndef FOVEA_CLI_MVDEPTH_MVDEPTH_EXR_H
#define FOVEA_CLI_MVDEPTH_MVDEPTH_EXR_H

#include "cli/mvdepth/mvdepth.h"

/* Does nothing in a build without OpenEXR. */
int exr_write_maps(const Job *job, int view, const FoveaDepthMap *map);

#endif
