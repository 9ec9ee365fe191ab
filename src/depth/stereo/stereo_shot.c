/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Chooses the search range and the corrections from a survey's findings. Within a shot they change
 * only when they must, so that maps do not flicker.
 */
#include <math.h>

#include "depth/stereo/stereo.h"

enum {
    RANGE_STEP = 32,     /* a range is widened to a multiple of this, which vectors cover anyway */
    FALLBACK_RANGE = 64, /* for a pair in which the survey trusts nothing */
    MAX_WIDE_PAIRS = 50, /* for which a range may stay twice as wide as it needs to be */
    MIN_CLIPPED = 6,     /* reliable cells at an end of the range that widen it */
    CELLS_PER_CLIPPED = 15000, /* in a large picture, it takes one in this many */
    MIN_CLIPPED_EDGE = 10,     /* of the guide at such a cell, which noise does not reach */
    INFINITY_MARGIN = 4,       /* pixels beyond infinity, for the errors of a calibration */
};

/* A smaller change is not followed. */
#define MIN_EXPOSURE_CHANGE 1536.0 /* at a quarter or three quarters of the scale */

#define MIN_TRUSTED 0.25 /* of the survey's cells */

/* The part of the picture that may lie beyond a range which is clipped to infinity. */
#define MAX_BEYOND_INFINITY 0.25

/* The least part of the picture that can say on which side of infinity the scene lies. */
#define MIN_OFF_INFINITY 0.05

static int count_between(const Findings *f, double low, double high)
{
    int count = 0;

    for (int i = 0; i < f->bins; i++) {
        const int disparity = (f->first_bin + i) * f->step;

        count += disparity >= low && disparity <= high ? f->histogram[i] : 0;
    }
    return count;
}

double fovea_stereo_fraction_outside(const Findings *f, double low, double high)
{
    const int total = count_between(f, -INFINITY, INFINITY);

    return total ? 1 - (double)count_between(f, low - f->step, high + f->step) / total : NAN;
}

/* A distant background fits either order of the views, so it is left out. */
double fovea_stereo_beyond_infinity(const FoveaStereo *s)
{
    const Findings *f = &s->findings;
    const double infinity = -s->info.rig.doffs;
    const double beyond = fovea_stereo_fraction_outside(f, infinity - INFINITY_MARGIN, INFINITY),
                 before = fovea_stereo_fraction_outside(f, -INFINITY, infinity + INFINITY_MARGIN);

    if (s->info.rig.focal == 0 || isnan(beyond))
        return NAN;
    return beyond / MAX(beyond + before, MIN_OFF_INFINITY);
}

static DisparityRange limits_of(const FoveaStereo *s)
{
    DisparityRange limits = { 1 - s->params.width, s->params.width - 1 };

    if (fovea_stereo_beyond_infinity(s) <= MAX_BEYOND_INFINITY)
        limits.min = (int)CLAMP(-s->info.rig.doffs - INFINITY_MARGIN, limits.min, limits.max);
    return limits;
}

/* A few matches beyond infinity are false, and count against no range. */
double fovea_stereo_fraction_missed(const FoveaStereo *s)
{
    const int min = s->plan.shape.min_disparity, max = min + s->plan.shape.labels - 1;
    const Findings *f = &s->findings;
    const double outside = fovea_stereo_fraction_outside(f, min, max);

    if (!(fovea_stereo_beyond_infinity(s) <= MAX_BEYOND_INFINITY))
        return outside;
    return outside - fovea_stereo_fraction_outside(f, MIN(min, limits_of(s).min), INFINITY);
}

/* Returns 0 if the survey trusts nothing within the limits. */
static int find_needed_range(DisparityRange *needed, const Findings *f, DisparityRange limits)
{
    *needed = (DisparityRange){ limits.max, limits.min };
    for (int i = 0; i < f->bins; i++) {
        const int disparity = (f->first_bin + i) * f->step;

        if (!f->histogram[i] || disparity < limits.min - f->step)
            continue;
        needed->min = MIN(needed->min, disparity);
        needed->max = MAX(needed->max, disparity);
    }
    if (needed->min > needed->max)
        return 0;
    /* A survey that trusts little of a noisy picture has probably missed a part of the scene. */
    const int cells = f->priors.shape.columns * f->priors.shape.rows;
    const int is_sparse = count_between(f, -INFINITY, INFINITY) < MIN_TRUSTED * cells;
    const int margin = is_sparse ? f->bins * f->step / 16 : f->step / 2 + 1;

    needed->min = MAX(needed->min - margin, limits.min);
    needed->max = MIN(needed->max + margin, limits.max);
    return 1;
}

/* Widens a range within the limits: mostly at the near end, where the survey misses thin objects.
 */
