/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * The COLMAP model with the maps' cameras. It is binary, since a name in the text format cannot
 * contain a space. Views and points are numbered in order, from 1.
 */
#ifndef FOVEA_CLI_MVDEPTH_MVDEPTH_MODEL_H
#define FOVEA_CLI_MVDEPTH_MVDEPTH_MODEL_H

#include "cli/mvdepth/mvdepth.h"

int colmap_write_model(const Job *job);

#endif
