/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Passes a frame of each clip to the library, with the colour tags of their properties. */
#ifndef FOVEA_VAPOURSYNTH_PAIR_H
#define FOVEA_VAPOURSYNTH_PAIR_H

#include <VapourSynth4.h>

#include <fovea/quality.h>

#include "base/log.h"

enum {
    REFERENCE,
    DISTORTED,
    CLIPS
};

typedef struct Pair {
    int number;
    const VSFrame *frames[CLIPS];
} Pair;

/* A missing tag is taken from the other frame. */
void pair_pictures(const Pair *pair, const VSAPI *vs, FoveaPicture pictures[CLIPS]);

/*
 * Pushes the pair, unless its frames' code values mean different things. Returns a FoveaStatus.
 *
 * @param frame Has all but the pictures.
 */
int pair_push(const Pair *pair, const VSAPI *vs, FoveaQuality *quality, FoveaQualityFrame frame,
              const Log *log);

/* Lets go of any frames. */
void pair_clear(Pair *pair, const VSAPI *vs);

#endif
