/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The score that a ladder is built on, such as vmaf.mean or psnr_y.p5. */
#ifndef FOVEA_CLI_LADDER_SCORE_H
#define FOVEA_CLI_LADDER_SCORE_H

typedef enum ScoreScale {
    SCALE_VMAF,
    SCALE_BELOW_100,
    SCALE_BELOW_1,
    SCALE_DECIBELS
} ScoreScale;

typedef struct Score {
    char name[64], series[32];
    const char *metric; /* which gives the series */
    ScoreScale scale;
    double tolerance; /* the largest accepted distance from a target: 0.5 for VMAF */
    int decimals;
    int is_harmonic;
    double percentile; /* NaN for a mean */
} Score;

/* Parses SERIES or SERIES.POOL. Returns 0, or an exit status after an error message. */
int score_parse(Score *score, const char *text);

/*
 * Maps a score to a loss, which rises about linearly with the CRF: by LOSS_PER_DOUBLING while the
 * bit rate halves.
 */
double score_to_loss(const Score *score, double value);
double score_from_loss(const Score *score, double loss);

#define LOSS_PER_DOUBLING 0.77

/* A frame's score, and the number of the title's frames that it stands for. */
typedef struct WeightedScore {
    double value, weight;
    int sample;
} WeightedScore;

/* Pools frames as `score` says. A percentile needs them sorted by scores_sort(). */
double scores_pool(const Score *score, const WeightedScore *frames, int count);
void scores_sort(WeightedScore *frames, int count);

#endif
