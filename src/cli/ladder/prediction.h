/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Predicts from the trials so far what a size needs for a score. Sizes are indices of the list. */
#ifndef FOVEA_CLI_LADDER_PREDICTION_H
#define FOVEA_CLI_LADDER_PREDICTION_H

#include "cli/ladder/ladder.h"

typedef struct Prediction {
    double crf;      /* neither rounded nor limited */
    double log_rate; /* of kbit/s */
    double doubt;    /* how far off `log_rate` can be; infinite for a size without trials */
    double least;    /* the lowest that `log_rate` can be */
    double loss_per_crf;
} Prediction;

/* Whether a trial is one of those that the search made at this size. */
static inline int is_search_trial(const Trial *trial, Size size)
{
    return is_same_size(trial->encoding.size, size) && !trial->encoding.shot_crfs;
}

/* There must be a trial of some size. */
Prediction predict(const Ladder *ladder, int size, double score);

/* The inverses of predict(). */
double predict_score_at_crf(const Ladder *ladder, int size, double crf);
double predict_score_at_rate(const Ladder *ladder, int size, double kbps);

/* The loss per unit of CRF, around a trial of the search. */
double predict_slope(const Ladder *ladder, const Trial *trial);

#endif
