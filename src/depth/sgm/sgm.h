/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Semi-global matching (Hirschmüller) along four paths or three, over any costs of a byte. It gives
 * each point of a grid the label whose cost, with penalties for changes between neighbours, is
 * least.
 *
 * It keeps no volume of costs. The downward path has it ask for each one twice.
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
    int has_down_path; /* as well as up, left and right */
} SgmShape;

/* Fills in points `begin` to `end` of row y, as sgm_dsp.h lays them out. Any thread may call it. */
typedef void (*SgmCosts)(const void *opaque, uint8_t *costs, int stride, int y, int begin, int end);

typedef struct Sgm Sgm;

/* In bytes. */
int64_t fovea_sgm_size(const SgmShape *shape, FoveaCpuLevel cpu, int threads);

/* Failure shows in the arena. */
Sgm *fovea_sgm_new(const SgmShape *shape, FoveaCpuLevel cpu, SliceThreads *slices, Arena *arena);

/* The large penalty falls with steps in the low bytes of `guide`. See sgm_choice(). */
void fovea_sgm_run(Sgm *sgm, uint32_t *choices, const uint16_t *guide, SgmCosts costs,
                   const void *opaque);

#endif
