/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Reads libvmaf's JSON model files. A key that could change a score is used or refused. */
#include <jansson.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "image/hdr/ictcp.h"
#include "metrics/vmaf/model.h"

/* Jansson's message gives the cause, and `what` names the member. */
#define UNPACK(reader, what, json, ...)                                                            \
    do {                                                                                           \
        json_error_t error;                                                                        \
        if (json_unpack_ex(json, &error, 0, __VA_ARGS__))                                          \
            return BROKEN_MODEL(reader, "%s: %s", what, error.text);                               \
    } while (0)

static int equals_string(const json_t *json, const char *text)
{
    return json_is_string(json) && !strcmp(json_string_value(json), text);
}

#define UNSUPPORTED_MODEL(reader, format, ...)                                                     \
    FAIL((reader)->log, FOVEA_ERROR_MODEL, "Cannot score with the model '%s': " format,            \
         (reader)->source, __VA_ARGS__)

static int is_listed(const char *key, const char *const *list)
{
    while (*list && strcmp(key, *list) != 0)
        list++;
    return *list != NULL;
}

/* `known` ends in NULL. */
static int check_keys(json_t *object, const char *what, const char *const *known,
                      const ModelReader *reader)
{
    static const char *const remarks[] = { "comment", "description", "name", "version", NULL };
    const char *key = NULL;
    const json_t *value = NULL;

    json_object_foreach (object, key, value)
        if (!is_listed(key, known) && !is_listed(key, remarks) && !json_is_null(value))
            return UNSUPPORTED_MODEL(reader, "Fovea does not implement the key '%s' of %s", key,
                                     what);
    return FOVEA_OK;
}

#define CHECK_KEYS(reader, what, object, ...)                                                      \
    do {                                                                                           \
        if (check_keys(object, what, (const char *const[]){ __VA_ARGS__, NULL }, reader) < 0)      \
            return FOVEA_ERROR_MODEL;                                                              \
    } while (0)

static int read_numbers(double *numbers, const json_t *array, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (!json_is_number(json_array_get(array, i)))
            return 0;
        numbers[i] = json_number_value(json_array_get(array, i));
    }
    return json_array_size(array) == count;
}

/* libvmaf passes every option through single precision and six significant digits. */
static double round_option(double value)
{
    char digits[32];

    snprintf(digits, sizeof(digits), "%g", (float)value);
    return strtod(digits, NULL);
}

double fovea_model_option_value(const char *text)
{
    char *end = NULL;
    const double value = strtod(text, &end);

    if (!strcasecmp(text, "true") || !strcasecmp(text, "false"))
        return !strcasecmp(text, "true");
    return end == text || *end ? NAN : round_option(value);
}

static double option_value(const json_t *json)
{
    if (json_is_string(json))
        return fovea_model_option_value(json_string_value(json));
    if (json_is_boolean(json))
        return json_is_true(json);
    return json_is_number(json) ? round_option(json_number_value(json)) : NAN;
}

static int read_options(ModelFeature *feature, json_t *object, const ModelReader *reader)
{
    const char *name = NULL;
    json_t *value = NULL;

    if (!json_is_object(object))
        return BROKEN_MODEL(reader, "%s", "feature_opts_dicts must hold objects");
    feature->options = ARENA_NEW(reader->arena, ModelOption, json_object_size(object));
    json_object_foreach (object, name, value) {
        const char *copy = fovea_arena_printf(reader->arena, "%s", name);
        const char *text = json_is_string(value)
                               ? fovea_arena_printf(reader->arena, "%s", json_string_value(value))
                               : NULL;
        if (reader->arena->failed)
            return FAIL_MEMORY(reader->log);
        feature->options[feature->option_count++] =
            (ModelOption){ copy, option_value(value), text };
    }
    return FOVEA_OK;
}

static int read_features(ModelMember *member, json_t *dict, const ModelReader *reader)
{
    const json_t *names = json_object_get(dict, "feature_names");
    const json_t *options = json_object_get(dict, "feature_opts_dicts");
    const size_t count = json_array_size(names);

    if (count < 1 || count > MODEL_MAX_FEATURES)
        return BROKEN_MODEL(reader, "feature_names must list 1 to %d names", MODEL_MAX_FEATURES);
    if (options && json_array_size(options) != count)
        return BROKEN_MODEL(reader, "feature_opts_dicts must hold %zu objects", count);
    member->feature_count = (int)count;
    member->features = ARENA_NEW(reader->arena, ModelFeature, count);

    for (size_t i = 0; i < count && !reader->arena->failed; i++) {
        const char *name = NULL;
        UNPACK(reader, "feature_names", json_array_get(names, i), "s", &name);
        member->features[i].name = fovea_arena_printf(reader->arena, "%s", name);
        if (!options)
            continue;
        const int status = read_options(&member->features[i], json_array_get(options, i), reader);

        if (status < 0)
            return status;
    }
    return reader->arena->failed ? FAIL_MEMORY(reader->log) : FOVEA_OK;
}

