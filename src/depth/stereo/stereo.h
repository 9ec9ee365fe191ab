/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Internals of the stereo matcher. stereo.c is the public interface, and stereo_cpu.c and
 * stereo_gpu.c do the matching. stereo_temporal.c, stereo_measure.c and stereo_draw.c then run on
 * the host.
 */
#ifndef FOVEA_DEPTH_STEREO_STEREO_H
#define FOVEA_DEPTH_STEREO_STEREO_H

#include <fovea/stereo.h>

#include "base/profile.h"
#include "depth/sgm/sgm.h"
#include "shaders/depth/stereo_cells.h"
#include "shaders/depth/stereo_probe.h"

typedef enum StereoStage {
    STEREO_STAGE_FEATURES,
    STEREO_STAGE_PROBES,
    STEREO_STAGE_PATHS,
    STEREO_STAGE_CLEAN,
    STEREO_STAGE_BLEND,
    STEREO_STAGE_TEMPORAL,
    STEREO_STAGE_MEASURE,
    STEREO_STAGE_DRAW,
    STEREO_STAGES
} StereoStage;

typedef struct StereoPlan {
    StereoShape shape;
    SgmShape sgm;
    int has_both_views; /* the right view is matched too, for the left-right check */
    int blend_radius;
    int level_pitch; /* of the pixels' levels */
} StereoPlan;

/* A view within a picture. */
typedef struct StereoView {
    FoveaPicture picture;
    int x, y;
} StereoView;

/* A matcher's results. The matcher owns them, and they are valid until its next match. */
typedef struct StereoMaps {
    uint16_t *levels; /* per pixel; undefined if all cells are holes */
    const uint32_t *estimates;
    const uint16_t *guide;
    const Probe *probes;
} StereoMaps;

typedef struct StereoMatcher StereoMatcher;

struct StereoMatcher {
    /* `views` holds the left view, then the right. Adds the time spent to `stage_ns`. */
    int (*match)(StereoMatcher *matcher, const StereoView *views, StereoMaps *maps,
                 int64_t *stage_ns);
    void (*close)(StereoMatcher *matcher); /* optional; the arena frees the memory */
};

typedef struct TemporalFilter TemporalFilter;

struct FoveaStereo {
    Arena arena;
    Log log;
    FoveaStereoParams params;
    FoveaDevice device;
    FoveaStereoInfo info;
    StereoPlan plan;
    SliceThreads slices;
    StereoMatcher *matcher;
    TemporalFilter *temporal; /* NULL without `temporal` */
    StereoMaps maps;          /* of the last match, if that succeeded */
    FoveaStereoMeasures measures;
    uint32_t *histogram; /* of the valid cells' levels */
    uint32_t *palette;   /* the output sample for each level or confidence */
    Profile profile;
};

static inline int level_count(const StereoShape *shape)
{
    return shape->labels * SGM_LEVELS;
}

static inline double disparity_of(const StereoShape *shape, double level)
{
    return shape->min_disparity + level / SGM_LEVELS;
}

void fovea_stereo_add_time(FoveaStereo *stereo, StereoStage stage, int64_t ns);

/*
 * The _size functions return the memory needed, in bytes. The _open functions set `stereo->matcher`
 * first, so that it can be closed after a failure.
 */
int64_t fovea_stereo_cpu_size(const FoveaStereo *stereo);
int fovea_stereo_cpu_open(FoveaStereo *stereo);
int64_t fovea_stereo_gpu_size(const FoveaStereo *stereo);
int fovea_stereo_gpu_open(FoveaStereo *stereo);

/* The first returns the memory needed, in bytes. On failure, the second sets `arena->failed`. */
int64_t fovea_stereo_temporal_size(const StereoPlan *plan);
TemporalFilter *fovea_stereo_temporal_new(const StereoPlan *plan, double strength, Arena *arena);

/* Smooths `maps->levels` over time, in place. */
void fovea_stereo_temporal_apply(TemporalFilter *temporal, SliceThreads *slices,
                                 const StereoMaps *maps);

/* Fills in the measures and the histogram. */
void fovea_stereo_measure(FoveaStereo *stereo);

#endif
