/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Semi-global matching (Hirschmüller) along three or four paths, over any 8-bit matching costs. It
 * gives each point of a grid the label that minimises its cost plus penalties for label changes
 * between neighbours.
 *
 * With the downward path, most costs are requested twice, unless they are kept.
 */
#ifndef FOVEA_DEPTH_SGM_SGM_H
#define FOVEA_DEPTH_SGM_SGM_H

#include "base/arena.h"
#include "base/slice_threads.h"
#include "depth/sgm/sgm_dsp.h"

typedef struct SgmShape {
    int width, height, labels;
    int pitch; /* of the guide and the choices */
    SgmPenalties penalties;
    int has_down_path; /* in addition to up, left and right */
} SgmShape;

/*
 * Computes the costs of points [begin, end) of row y, in the layout of sgm_dsp.h. It is called from
 * several threads at once.
 */
typedef void (*SgmCosts)(const void *opaque, uint8_t *costs, int stride, int y, int begin, int end);

typedef struct Sgm Sgm;

/* Returns the memory that fovea_sgm_new() needs, in bytes. */
int64_t fovea_sgm_size(const SgmShape *shape, FoveaCpuLevel cpu, int threads);

/* On failure, sets `arena->failed`. */
Sgm *fovea_sgm_new(const SgmShape *shape, FoveaCpuLevel cpu, SliceThreads *slices, Arena *arena);

/*
 * Stores the cost volume, if it is small enough to be read back faster than it is computed. The
 * first returns the memory that this adds, in bytes. On failure, the second sets `arena->failed`.
 */
int64_t fovea_sgm_kept_size(const SgmShape *shape, FoveaCpuLevel cpu);
void fovea_sgm_keep_costs(Sgm *sgm, Arena *arena);

/* Keeps P2 from falling below this at edges. */
void fovea_sgm_set_min_p2(Sgm *sgm, int min_p2);

/* P2 falls at edges in the low bytes of `guide`. sgm_choice() describes the output. */
void fovea_sgm_run(Sgm *sgm, uint32_t *choices, const uint16_t *guide, SgmCosts costs,
                   const void *opaque);

#endif
