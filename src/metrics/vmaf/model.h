/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A VMAF model file, read into plain structs. */
#ifndef FOVEA_METRICS_VMAF_MODEL_H
#define FOVEA_METRICS_VMAF_MODEL_H

#include "base/arena.h"
#include "base/log.h"

enum {
    MODEL_MAX_FEATURES = 64,
    MODEL_MAX_KNOTS = 10,
    MODEL_MAX_MEMBERS = 256,
    MODEL_MAX_VECTORS = 1 << 16,
    MODEL_MAX_MIB = 16,
    MODEL_MAX_ASPECT = 4, /* of a picture for an HDR model */
};

typedef struct ModelOption {
    const char *name;
    double value;     /* 0 or 1 for a flag; NaN for anything that is neither a flag nor a number */
    const char *text; /* NULL unless it was given as a string */
} ModelOption;

typedef struct ModelFeature {
    const char *name;
    ModelOption *options;
    int option_count;
    double slope, intercept;
} ModelFeature;

/* Support vector regression with a radial kernel. */
typedef struct ModelRegression {
    double gamma, rho;
    int vector_count;
    double *vectors; /* each is its weight, then a value for every feature */
} ModelRegression;

typedef struct ModelTransform {
    int enabled;
    int has_polynomial;
    double polynomial[3];
    int knot_count;
    double knots[MODEL_MAX_KNOTS][2];
    int at_most_input, at_least_input;
} ModelTransform;

typedef struct ModelMember {
    ModelFeature *features;
    int feature_count;
    ModelRegression regression;
    double slope, intercept; /* of the score */
    ModelTransform transform;
    double clip[2];
    /* If this is not 0, a chroma feature of exactly 0 is estimated from the luma feature. */
    double chroma_correction;
    int chroma_feature, luma_feature;
    /* An HDR model scores PQ ICtCp whose shorter side is this. It is 0 for any other model. */
    int display;
} ModelMember;

/* With several members, those after the first give a confidence interval. */
typedef struct Model {
    const char *name;
    ModelMember *members;
    int member_count;
} Model;

/* What the choice of a model depends on. */
typedef struct ModelVideo {
    int transfer;
    int width, height;
    double frame_rate;
} ModelVideo;

/* Returns the static name of the model that "default" or "auto" stands for, or NULL for others. */
const char *fovea_model_choose(const char *source, const ModelVideo *video);

/* `source` is a built-in name, in any letter case, or a path. */
int fovea_model_load(Model *model, const char *source, Arena *arena, const Log *log);

/* The `value` of an option that is given as text. Needs the C locale. */
double fovea_model_option_value(const char *text);

/* The rest is for this folder alone. The parsers need the C locale. */

typedef struct BuiltinModel {
    const char *name;
    const unsigned char *json;
    size_t size;
} BuiltinModel;

typedef struct MissingModel {
    const char *name, *url;
} MissingModel;

/* Made by the build, from the model files that it found and the others. A NULL name ends each. */
extern const BuiltinModel fovea_embedded_models[];
extern const MissingModel fovea_missing_models[];

typedef struct ModelReader {
    const char *source;
    Arena *arena;
    const Log *log;
} ModelReader;

#define BROKEN_MODEL(reader, format, ...)                                                          \
    FAIL((reader)->log, FOVEA_ERROR_MODEL, "Broken model file '%s': " format, (reader)->source,    \
         __VA_ARGS__)

int fovea_model_parse_json(Model *model, const char *text, size_t size, const ModelReader *reader);
int fovea_model_parse_libsvm(ModelRegression *regression, const char *text, int feature_count,
                             const ModelReader *reader);

#endif
