/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Evaluates a model. Operations are in libvmaf's order, so that the results are bit-exact. */
#include "metrics/vmaf/vmaf.h"

#include <math.h>

#include "base/stats.h"

void fovea_model_adjust(ModelMember *member, int enable_transform, int disable_clip)
{
    member->transform.enabled |= !!enable_transform;
    if (disable_clip) {
        member->clip[0] = -INFINITY;
        member->clip[1] = INFINITY;
    }
}

int fovea_vmaf_output_count(const Model *model)
{
    return model->member_count > 1 ? model->member_count + VMAF_STATISTICS : 1;
}

const char *fovea_vmaf_output_name(const Model *model, const char *name, int output, Arena *arena)
{
    static const char *const statistics[VMAF_STATISTICS] = {
        [VMAF_BAGGING] = "bagging",
        [VMAF_STDDEV] = "stddev",
        [VMAF_CI_LOW] = "ci_p95_lo",
        [VMAF_CI_HIGH] = "ci_p95_hi",
    };

    if (output == 0)
        return name;
    if (output < model->member_count)
        return fovea_arena_printf(arena, "%s_%04d", name, output);
    return fovea_arena_printf(arena, "%s_%s", name, statistics[output - model->member_count]);
}

static double normalise(const ModelFeature *feature, double value)
{
    return feature->slope * value + feature->intercept;
}

static double denormalise(const ModelFeature *feature, double value)
{
    return (value - feature->intercept) / feature->slope;
}

/* A frame with no measured chroma error is given one in proportion to its luma error. */
static void correct_chroma(const ModelMember *member, double *features)
{
    const int chroma = member->chroma_feature, luma = member->luma_feature;
    const double factor = member->chroma_correction;

    if (factor == 0 || denormalise(&member->features[chroma], features[chroma]) != 0)
        return;
    features[chroma] =
        normalise(&member->features[chroma],
                  -factor * denormalise(&member->features[luma], features[luma]) + factor);
}

static double regress(const ModelMember *member, const double *values, const int *inputs)
{
    const ModelRegression *regression = &member->regression;
    const double *vector = regression->vectors;
    double features[MODEL_MAX_FEATURES], sum = 0;

    for (int f = 0; f < member->feature_count; f++)
        features[f] = normalise(&member->features[f], values[inputs[f]]);
    correct_chroma(member, features);

    for (int v = 0; v < regression->vector_count; v++, vector += 1 + member->feature_count) {
        double distance = 0;
        for (int f = 0; f < member->feature_count; f++)
            distance += (features[f] - vector[1 + f]) * (features[f] - vector[1 + f]);
        sum += vector[0] * exp(-regression->gamma * distance);
    }
    return (sum - regression->rho - member->intercept) / member->slope;
}

/* The first and last segments are extrapolated. */
static double interpolate_knots(const ModelTransform *transform, double x)
{
    int i = 1;

    while (i + 1 < transform->knot_count && x >= transform->knots[i][0])
        i++;
    const double *from = transform->knots[i - 1], *to = transform->knots[i];
    return from[1] + (x - from[0]) * (to[1] - from[1]) / (to[0] - from[0]);
}

static double transform_and_clip(const ModelMember *member, double raw)
{
    const ModelTransform *transform = &member->transform;
    const double *p = transform->polynomial;
    double score = raw;

    if (transform->enabled) {
        if (transform->has_polynomial)
            score = p[0] + p[1] * raw + p[2] * raw * raw;
        if (transform->knot_count)
            score = interpolate_knots(transform, score);
        if (transform->at_most_input)
            score = MIN(score, raw);
        if (transform->at_least_input)
            score = MAX(score, raw);
    }
    if (score < member->clip[0])
        return member->clip[0];
    return score > member->clip[1] ? member->clip[1] : score;
}

/*
 * Computes the bootstrap statistics from the raw scores of all members but the first. Sorts `raw`.
 */
static void summarise(const ModelMember *member, double *raw, int count, double *statistics)
{
    const double step = 0.01; /* for the slope of the transform at the mean */
    const double mean = fovea_mean(raw, count);
    const double rise =
        transform_and_clip(member, mean + step) - transform_and_clip(member, mean - step);

    statistics[VMAF_BAGGING] = transform_and_clip(member, mean);
    statistics[VMAF_STDDEV] = fovea_standard_deviation(raw, count) * (rise / (2 * step));
    fovea_sort(raw, count);
    statistics[VMAF_CI_LOW] = transform_and_clip(member, fovea_percentile(raw, count, 2.5));
    statistics[VMAF_CI_HIGH] = transform_and_clip(member, fovea_percentile(raw, count, 97.5));
}

void fovea_vmaf_score(const Model *model, const double *values, int *const *inputs, double *outputs)
{
    double raw[MODEL_MAX_MEMBERS];

    for (int m = 0; m < model->member_count; m++) {
        raw[m] = regress(&model->members[m], values, inputs[m]);
        outputs[m] = transform_and_clip(&model->members[m], raw[m]);
    }
    if (model->member_count > 1)
        summarise(&model->members[1], raw + 1, model->member_count - 1,
                  outputs + model->member_count);
}
