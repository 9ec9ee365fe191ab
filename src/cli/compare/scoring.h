/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Runs the quality filter over a comparison's files. */
#ifndef FOVEA_CLI_COMPARE_SCORING_H
#define FOVEA_CLI_COMPARE_SCORING_H

#include "cli/compare/comparison.h"

/*
 * Scores the encodes. The videos' paths and options must be set. With SETTING_MAP the graph has
 * three outputs, the encode, the map and the source, whose frames go to the caller's
 * `runner.on_frame`. Returns 0, or an exit status after an error message.
 */
int comparison_run(Comparison *c);

/* Whether frames are paired in the same way after a seek as when reading from the start. */
int comparison_can_seek(const Comparison *c);

#endif
