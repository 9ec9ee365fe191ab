/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Gives a trial the score and the bit rate of the whole title. From samples, that is a regression
 * estimate: a linear fit to the pilots' results predicts every stretch, and each sample corrects
 * the predictions in its stratum.
 */
#ifndef FOVEA_CLI_LADDER_ESTIMATE_H
#define FOVEA_CLI_LADDER_ESTIMATE_H

#include "cli/ladder/ladder.h"

/* Returns 0, or an exit status after an error message. */
int trial_estimate(const Ladder *ladder, Trial *trial);

/* The mean score of a shot, in a trial of the whole title. */
double trial_shot_score(const Ladder *ladder, const Trial *trial, int shot);

#endif
