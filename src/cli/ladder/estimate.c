/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cli/ladder/estimate.h"

#include <math.h>

#include <libavutil/lfg.h>

#include "base/util.h"
#include "cli/common/errors.h"
#include "cli/ladder/samples.h"

#define CONFIDENCE 2.1 /* standard errors in a 95% interval, with a few dozen samples */
#define RIDGE      0.3 /* the weight of the prior, in samples */
/* A sample is encoded without the frames before it, which changes it about this much. */
#define SCORE_NOISE 0.2 /* tolerances */
#define RATE_NOISE  0.01

enum {
    FEATURES = 2 * PILOTS,
    MIN_FIT = 10, /* fewer samples say little about their own error */
    RESAMPLES = 100
};

/* Predicts a stretch's score, or the logarithm of its bit rate. */
typedef struct Fit {
    const Sampling *sampling;
    int is_rate;
    double centre[FEATURES], scale[FEATURES], slopes[FEATURES], offset;
    double *residuals; /* of each sample */
} Fit;

/* ---- Regression ---- */

static double feature_of(const Stretch *stretch, int f)
{
    return f < PILOTS ? stretch->scores[f] : stretch->log_rates[f - PILOTS];
}

static double standardised(const Fit *fit, const Stretch *stretch, int f)
{
    return (feature_of(stretch, f) - fit->centre[f]) * fit->scale[f];
}

/* Without evidence, a trial is taken to vary as the mean of the pilots does. */
static double fitted(const Fit *fit, const Stretch *stretch)
{
    double value = fit->offset;

    for (int p = 0; p < PILOTS; p++)
        value += feature_of(stretch, fit->is_rate * PILOTS + p) / PILOTS;
    for (int f = 0; f < FEATURES; f++)
        value += fit->slopes[f] * standardised(fit, stretch, f);
    return value;
}

static double predicted(const Fit *fit, const Stretch *stretch)
{
    return fitted(fit, stretch) + fit->residuals[stretch->stratum];
}

static const Stretch *sample_of(const Sampling *s, int stratum)
{
    return &s->stretches[s->samples[stratum]];
}

static void standardise(Fit *fit)
{
    const Sampling *s = fit->sampling;
    const int count = s->coverage.count;

    for (int f = 0; f < FEATURES; f++) {
        double variance = 1e-12;

        for (int h = 0; h < count; h++)
            fit->centre[f] += feature_of(sample_of(s, h), f) / count;
        for (int i = 0; i < s->count; i++)
            variance += pow(feature_of(&s->stretches[i], f) - fit->centre[f], 2) / s->count;
        fit->scale[f] = 1 / sqrt(variance);
    }
}

/* Ridge regression by coordinate descent. `residuals` holds the samples' values at first. */
static void fit_samples(Fit *fit)
{
    const Sampling *s = fit->sampling;
    const int count = s->coverage.count;
    double *residuals = fit->residuals, mean = 0;

    standardise(fit);
    for (int h = 0; h < count; h++)
        mean += (residuals[h] -= fitted(fit, sample_of(s, h))) / count;
    for (int h = 0; h < count; h++)
        residuals[h] -= mean;
    fit->offset = mean;
    for (int i = 0; i < 100 * FEATURES; i++) {
        const int f = i % FEATURES;
        double gradient = -RIDGE * fit->slopes[f], curvature = RIDGE;

        for (int h = 0; h < count; h++) {
            gradient += residuals[h] * standardised(fit, sample_of(s, h), f);
            curvature += pow(standardised(fit, sample_of(s, h), f), 2);
        }
        fit->slopes[f] += gradient / curvature;
        for (int h = 0; h < count; h++)
            residuals[h] -= gradient / curvature * standardised(fit, sample_of(s, h), f);
    }
}

/* ---- Errors ---- */

/* How far a stretch can be from its prediction, as a variance. */
static double variance_in(const Fit *fit, int stratum)
{
    const Sampling *s = fit->sampling;
    const int count = s->coverage.count;
    double sum = 0, members = 0;

    if (count >= MIN_FIT) {
        for (int h = 0; h < count; h++)
            sum += pow(fit->residuals[h], 2) / count;
        return (sum + pow(fit->residuals[stratum], 2)) / 2 * count / (count - FEATURES - 1);
    }
    for (const Stretch *stretch = s->stretches; stretch < s->stretches + s->count; stretch++) {
        for (int p = 0; p < PILOTS && stretch->stratum == stratum; p++, members++) {
            const int f = fit->is_rate * PILOTS + p;

            sum += pow(feature_of(stretch, f) - feature_of(sample_of(s, stratum), f), 2);
        }
    }
    return sum / members;
}

