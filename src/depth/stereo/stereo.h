/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Internals of the stereo matcher. stereo.c is the public interface. A back end, stereo_cpu.c or
 * stereo_gpu.c, loads and rectifies a pair. stereo_survey.c examines a reduced copy, stereo_shot.c
 * chooses the search range and the corrections, and the back end matches. stereo_temporal.c,
 * stereo_measure.c and stereo_draw.c then run on the host.
 */
#ifndef FOVEA_DEPTH_STEREO_STEREO_H
#define FOVEA_DEPTH_STEREO_STEREO_H

#include <fovea/stereo.h>

#include "base/profile.h"
#include "depth/sgm/sgm.h"
#include "depth/stereo/stereo_gray.h"
#include "depth/stereo/stereo_warp.h"

enum {
    STEREO_MAX_HALVINGS = 8,
    DEPTH_BINS = 1 << 15,
};

#define SAME_EXPOSURE ((Exposure){ EXPOSURE_UNIT, 0 })
#define NO_PRIORS     ((Priors){ .ranges = NULL })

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
    int min_p2;         /* only the survey sets it */
    int blend_radius;
    int level_pitch; /* of the pixels' levels */
    int halvings;    /* of the views, before the survey gets them */
} StereoPlan;

/* Both ends are included. */
typedef struct DisparityRange {
    int min, max;
} DisparityRange;

static inline int range_labels(DisparityRange range)
{
    return range.max + 1 - range.min;
}

/* What a survey has found in one pair. */
typedef struct Findings {
    int is_cut;        /* the pair starts a shot */
    int has_alignment; /* the next three were measured, and are not guesses */
    Alignment alignment;
    double vertical_error;
    Exposure exposure;
    /* Bin i counts the trusted cells with a disparity of (first_bin + i) * step. */
    const int *histogram;
    int bins, first_bin, step;
    Priors priors;
} Findings;

/* The settings that are held over a shot. */
typedef struct Shot {
    DisparityRange range;
    int has_range;  /* `range` comes from the pictures */
    int wide_pairs; /* consecutive pairs that needed only half of it */
    Alignment alignment;
    Exposure exposure;
} Shot;

/* A matcher's results. The matcher owns them, and they are valid until its next match. */
typedef struct StereoMaps {
    uint16_t *levels; /* per pixel; undefined if all cells are holes */
    const uint32_t *estimates;
    const uint16_t *guide;
} StereoMaps;

typedef struct StereoMatcher StereoMatcher;

/* Both steps add the time spent to `stage_ns`. */
struct StereoMatcher {
    /* Takes both views. Gives them rectified and halved for the survey, until the next step. */
    int (*load)(StereoMatcher *matcher, const StereoView *views, GrayPlane *reduced,
                int64_t *stage_ns);
    /* Matches the loaded pair by the context's current plan, warps and exposure. May be repeated.
     */
    int (*match)(StereoMatcher *matcher, StereoMaps *maps, int64_t *stage_ns);
    void (*close)(StereoMatcher *matcher);
};

typedef struct StereoSurvey StereoSurvey;
typedef struct TemporalFilter TemporalFilter;

struct FoveaStereo {
    Arena arena;
    Log log;
    FoveaStereoParams params;
    FoveaDevice device;
    FoveaStereoInfo info;
    StereoPlan plan;
    SliceThreads slices;
    GrayTools *gray_tools;
    StereoWarps warps;
    StereoSurvey *survey;
    Findings findings;
    Shot shot;
    StereoMatcher *matcher;
    TemporalFilter *temporal; /* NULL without `temporal` */
    StereoMaps maps;          /* of the last match, if that succeeded */
    FoveaStereoMeasures measures;
    uint32_t *histogram;       /* of the valid cells' levels */
    uint32_t *depth_histogram; /* DEPTH_BINS of scratch space, if restores_maps() */
    uint32_t *palette;         /* the output sample for each level or confidence */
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

StereoPlan fovea_stereo_plan(int width, int height, FoveaPreset preset, DisparityRange range);

void fovea_stereo_add_time(FoveaStereo *stereo, StereoStage stage, int64_t ns);

/*
 * The _size functions return the memory needed, in bytes. The _open functions set `stereo->matcher`
 * first, so that it can be closed after a failure.
 */
int64_t fovea_stereo_cpu_size(const FoveaStereo *stereo, const StereoPlan *plan);
int fovea_stereo_cpu_open(FoveaStereo *stereo);
int64_t fovea_stereo_gpu_size(const FoveaStereo *stereo, const StereoPlan *plan);
int fovea_stereo_gpu_open(FoveaStereo *stereo);

/* Returns StereoPlan.halvings. */
int fovea_stereo_survey_halvings(int width, int height);
int64_t fovea_stereo_survey_size(const FoveaStereo *stereo);
/* On failure, sets `stereo->arena.failed`. The result, even NULL, can be closed. */
StereoSurvey *fovea_stereo_survey_new(FoveaStereo *stereo);
void fovea_stereo_survey_close(StereoSurvey *v);
int fovea_stereo_survey(StereoSurvey *v, const GrayPlane *views, Findings *f);

/* Updates `stereo->shot` from the findings. */
void fovea_stereo_follow_shot(FoveaStereo *stereo);

/* Widens the shot's range where a match has reached its ends. Returns 1 if it has changed. */
int fovea_stereo_widen_range(FoveaStereo *stereo, const StereoMaps *maps);

/*
 * These return fractions of the trusted cells, or NaN. The second needs a rig, and leaves
 * out the cells near infinity.
 */
double fovea_stereo_fraction_outside(const Findings *findings, double low, double high);
double fovea_stereo_beyond_infinity(const FoveaStereo *stereo);
double fovea_stereo_fraction_missed(const FoveaStereo *stereo); /* by the current search */

/* The first returns the memory needed, in bytes. On failure, the second sets `arena->failed`. */
int64_t fovea_stereo_temporal_size(const StereoPlan *plan);
TemporalFilter *fovea_stereo_temporal_new(const StereoPlan *plan, double strength, Arena *arena);

/* Smooths `maps->levels` over time, in place. */
void fovea_stereo_temporal_apply(TemporalFilter *temporal, SliceThreads *slices,
                                 const StereoMaps *maps);

/* Fills in the histogram, and the measures other than `swapped` and `is_blank`. */
void fovea_stereo_measure(FoveaStereo *stereo);

/* Returns FoveaStereoMeasures.swapped, from a match whose search covered the scene. */
double fovea_stereo_detect_swap(const FoveaStereo *stereo, const StereoMaps *maps);

/*
 * Returns the depth along the left camera's axis, relative to that along the rectified axis, at a
 * pixel of the rectified view.
 */
static inline double camera_depth_ratio(const FoveaStereo *stereo, double x, double y)
{
    const FoveaCamera *c = &stereo->info.rectified;

    return (x - c->cx) * (c->rotation[0][2] / c->fx) + (y - c->cy) * (c->rotation[1][2] / c->fy) +
           c->rotation[2][2];
}

/* Returns whether maps must be resampled to the left camera's own picture. */
static inline int restores_maps(const FoveaStereo *stereo)
{
    return stereo->warps.raw && stereo->params.view == FOVEA_STEREO_VIEW_CAMERA;
}

#endif