static int read_normalisation(ModelMember *member, const json_t *dict, const ModelReader *reader)
{
    const json_t *type = json_object_get(dict, "norm_type");
    const int count = 1 + member->feature_count;
    double slopes[1 + MODEL_MAX_FEATURES] = { 0 }, intercepts[1 + MODEL_MAX_FEATURES] = { 0 };

    if (equals_string(type, "none")) {
        for (int i = 0; i < count; i++)
            slopes[i] = 1;
    } else if (!equals_string(type, "linear_rescale")) {
        return BROKEN_MODEL(reader, "%s", "norm_type must be 'linear_rescale' or 'none'");
    } else if (!read_numbers(slopes, json_object_get(dict, "slopes"), count) ||
               !read_numbers(intercepts, json_object_get(dict, "intercepts"), count)) {
        return BROKEN_MODEL(reader, "slopes and intercepts must each hold %d numbers", count);
    }
    if (slopes[0] == 0)
        return BROKEN_MODEL(reader, "%s", "the first slope, the score's, is 0");

    member->slope = slopes[0];
    member->intercept = intercepts[0];
    for (int i = 1; i < count; i++) {
        member->features[i - 1].slope = slopes[i];
        member->features[i - 1].intercept = intercepts[i];
    }
    return FOVEA_OK;
}

static int read_knots(ModelTransform *transform, const json_t *knots, const ModelReader *reader)
{
    const size_t count = json_array_size(knots);
    double(*points)[2] = transform->knots;
    int valid = count >= 2 && count <= MODEL_MAX_KNOTS;

    for (size_t i = 0; valid && i < count; i++)
        valid = read_numbers(points[i], json_array_get(knots, i), 2) &&
                (i == 0 || (points[i][0] > points[i - 1][0] && points[i][1] >= points[i - 1][1]));
    if (!valid)
        return BROKEN_MODEL(reader, "knots must be 2 to %d points, x rising and y not falling",
                            MODEL_MAX_KNOTS);
    transform->knot_count = (int)count;
    return FOVEA_OK;
}

static int read_transform(ModelTransform *transform, json_t *object, const ModelReader *reader)
{
    const char *at_most = "", *at_least = "";
    double *terms = transform->polynomial;
    json_t *knots = NULL;

    CHECK_KEYS(reader, "score_transform", object, "enabled", "p0", "p1", "p2", "knots",
               "out_lte_in", "out_gte_in");
    UNPACK(reader, "score_transform", object, "{s?b s?F s?F s?F s?o s?s s?s}", "enabled",
           &transform->enabled, "p0", &terms[0], "p1", &terms[1], "p2", &terms[2], "knots", &knots,
           "out_lte_in", &at_most, "out_gte_in", &at_least);
    transform->has_polynomial = json_object_get(object, "p0") || json_object_get(object, "p1") ||
                                json_object_get(object, "p2");
    transform->at_most_input = !strcmp(at_most, "true");
    transform->at_least_input = !strcmp(at_least, "true");
    return knots ? read_knots(transform, knots, reader) : FOVEA_OK;
}

/* Returns the only feature whose name contains `part`, or -1. */
static int find_unique_feature(const ModelMember *member, const char *part)
{
    int found = -1, count = 0;

    for (int f = 0; f < member->feature_count; f++) {
        if (strstr(member->features[f].name, part)) {
            found = f;
            count++;
        }
    }
    return count == 1 && member->features[found].slope != 0 ? found : -1;
}

static int read_chroma_correction(ModelMember *member, const json_t *json,
                                  const ModelReader *reader)
{
    member->chroma_correction = json_number_value(json);
    member->chroma_feature = find_unique_feature(member, "speed_chroma");
    member->luma_feature = find_unique_feature(member, "adm3");
    if (member->chroma_correction == 0 || member->chroma_feature < 0 || member->luma_feature < 0)
        return BROKEN_MODEL(reader, "%s",
                            "chroma_correction_parameter must be a number other than 0, and needs "
                            "one speed_chroma feature and one adm3 feature");
    return FOVEA_OK;
}