/*
 * The variance of the title's mean score, or the relative variance of its bit rate. `values` are
 * the stretches' predictions, as scores or as rates.
 */
static double variance_of(const Fit *fit, const double *values)
{
    const Sampling *s = fit->sampling;
    double total = 0, variance = 0, steps = 0;

    for (int i = 0; i < s->count; i++)
        total += fit->is_rate ? values[i] * s->stretches[i].seconds : s->stretches[i].frames;
    for (int h = 0; h < s->coverage.count; h++) {
        double share = 0;

        for (int i = 0; i < s->count; i++)
            if (s->stretches[i].stratum == h)
                share +=
                    fit->is_rate ? values[i] * s->stretches[i].seconds : s->stretches[i].frames;
        variance += pow(share / total, 2) * variance_in(fit, h) * (1 - 1 / s->coverage.weights[h]);
    }
    /* Where the pilots skipped stretches, neighbours show how much those can differ. */
    for (int i = 1; i < s->count; i++)
        steps += pow((values[i] - values[i - 1]) / total *
                         (fit->is_rate ? s->stretches[i].seconds : s->stretches[i].frames),
                     2);
    return variance + steps / 2 * (1 - s->share);
}

/* For a percentile, draws the samples again and again. `frames` are sorted, and are restored. */
static double bootstrap_variance(const Ladder *ladder, const Trial *trial, WeightedScore *frames,
                                 double *draws)
{
    const Coverage *c = trial->coverage;
    double sum = 0;
    AVLFG random;

    av_lfg_init(&random, 1);
    for (int round = 0; round < RESAMPLES; round++) {
        for (int h = 0; h < c->count; h++)
            draws[h] = 0;
        for (int h = 0; h < c->count; h++)
            draws[av_lfg_get(&random) % c->count]++;
        for (int i = 0; i < c->frames; i++)
            frames[i].weight = c->weights[frames[i].sample] * draws[frames[i].sample];
        sum += pow(scores_pool(&ladder->score, frames, c->frames) - trial->score, 2);
    }
    return sum / RESAMPLES * (1 - (double)c->frames / ladder->title.frames);
}

/* ---- Estimates ---- */

/* Each sample's frames are shifted to the predicted mean of its stratum. */
static void weigh_samples(const Trial *trial, const double *scores, Fit *fit, double *values,
                          WeightedScore *frames)
{
    const Sampling *s = fit->sampling;
    const Coverage *c = trial->coverage;

    for (int h = 0, at = 0; h < c->count; h++) {
        const int length = c->spans[h].end - c->spans[h].first;

        fit->residuals[h] = 0;
        for (int i = 0; i < length; i++)
            fit->residuals[h] += scores[at++] / length;
    }
    fit_samples(fit);
    for (int i = 0; i < s->count; i++)
        values[i] = predicted(fit, &s->stretches[i]);
    for (int h = 0, at = 0; h < c->count; h++) {
        const int length = c->spans[h].end - c->spans[h].first;
        double shift = -values[s->samples[h]];

        for (int i = 0; i < s->count; i++)
            if (s->stretches[i].stratum == h)
                shift += values[i] * s->stretches[i].frames / (c->weights[h] * length);
        for (int i = 0; i < length; i++, at++)
            frames[at] = (WeightedScore){ scores[at] + shift, c->weights[h], h };
    }
}

/* A sample starts with a full buffer, which a long run of stretches at the cap would not have. */
static void apply_rate_cap(const Sampling *s, double cap, double *rates)
{
    double buffer = cap;

    for (int i = 0; i < s->count; i++) {
        const double seconds = s->stretches[i].seconds;

        rates[i] = MIN(rates[i], cap + buffer / seconds);
        buffer = MIN(buffer + (cap - rates[i]) * seconds, cap);
    }
}

