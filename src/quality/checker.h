/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Compares the signatures of a run's frames, and keeps each rendition's FoveaFindings. */
#ifndef FOVEA_QUALITY_CHECKER_H
#define FOVEA_QUALITY_CHECKER_H

#include <fovea/checks.h>

#include "image/signature.h"

/* What a backend computes for the checks from one picture. */
typedef struct FrameCheck {
    Signature signature;
    int is_identical; /* to the reference */
} FrameCheck;

/*
 * `checks` and `views` hold the reference, then each rendition. `wanted` has a bit for each
 * rendition.
 */
void fovea_check_frame(FrameCheck *checks, const SignatureContext *signature_context,
                       const PictureView *views, uint64_t wanted);

typedef struct Checker Checker;

/* Set `with_levels` only if the metrics compare code values. Failure sets arena->failed. */
Checker *fovea_checker_new(int renditions, int with_levels, FoveaCpuLevel cpu, Arena *arena);

/* Adds the next frame. `scored` has a bit for each rendition that has a FrameCheck. */
void fovea_checker_add(Checker *checker, int64_t frame, double time, const FrameCheck *checks,
                       uint64_t scored);

/* `is_over` promises that no more frames will come. */
const FoveaFindings *fovea_checker_findings(Checker *checker, int rendition, int is_over);

#endif