static int read_target(ModelMember *member, json_t *target, const ModelReader *reader)
{
    const char *range = "", *primaries = "", *transfer = "", *matrix = "", *format = "";
    int depth = 0;

    CHECK_KEYS(reader, "conversion_target", target, "colorspace", "pixel_format", "bit_depth",
               "resolution");
    CHECK_KEYS(reader, "colorspace", json_object_get(target, "colorspace"), "range", "primaries",
               "trc", "matrix");
    CHECK_KEYS(reader, "resolution", json_object_get(target, "resolution"), "display");
    UNPACK(reader, "conversion_target", target, "{s?{s?s s?s s?s s?s} s?s s?i s?{s?i}}",
           "colorspace", "range", &range, "primaries", &primaries, "trc", &transfer, "matrix",
           &matrix, "pixel_format", &format, "bit_depth", &depth, "resolution", "display",
           &member->display);
    if (strcmp(range, "limited") != 0 || strcmp(primaries, "bt2020") != 0 ||
        strcmp(transfer, "smpte2084") != 0 || strcmp(matrix, "ictcp") != 0 ||
        strcmp(format, "420") != 0 || depth != ICTCP_DEPTH || member->display % 2 ||
        member->display < ICTCP_MIN_SIDE || member->display > FOVEA_MAX_SIDE / MODEL_MAX_ASPECT)
        return UNSUPPORTED_MODEL(reader,
                                 "its conversion_target must be PQ ICtCp with BT.2020's primaries "
                                 "in limited range, as 16-bit 4:2:0, for a display of an even "
                                 "number of lines from %d to %d",
                                 ICTCP_MIN_SIDE, FOVEA_MAX_SIDE / MODEL_MAX_ASPECT);
    return FOVEA_OK;
}

static int read_member(ModelMember *member, json_t *object, const ModelReader *reader)
{
    json_t *dict = json_object_get(object, "model_dict");
    const json_t *type = json_object_get(dict, "model_type");
    const json_t *clip = json_object_get(dict, "score_clip");
    json_t *transform = json_object_get(dict, "score_transform");
    const json_t *correction = json_object_get(dict, "chroma_correction_parameter");
    json_t *target = json_object_get(dict, "conversion_target");
    const char *regression = json_string_value(json_object_get(dict, "model"));

    if (!json_is_object(dict))
        return BROKEN_MODEL(reader, "%s", "it has no object 'model_dict'");
    if (!equals_string(type, "LIBSVMNUSVR") && !equals_string(type, "BOOTSTRAP_LIBSVMNUSVR") &&
        !equals_string(type, "RESIDUEBOOTSTRAP_LIBSVMNUSVR"))
        return BROKEN_MODEL(reader, "%s",
                            "model_type must be LIBSVMNUSVR or a bootstrap form of it");
    if (!regression)
        return BROKEN_MODEL(reader, "%s", "model_dict has no string 'model'");
    CHECK_KEYS(reader, "model_dict", dict, "model_type", "model", "norm_type", "slopes",
               "intercepts", "feature_names", "feature_opts_dicts", "feature_dict", "num_models",
               "score_clip", "score_transform", "chroma_correction_parameter", "conversion_target");
    if (target && !json_is_null(target) && read_target(member, target, reader) < 0)
        return FOVEA_ERROR_MODEL;

    member->clip[0] = -INFINITY;
    member->clip[1] = INFINITY;
    if (clip && (!read_numbers(member->clip, clip, 2) || member->clip[0] > member->clip[1]))
        return BROKEN_MODEL(reader, "%s", "score_clip must be [low, high]");

    int status = read_features(member, dict, reader);
    if (status < 0)
        return status;
    status = read_normalisation(member, dict, reader);
    if (status < 0)
        return status;
    if (correction) {
        status = read_chroma_correction(member, correction, reader);
        if (status < 0)
            return status;
    }
    if (transform) {
        status = read_transform(&member->transform, transform, reader);
        if (status < 0)
            return status;
    }
    return fovea_model_parse_libsvm(&member->regression, regression, member->feature_count, reader);
}

/* A collection's members are named "0", "1" and so on. */
static json_t *collection_member(json_t *root, int index)
{
    char key[16];

    snprintf(key, sizeof(key), "%d", index);
    return json_object_get(root, key);
}

static int read_model(Model *model, json_t *root, const ModelReader *reader)
{
    const int is_collection = collection_member(root, 0) != NULL;
    const size_t count = is_collection ? json_object_size(root) : 1;

    if (count > MODEL_MAX_MEMBERS)
        return BROKEN_MODEL(reader, "it holds more than %d models", MODEL_MAX_MEMBERS);
    model->member_count = (int)count;
    model->members = ARENA_NEW(reader->arena, ModelMember, count);
    if (!model->members)
        return FAIL_MEMORY(reader->log);

    for (int i = 0; i < model->member_count; i++) {
        json_t *object = is_collection ? collection_member(root, i) : root;

        if (!object)
            return BROKEN_MODEL(reader, "the collection has no member \"%d\"", i);
        const int status = read_member(&model->members[i], object, reader);

        if (status < 0)
            return status;
        if (model->members[i].display != model->members[0].display)
            return BROKEN_MODEL(reader, "%s", "its members differ in their conversion_target");
    }
    return FOVEA_OK;
}

int fovea_model_parse_json(Model *model, const char *text, size_t size, const ModelReader *reader)
{
    json_error_t error;
    json_t *root = json_loadb(text, size, JSON_REJECT_DUPLICATES, &error);

    if (!root)
        return BROKEN_MODEL(reader, "it is not JSON in UTF-8: line %d: %s", error.line, error.text);
    const int status = read_model(model, root, reader);
    json_decref(root);
    return status;
}
