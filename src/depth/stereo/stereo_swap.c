/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Tells swapped views from a scene behind the screen. Both give negative disparities. */
#include <math.h>
#include <stdlib.h>

#include "depth/stereo/stereo.h"

enum {
    MIN_OCCLUSION = 2, /* cells */
    MIN_VOTES = 20,
};

/* Returns the largest guide difference near the left edge of cell x. */
static int edge_near(const uint16_t *guide, int x, int columns)
{
    int strongest = 0;

    for (int at = MAX(x - 1, 1); at <= MIN(x + 1, columns - 1); at++)
        strongest = MAX(strongest, sgm_edge(guide[at], guide[at - 1]));
    return strongest;
}

/*
 * Left of each near object, the left view has a strip that is occluded in the right view. The strip
 * is background, so the object's outline is at its right end. With swapped views the outline is at
 * the left end. Returns 1 if clearly more strips look swapped, 0 if clearly fewer do, or NaN.
 */
static double judge_outlines(const StereoShape *s, const StereoMaps *maps)
{
    int votes = 0, reversed = 0;

    for (int row = 0; row < s->rows; row++) {
        const uint32_t *estimates = maps->estimates + row * s->pitch;
        const uint16_t *guide = maps->guide + row * s->pitch;

        for (int x = 0, last = -1; x < s->columns; x++) {
            if (!stereo_confidence(estimates[x]))
                continue;
            const int gap = x - last - 1;
            const int occluded =
                last < 0 || gap < MIN_OCCLUSION
                    ? 0
                    : (sgm_level(estimates[x]) - sgm_level(estimates[last])) / (2 * SGM_LEVELS);

            if (occluded >= MIN_OCCLUSION && gap <= 2 * occluded) {
                const int left = edge_near(guide, last + 1, s->columns),
                          right = edge_near(guide, x, s->columns);

                votes += left > 2 * right || right > 2 * left;
                reversed += left > 2 * right;
            }
            last = x;
        }
    }
    /* Adjacent rows vote alike, so chance reaches further than two standard deviations. */
    if (votes < MIN_VOTES || abs(2 * reversed - votes) < 2.5 * sqrt(votes))
        return NAN;
    return 2 * reversed > votes;
}

/* Things stand on the ground, so what is lower in a picture is seldom farther. Returns the same. */
static double judge_ground(const StereoShape *s, const StereoMaps *maps)
{
    const int distance = s->rows / 4;
    int nearer = 0, farther = 0;

    for (int row = 0; row + distance < s->rows; row += 2) {
        const uint32_t *upper = maps->estimates + row * s->pitch,
                       *lower = upper + distance * s->pitch;

        for (int x = 0; x < s->columns; x++) {
            const int is_known = stereo_confidence(upper[x]) && stereo_confidence(lower[x]);
            const int rise = is_known ? sgm_level(lower[x]) - sgm_level(upper[x]) : 0;

            nearer += rise > SGM_LEVELS;
            farther += rise < -SGM_LEVELS;
        }
    }
    if (MAX(nearer, farther) <= MAX(3 * MIN(nearer, farther), s->rows * s->columns / 32))
        return NAN;
    return farther > nearer;
}

/*
 * A calibrated pair is the right way round if swapping it would put most of it beyond infinity.
 * Otherwise the outlines decide. Without them, the sign of the disparities is only a hint.
 */
double fovea_stereo_detect_swap(const FoveaStereo *stereo, const StereoMaps *maps)
{
    const Findings *f = &stereo->findings;
    const FoveaStereoRig *rig = &stereo->info.rig;
    const double beyond = fovea_stereo_beyond_infinity(stereo);

    if (beyond < 0.5 && fovea_stereo_fraction_outside(f, -INFINITY, rig->doffs) > 0.5)
        return 0;
    const double outlines = judge_outlines(&stereo->plan.shape, maps);
    const double negative = fovea_stereo_fraction_outside(f, 0, INFINITY);

    if (!isnan(outlines))
        return outlines;
    if (beyond > 0.5)
        return 1;
    const double ground = judge_ground(&stereo->plan.shape, maps);

    if (ground == 0 || (ground == 1 && negative > 0.5))
        return ground;
    return isnan(ground) && negative < 0.1 ? 0 : NAN;
}
