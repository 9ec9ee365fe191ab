/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Follows the sketches of a run's frames, and keeps what they show of each rendition. */
#ifndef FOVEA_QUALITY_CHECKER_H
#define FOVEA_QUALITY_CHECKER_H

#include <fovea/checks.h>

#include "image/signature.h"

/* What a back end finds out about one of a frame's pictures. */
typedef struct FrameCheck {
    Signature signature;
    int is_identical; /* to the reference */
} FrameCheck;

/* Both lists have the reference, then each rendition. `wanted` has a bit for each rendition. */
void fovea_check_frame(FrameCheck *checks, const SignatureContext *signature_context,
                       const FoveaPicture *pictures, uint64_t wanted);

typedef struct Checker Checker;

/* Levels count only if the metrics compare code values. Failure shows in the arena. */
Checker *fovea_checker_new(int renditions, int with_levels, FoveaCpuLevel cpu, Arena *arena);

/* Takes each frame in turn, with a bit in `scored` for each rendition that has a glance. */
void fovea_checker_add(Checker *checker, int64_t frame, double time, const FrameCheck *checks,
                       uint64_t scored);

/* `is_over` promises that no more frames will come. */
const FoveaFindings *fovea_checker_findings(Checker *checker, int rendition, int is_over);

#endif
