/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Chooses an encode's worst scenes, each from another shot. */
#ifndef FOVEA_CLI_REPORT_SCENE_CHOICE_H
#define FOVEA_CLI_REPORT_SCENE_CHOICE_H

#include <stdint.h>

#include "cli/compare/encode.h"

/* The worst frame of a bad second. In a shorter shot, the whole shot counts as that second. */
typedef struct Scene {
    int64_t frame;
    double time, score;
    double mean;     /* of the second */
    int shot, shots; /* counted from 1; `shots` is 1 if no cut was found */
} Scene;

/*
 * Finds up to `max_count` scenes by the lead series, the worst first, and returns their number.
 * Cuts are spikes in VMAF's motion feature. Without any, the scenes lie apart in time instead.
 */
int scenes_choose(Scene *scenes, int max_count, const EncodeResult *encode);

#endif
