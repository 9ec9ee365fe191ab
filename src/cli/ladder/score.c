/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cli/ladder/score.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <libavutil/avstring.h>

#include "base/util.h"
#include "cli/common/errors.h"

#define LOSS_PER_DECIBEL 0.25

static const struct {
    const char *series, *metric;
    ScoreScale scale;
    double tolerance;
} known_series[] = {
    { "vmaf", "vmaf", SCALE_VMAF, 0.5 },
    { "ssimulacra2", "ssimulacra2", SCALE_BELOW_100, 0.5 },
    { "psnr_y", "psnr", SCALE_DECIBELS, 0.1 },
    { "xpsnr_y", "xpsnr", SCALE_DECIBELS, 0.1 },
    { "psnr_hvs", "psnr_hvs", SCALE_DECIBELS, 0.1 },
    { "ciede2000", "ciede2000", SCALE_DECIBELS, 0.1 },
    { "float_ssim", "ssim", SCALE_BELOW_1, 0.0005 },
    { "float_ms_ssim", "ms_ssim", SCALE_BELOW_1, 0.0005 },
};

static int parse_pool(Score *score, const char *pool)
{
    char *end = NULL;

    score->is_harmonic = !strcmp(pool, "harmonic_mean");
    score->percentile = !strcmp(pool, "min") ? 0 : (!strcmp(pool, "median") ? 50 : NAN);
    if (av_match_name(pool, "mean,harmonic_mean,min,median"))
        return 0;
    if (*pool == 'p' && av_isdigit(pool[1]))
        score->percentile = strtod(pool + 1, &end);
    if (!end || *end || score->percentile > 100)
        return cli_fail("--score takes the pool mean, harmonic_mean, median, min or a percentile "
                        "such as p5, not '%s'",
                        pool);
    return 0;
}

int score_parse(Score *score, const char *text)
{
    const size_t length = strcspn(text, ".");
    const char *pool = text[length] ? text + length + 1 : "mean";
    Text names = { "" };

    for (int i = 0; i < COUNT_OF(known_series); i++) {
        const char *series = known_series[i].series;

        text_append(&names, "%s%s", i ? ", " : "", series);
        if (strlen(series) != length || av_strncasecmp(text, series, length))
            continue;
        *score = (Score){ .metric = known_series[i].metric,
                          .scale = known_series[i].scale,
                          .tolerance = known_series[i].tolerance,
                          .decimals = known_series[i].scale == SCALE_BELOW_1 ? 4 : 2 };
        snprintf(score->series, sizeof(score->series), "%s", series);
        snprintf(score->name, sizeof(score->name), "%s.%.20s", series, pool);
        return parse_pool(score, pool);
    }
    return cli_fail("--score takes SERIES or SERIES.POOL, not '%s'. The series are: %s", text,
                    names.text);
}

/* VMAF flattens at both ends, like a logistic curve from -10 to 101. */
double score_to_loss(const Score *score, double value)
{
    switch (score->scale) {
    case SCALE_VMAF:
        return log(MAX(101 - value, 0.1) / MAX(value + 10, 0.1));
    case SCALE_BELOW_100:
        return 2 * log(MAX(101 - value, 0.1));
    case SCALE_BELOW_1:
        return log(MAX(1 - value, 1e-6));
    default:
        return -LOSS_PER_DECIBEL * value;
    }
}

double score_from_loss(const Score *score, double loss)
{
    switch (score->scale) {
    case SCALE_VMAF:
        return 111 / (1 + exp(loss)) - 10;
    case SCALE_BELOW_100:
        return 101 - exp(loss / 2);
    case SCALE_BELOW_1:
        return 1 - exp(loss);
    default:
        return -loss / LOSS_PER_DECIBEL;
    }
}

static int by_value(const void *first, const void *second)
{
    const WeightedScore *a = first, *b = second;

    return (a->value > b->value) - (a->value < b->value);
}

void scores_sort(WeightedScore *frames, int count)
{
    qsort(frames, count, sizeof(*frames), by_value);
}

/* With equal weights, this interpolates between ranks as the logs do. */
static double percentile_of(const WeightedScore *frames, int count, double percent, double total)
{
    const WeightedScore *before = NULL;
    double rank = 0;

    while (count > 1 && frames[count - 1].weight <= 0)
        count--;
    const double wanted = percent / 100 * (total - frames[count - 1].weight);

    for (const WeightedScore *frame = frames; frame < frames + count; frame++) {
        if (frame->weight <= 0)
            continue;
        if (before && rank >= wanted)
            return frame->value - (frame->value - before->value) * (rank - wanted) / before->weight;
        rank += frame->weight;
        before = frame;
    }
    return frames[count - 1].value;
}

double scores_pool(const Score *score, const WeightedScore *frames, int count)
{
    double total = 0, sum = 0;

    for (const WeightedScore *frame = frames; frame < frames + count; frame++) {
        total += frame->weight;
        sum += score->is_harmonic ? frame->weight / MAX(frame->value + 1, 1e-3)
                                  : frame->weight * frame->value;
    }
    if (!isnan(score->percentile))
        return percentile_of(frames, count, score->percentile, total);
    return score->is_harmonic ? total / sum - 1 : sum / total;
}
