/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Keeps the precision of a scene that lies far from its origin, as one in UTM coordinates does. */
#ifndef FOVEA_CLI_MVDEPTH_MVDEPTH_ORIGIN_H
#define FOVEA_CLI_MVDEPTH_MVDEPTH_ORIGIN_H

#include "cli/mvdepth/mvdepth.h"

/* Sets `needs_doubles`, and in that case `origin`. */
void origin_choose(Job *job);

/* Returns a view's camera, with its pose relative to the job's origin. */
FoveaCamera origin_camera(const Job *job, int view);

#endif
