/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * A run scores consecutive frames in one context of the library. It starts early enough that each
 * score is the one that a run over the whole clip gives. Use it from one thread at a time.
 */
#ifndef FOVEA_VAPOURSYNTH_RUN_H
#define FOVEA_VAPOURSYNTH_RUN_H

#include "vapoursynth/settings.h"

typedef struct Run Run;

/* Frame numbers, both inclusive. It is empty if `last` is lower. */
typedef struct Range {
    int first, last;
} Range;

/* Returns the frames that a frame's scores depend on. */
Range run_neighbours(const Settings *s, int number);

/*
 * Opens a run. Returns NULL after an error, which it logs.
 *
 * @param scored The frames to score.
 * @param kept How many finished frames can wait for run_take(), at least 1.
 * @param log Must outlive the run.
 */
Run *run_open(const Settings *s, Range scored, int threads, int kept, const Log *log);

/* Returns the number of the next frame that the run needs. */
int run_position(const Run *run);

/*
 * Returns the distorted frame with its scores, which is then the caller's. To get there, it reads
 * frames from `context`, where those in `ready` must be.
 *
 * It returns NULL if it has passed that frame, or needs frames that are not ready. After an error,
 * which it logs, it also closes the run.
 */
const VSFrame *run_take(Run **owner, int number, Range ready, VSFrameContext *context);

/* Sets *owner to NULL, which it may be already. */
void run_close(Run **owner);

#endif
