/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Matches two gray planes on the CPU: the views at full size, or the survey's reduced copies. */
#ifndef FOVEA_DEPTH_STEREO_STEREO_CELLS_H
#define FOVEA_DEPTH_STEREO_STEREO_CELLS_H

#include "depth/stereo/stereo.h"

typedef struct CellMatcher CellMatcher;

/* In bytes. */
int64_t fovea_cells_size(const StereoPlan *plan, FoveaCpuLevel cpu, int threads);

/* The search range in `plan` may change between matches. On failure, sets `arena->failed`. */
CellMatcher *fovea_cells_new(const StereoPlan *plan, FoveaCpuLevel cpu, SliceThreads *slices,
                             Arena *arena);

/* Frees what the arena does not own. `m` may be NULL. */
void fovea_cells_close(CellMatcher *m);

/* Computes a view's features. Only the right view takes an exposure. */
Features fovea_cells_describe(CellMatcher *m, int view, const GrayPlane *gray, Exposure exposure);

/* Runs semi-global matching on the features. Returns 0 if memory is short. */
int fovea_cells_choose(CellMatcher *m, Priors priors);

/* Turns the choices into estimates. `coverage` may be NULL. */
void fovea_cells_clean(CellMatcher *m, const uint16_t *coverage, StereoMaps *maps);

/* Fills the holes among the estimates, and upsamples them to levels for all pixels. */
void fovea_cells_blend(CellMatcher *m, StereoMaps *maps);

#endif
