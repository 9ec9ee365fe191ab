/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "depth/multiview/scene_json.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/file.h"

static int parse(json_t **root, const char *path, Arena *arena, const Log *log)
{
    /* Not read as text: a binary file is probably another scene format, which gets a hint below. */
    const FileKind kind = { "scene", LARGE_FILE_MIB, .refusal = FOVEA_ERROR_UNSUPPORTED };
    FileData file;
    json_error_t error;
    const int status = fovea_file_read(&file, path, kind, arena, log);

    if (status < 0)
        return status;
    if (fovea_is_utf16(file.bytes))
        return FAIL(log, FOVEA_ERROR_INVALID, BROKEN_SCENE ": it is UTF-16. " SAVE_AS_UTF8, path);
    const char *text = fovea_skip_byte_order_mark(file.bytes);

    *root = json_loadb(text, file.size - (text - file.bytes),
                       JSON_DECODE_INT_AS_REAL | JSON_REJECT_DUPLICATES, &error);
    if (!*root)
        return FAIL(log, FOVEA_ERROR_INVALID, BROKEN_SCENE ", line %d, column %d: %s%s", path,
                    error.line, error.column, error.text,
                    error.position < 40 ? ". " SCENE_FORMATS : "");
    return FOVEA_OK;
}

int fovea_json_load(json_t **root, const char *path, const Log *log)
{
    Arena arena = { .blocks = NULL };
    const int status = parse(root, path, &arena, log);

    fovea_arena_free(&arena);
    return status;
}

void fovea_json_fail(JsonReader *r, const char *key, const char *fault)
{
    if (r->status == FOVEA_OK)
        r->status = FAIL(&r->scene->log, FOVEA_ERROR_INVALID, BROKEN_SCENE ", %s[%zu]%s%s: %s",
                         r->path, r->list, r->index, *key ? "." : "", key, fault);
}

void fovea_json_refuse(JsonReader *r, const char *what, const char *name)
{
    if (r->status == FOVEA_OK)
        r->status = FAIL(&r->scene->log, FOVEA_ERROR_UNSUPPORTED,
                         "The scene '%s' has, in %s[%zu], %s '%.40s', which is not supported",
                         r->path, r->list, r->index, what, name);
}

/* ---- Values. AliceVision writes numbers and Booleans as strings. ---- */

double fovea_json_to_number(const json_t *json)
{
    const char *text = json_string_value(json);
    char *end = NULL;

    if (!text)
        return json_is_number(json) ? json_number_value(json) : NAN;
    const double value = strtod(text, &end);

    return end != text && !*end && isfinite(value) ? value : NAN;
}

double fovea_json_number(JsonReader *r, const json_t *object, const char *key)
{
    const double value = fovea_json_to_number(json_object_get(object, key));

    if (isnan(value)) {
        fovea_json_fail(r, key, "it is missing, or not a number");
        return 0;
    }
    return value;
}

uint32_t fovea_json_integer(JsonReader *r, const json_t *object, const char *key, uint32_t limit)
{
    const double value = fovea_json_number(r, object, key);

    if (value < 0 || value > limit || value != floor(value))
        fovea_json_fail(r, key, "it is not an integer in the allowed range");
    return r->status < 0 ? 0 : (uint32_t)value;
}

void fovea_json_numbers(JsonReader *r, const json_t *object, const char *key, double *values,
                        size_t count)
{
    const json_t *list = json_object_get(object, key);

    if (json_array_size(list) != count)
        fovea_json_fail(r, key, "it is missing, or has the wrong length");
    for (size_t i = 0; i < count; i++)
        if (isnan(values[i] = fovea_json_to_number(json_array_get(list, i))))
            fovea_json_fail(r, key, "it holds something that is not a number");
}

const char *fovea_json_text(JsonReader *r, const json_t *object, const char *key,
                            const char *otherwise)
{
    const json_t *value = json_object_get(object, key);

    if (json_is_string(value))
        return json_string_value(value);
    if (value && !json_is_null(value))
        fovea_json_fail(r, key, "it is not a string");
    return otherwise;
}

int fovea_json_flag(JsonReader *r, const json_t *object, const char *key, int otherwise)
{
    const json_t *value = json_object_get(object, key);
    const char *text = json_is_string(value) ? json_string_value(value) : "";
    const double number = fovea_json_to_number(value);

    if (json_is_true(value) || number == 1 || !strcmp(text, "true"))
        return 1;
    if (json_is_false(value) || number == 0 || !strcmp(text, "false"))
        return 0;
    if (value && !json_is_null(value))
        fovea_json_fail(r, key, "it is neither true nor false");
    return otherwise;
}

/* ---- Poses ---- */

static double dot(const double *a, const double *b)
{
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}

/*
 * Newton's iteration for the nearest rotation. A file has few digits, and in geographic coordinates
 * an error of 1e-7 would move the camera by half a metre.
 */
static void orthonormalise(double m[3][3])
{
    for (int round = 0; round < 4; round++) {
        double next[3][3];

        for (int i = 0; i < 3; i++)
            for (int j = 0; j < 3; j++)
                next[i][j] =
                    1.5 * m[i][j] - 0.5 * (dot(m[i], m[0]) * m[0][j] + dot(m[i], m[1]) * m[1][j] +
                                           dot(m[i], m[2]) * m[2][j]);
        memcpy(m, next, sizeof(next));
    }
}

void fovea_json_set_pose(JsonReader *r, const char *key, FoveaCamera *camera, double axes[3][3],
                         const double centre[3])
{
    double determinant = 0;

    for (int i = 0; i < 3; i++) {
        const int j = (i + 1) % 3, k = (i + 2) % 3;

        if (!(fabs(dot(axes[i], axes[i]) - 1) < 0.01 && fabs(dot(axes[i], axes[j])) < 0.01))
            fovea_json_fail(r, key, "it is not a rotation");
        determinant += axes[0][i] * (axes[1][j] * axes[2][k] - axes[1][k] * axes[2][j]);
    }
    if (determinant < 0)
        fovea_json_fail(r, key, "it is a reflection, not a rotation");
    memcpy(camera->rotation, axes, sizeof(camera->rotation));
    orthonormalise(camera->rotation);
    for (int i = 0; i < 3; i++)
        camera->translation[i] = 0 - dot(camera->rotation[i], centre);
}
