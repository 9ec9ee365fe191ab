/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Turns a frame's features into a model's score. */
#ifndef FOVEA_METRICS_VMAF_VMAF_H
#define FOVEA_METRICS_VMAF_VMAF_H

#include "metrics/vmaf/model.h"

/* A model has one output for each member. A collection adds these. */
enum {
    VMAF_BAGGING,
    VMAF_STDDEV,
    VMAF_CI_LOW,
    VMAF_CI_HIGH,
    VMAF_STATISTICS
};

void fovea_model_adjust(ModelMember *member, int enable_transform, int disable_clip);

int fovea_vmaf_output_count(const Model *model);

/* The series' name, where the model's own score is called `name`. NULL if memory ran out. */
const char *fovea_vmaf_output_name(const Model *model, const char *name, int output, Arena *arena);

/* Feature f of member m is values[inputs[m][f]]. */
void fovea_vmaf_score(const Model *model, const double *values, int *const *inputs,
                      double *outputs);

#endif
