/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Renders stereo pairs for the tests, and runs the matcher on them. */
#ifndef FOVEA_TESTS_STEREO_H
#define FOVEA_TESTS_STEREO_H

#include "support/video.h"

/* The scene of cli/synthetic/room.h. */
typedef struct PairSpec {
    int width, height, depth; /* a depth of 0 is 8 */
    VideoFormat format;
    double nearest;  /* the greatest disparity */
    int shift, drop; /* moves the right view right and down, in pixels */
    double time;
    int noise; /* peak amplitude, in 8-bit units */
    uint32_t seed;
    double roll, zoom;  /* of the right view: clockwise in degrees, and in percent */
    double darkening;   /* the fraction of its light that the right view lacks */
    double radial, yaw; /* for a raw rig: both lenses' distortion, and each camera's toe-in */
} PairSpec;

/* Returns two pictures: the left view, then the right. */
Video pair_render(const PairSpec *spec);
double pair_disparity(const PairSpec *spec, int x, int y);
double pair_depth(const PairSpec *spec, int x, int y);
FoveaRig pair_rig(const PairSpec *spec);

typedef struct Match {
    int status, count;
    FoveaStereoMeasures measures;
    float *disparities, *confidences;
} Match;

Match match_with(FoveaStereo *stereo, const FoveaPicture *left, const FoveaPicture *right,
                 int width, int height);
/* Matches a pair in a new context of the pair's size. */
Match match_pair(FoveaStereoParams params, const Video *pair);
int match_is_same(const Match *a, const Match *b);
void match_free(Match *match);

/*
 * Picks a random size, format, search and preset. The pair shows the scene or an extreme pattern.
 */
Video pair_random(FoveaStereoParams *params, uint32_t seed, int widest);

#endif