static DisparityRange round_up(DisparityRange r, DisparityRange limits, int max_labels)
{
    const int labels = range_labels(r);
    const int wanted = MIN(MIN(ALIGN_UP(labels, RANGE_STEP), range_labels(limits)), max_labels);
    const int min = CLAMP(r.min - (wanted - labels) / 3, limits.min, limits.max + 1 - wanted);

    return (DisparityRange){ min, min + wanted - 1 };
}

/* For a scene that no search can cover: the range that holds the most of it. */
static DisparityRange best_window(const Findings *f, DisparityRange r, int labels)
{
    int best = r.min, most = 0;

    for (int min = r.min; min + labels - 1 <= r.max; min += f->step) {
        const int count = count_between(f, min, min + labels - 1);

        best = count > most ? min : best;
        most = MAX(most, count);
    }
    return (DisparityRange){ best, best + labels - 1 };
}

static void choose_range(FoveaStereo *s)
{
    const int max_labels = MIN(s->params.width, FOVEA_MAX_DISPARITIES);
    const DisparityRange limits = limits_of(s);
    Shot *shot = &s->shot;
    DisparityRange needed;

    if (!find_needed_range(&needed, &s->findings, limits)) {
        if (!shot->has_range)
            shot->range =
                round_up((DisparityRange){ -FALLBACK_RANGE / 4, FALLBACK_RANGE * 3 / 4 - 1 },
                         limits, max_labels);
        return;
    }
    if (range_labels(needed) > max_labels)
        needed = best_window(&s->findings, needed, max_labels);
    const DisparityRange both = { MIN(needed.min, shot->range.min),
                                  MAX(needed.max, shot->range.max) };
    const DisparityRange fresh = round_up(needed, limits, max_labels);

    shot->wide_pairs = range_labels(both) >= 2 * range_labels(fresh) ? shot->wide_pairs + 1 : 0;
    if (!shot->has_range || shot->wide_pairs > MAX_WIDE_PAIRS || range_labels(both) > max_labels)
        shot->range = fresh;
    else if (range_labels(both) > range_labels(shot->range))
        shot->range = round_up(both, limits, max_labels);
    shot->has_range = 1;
}

/* A surface that leaves the range is matched at its end for some way. */
int fovea_stereo_widen_range(FoveaStereo *s, const StereoMaps *maps)
{
    const StereoShape *shape = &s->plan.shape;
    const DisparityRange limits = limits_of(s), old = s->shot.range;
    const int enough = MAX(shape->rows * shape->columns / CELLS_PER_CLIPPED, MIN_CLIPPED);
    const int last = (shape->labels - 1) * SGM_LEVELS;
    int lowest = 0, highest = 0;

    if (s->params.disparities || !s->shot.has_range)
        return 0;
    for (int row = 0; row < shape->rows; row++) {
        const uint32_t *estimates = maps->estimates + row * shape->pitch;
        const uint16_t *guide = maps->guide + row * shape->pitch;

        for (int x = 1, end = shape->columns - 1; x < end; x++) {
            const int level = sgm_level(estimates[x]);

            if ((level > 0 && level < last) || stereo_confidence(estimates[x]) <= STEREO_RELIABLE ||
                sgm_edge(guide[x - 1], guide[x + 1]) < MIN_CLIPPED_EDGE)
                continue;
            lowest += level == 0;
            highest += level == last;
        }
    }
    const int is_low = lowest >= enough && !s->params.has_min_disparity;
    const DisparityRange wider = { MAX(old.min - is_low * RANGE_STEP, MIN(limits.min, old.min)),
                                   MIN(old.max + (highest >= enough) * RANGE_STEP, limits.max) };

    if (range_labels(wider) == range_labels(old) ||
        range_labels(wider) > MIN(s->params.width, FOVEA_MAX_DISPARITIES))
        return 0;
    s->shot.range = wider;
    return 1;
}

static double exposure_change(Exposure a, Exposure b)
{
    return fabs((double)(a.gain - b.gain) / EXPOSURE_UNIT) * (SAMPLE_CENTRE / 2.0) +
           fabs((double)(a.bias - b.bias));
}

void fovea_stereo_follow_shot(FoveaStereo *s)
{
    const Findings *f = &s->findings;
    Shot *shot = &s->shot;

    if (f->is_cut)
        *shot = (Shot){ .exposure = SAME_EXPOSURE };
    choose_range(s);
    if (!f->has_alignment)
        return;
    if (alignment_change(&f->alignment, &shot->alignment, &s->plan.shape) > MIN_MISALIGNMENT)
        shot->alignment = f->alignment;
    if (exposure_change(f->exposure, shot->exposure) > MIN_EXPOSURE_CHANGE)
        shot->exposure = f->exposure;
}
