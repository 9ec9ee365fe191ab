/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Stereo pairs for the tests, and what the matcher makes of them. */
#ifndef FOVEA_TESTS_STEREO_H
#define FOVEA_TESTS_STEREO_H

#include "support/video.h"

/* The scene of cli/synthetic/room.h. */
typedef struct PairSpec {
    int width, height, depth; /* a depth of 0 is 8 */
    VideoFormat format;
    double nearest;  /* the greatest disparity */
    int shift, drop; /* the right view is moved so far to the right, and down */
    double time;
    int noise; /* its greatest size, in 8 bits */
    uint32_t seed;
} PairSpec;

/* The left view and then the right. */
Video pair_render(const PairSpec *spec);
double pair_disparity(const PairSpec *spec, int x, int y);

typedef struct Match {
    int status, count;
    FoveaStereoMeasures measures;
    float *disparities, *confidences;
} Match;

Match match_with(FoveaStereo *stereo, const FoveaPicture *left, const FoveaPicture *right,
                 int width, int height);
/* In a context of its own, with the pair's size. */
Match match_pair(FoveaStereoParams params, const Video *pair);
int match_is_same(const Match *a, const Match *b);
void match_free(Match *match);

/* Any size, format, search and preset, of the scene or of an extreme pattern. */
Video pair_random(FoveaStereoParams *params, uint32_t seed, int widest);

#endif
