/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What one call of fovea.Score asks for. It does not change once the filter is created. */
#ifndef FOVEA_VAPOURSYNTH_SETTINGS_H
#define FOVEA_VAPOURSYNTH_SETTINGS_H

#include "base/arena.h"
#include "vapoursynth/pair.h"

typedef struct Settings {
    const VSAPI *vs;
    VSCore *core;
    Arena arena;
    VSNode *clips[CLIPS];
    int frame_count;
    FoveaQualityParams params;
    /* From the FoveaQualityInfo of these parameters: */
    int threads, queue_size, frames_before, frames_after, series_count;
    const char **properties; /* a key for each series */
} Settings;

/*
 * Reads the arguments, and tries them on the first frame, so that a script fails where it calls
 * the filter. Returns a FoveaStatus. Free the settings even after an error.
 */
int settings_init(Settings *s, const VSMap *arguments, VSCore *core, const VSAPI *vs,
                  const Log *log);

void settings_free(Settings *s);

#endif