static void estimate_rate(const Ladder *ladder, Trial *trial, Fit *fit, double *rates)
{
    const Sampling *s = fit->sampling;
    const Coverage *c = trial->coverage;

    for (int h = 0, at = 0; h < c->count; h++) {
        double bytes = 1;

        for (int i = c->spans[h].first; i < c->spans[h].end; i++)
            bytes += trial->bytes[at++];
        fit->residuals[h] = log(8e-3 * bytes / title_seconds(&ladder->title, c->spans[h]));
    }
    fit_samples(fit);
    for (int i = 0; i < s->count; i++)
        rates[i] = exp(predicted(fit, &s->stretches[i]));
    if (trial->encoding.max_rate && ladder->settings.profile.cap == CAP_VBV)
        apply_rate_cap(s, 1e-3 * (double)trial->encoding.max_rate, rates);
    for (int i = 0; i < s->count; i++)
        trial->kbps +=
            rates[i] * s->stretches[i].seconds / title_time(&ladder->title, ladder->title.frames);
    trial->rate_error = CONFIDENCE * sqrt(variance_of(fit, rates) + RATE_NOISE * RATE_NOISE);
}

static void set_vmaf(Trial *trial, WeightedScore *frames)
{
    const int count = trial->coverage->frames;

    scores_sort(frames, count);
    trial->vmaf = MIN(scores_pool(&(Score){ .percentile = NAN }, frames, count), 100);
    trial->vmaf_p1 = CLAMP(scores_pool(&(Score){ .percentile = 1 }, frames, count), 0, 100);
    json_real_set(json_object_get(trial->means, "vmaf"), trial->vmaf);
}

static int estimate_from_samples(const Ladder *ladder, Trial *trial, WeightedScore *frames,
                                 Arena *arena)
{
    const Sampling *s = ladder->sampling;
    double *residuals = ARENA_NEW(arena, double, s->coverage.count);
    double *values = ARENA_NEW(arena, double, s->count);
    Fit fit = { s, .residuals = residuals };

    if (arena->failed)
        return cli_fail("out of memory");
    estimate_rate(ladder, trial, &(Fit){ s, 1, .residuals = residuals }, values);
    weigh_samples(trial, trial->vmafs, &(Fit){ s, .residuals = residuals }, values, frames);
    set_vmaf(trial, frames);
    weigh_samples(trial, trial->scores, &fit, values, frames);
    scores_sort(frames, s->coverage.frames);
    trial->score = scores_pool(&ladder->score, frames, s->coverage.frames);
    const double variance = isnan(ladder->score.percentile)
                                ? variance_of(&fit, values)
                                : bootstrap_variance(ladder, trial, frames, residuals);

    trial->score_error =
        CONFIDENCE * sqrt(variance + pow(SCORE_NOISE * ladder->score.tolerance, 2));
    return 0;
}

static void measure(const Ladder *ladder, Trial *trial, WeightedScore *frames)
{
    const int count = ladder->title.frames;

    for (int i = 0; i < count; i++) {
        frames[i] = (WeightedScore){ trial->vmafs[i], 1, 0 };
        trial->kbps += 8e-3 * trial->bytes[i] / title_time(&ladder->title, count);
    }
    set_vmaf(trial, frames);
    for (int i = 0; i < count; i++)
        frames[i].value = trial->scores[i];
    scores_sort(frames, count);
    trial->score = scores_pool(&ladder->score, frames, count);
}

int trial_estimate(const Ladder *ladder, Trial *trial)
{
    Arena arena = { .blocks = NULL };
    WeightedScore *frames = ARENA_NEW(&arena, WeightedScore, trial->coverage->frames);
    int status = 0;

    if (!frames)
        status = cli_fail("out of memory");
    else if (trial->coverage == &ladder->whole)
        measure(ladder, trial, frames);
    else
        status = estimate_from_samples(ladder, trial, frames, &arena);
    fovea_arena_free(&arena);
    if (!status && !isfinite(trial->score))
        return cli_fail("%s has no finite value for '%s'", ladder->score.name, ladder->title.path);
    return status;
}

double trial_shot_score(const Ladder *ladder, const Trial *trial, int shot)
{
    const Span span = title_shot(&ladder->title, shot);
    double sum = 0;

    for (int i = span.first; i < span.end; i++)
        sum += trial->scores[i];
    return sum / (span.end - span.first);
}
