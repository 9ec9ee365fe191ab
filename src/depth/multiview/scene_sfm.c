/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Reads AliceVision .sfm files: JSON in which numbers are strings and an empty list is "". */
#include <jansson.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <fovea/picture.h>

#include "base/file.h"
#include "depth/multiview/scene.h"

#define VERSION(major, minor, patch) (((major)*1000 + (minor)) * 1000 + (patch))
#define NEWEST                       VERSION(1, 2, 11)

/* `status` keeps the first error. */
typedef struct SfmReader {
    FoveaScene *scene;
    const char *path;
    int status;
    double version;
    const char *list; /* the list being read; `index` is the current entry */
    size_t index;
    List poses;
} SfmReader;

typedef struct Pose {
    uint32_t id;
    double rotation[3][3], centre[3];
} Pose;

static void fail(SfmReader *r, const char *key, const char *fault)
{
    if (r->status == FOVEA_OK)
        r->status = FAIL(&r->scene->log, FOVEA_ERROR_INVALID, BROKEN_SCENE ", %s[%zu]%s%s: %s",
                         r->path, r->list, r->index, *key ? "." : "", key, fault);
}

static void unsupported(SfmReader *r, const char *what, const char *name)
{
    if (r->status == FOVEA_OK)
        r->status = FAIL(&r->scene->log, FOVEA_ERROR_UNSUPPORTED,
                         "The scene '%s' has, in %s[%zu], %s '%.40s', which is not supported",
                         r->path, r->list, r->index, what, name);
}

static void *add(SfmReader *r, List *list, size_t size)
{
    void *item = fovea_list_add(list, size);

    if (!item)
        r->status = FAIL_MEMORY(&r->scene->log);
    return item;
}

/* Returns NaN unless the value is a finite number, or a string that holds one. */
static double number_of(const json_t *json)
{
    const char *text = json_string_value(json);
    char *end = NULL;

    if (!text)
        return json_is_number(json) ? json_number_value(json) : NAN;
    const double value = strtod(text, &end);

    return end != text && !*end && isfinite(value) ? value : NAN;
}

static double read_number(SfmReader *r, const json_t *object, const char *key)
{
    const double value = number_of(json_object_get(object, key));

    if (isnan(value)) {
        fail(r, key, "it is missing, or not a number");
        return 0;
    }
    return value;
}

static uint32_t read_integer(SfmReader *r, const json_t *object, const char *key, uint32_t limit)
{
    const double value = read_number(r, object, key);

    if (value < 0 || value > limit || value != floor(value))
        fail(r, key, "it is not an integer in the allowed range");
    return r->status < 0 ? 0 : (uint32_t)value;
}

static void read_numbers(SfmReader *r, const json_t *object, const char *key, double *values,
                         size_t count)
{
    const json_t *list = json_object_get(object, key);

    if (json_array_size(list) != count)
        fail(r, key, "it is missing, or has the wrong length");
    for (size_t i = 0; i < count; i++)
        if (isnan(values[i] = number_of(json_array_get(list, i))))
            fail(r, key, "it holds something that is not a number");
}

static const char *text_of(const json_t *object, const char *key, const char *otherwise)
{
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : otherwise;
}

/* ---- Cameras ---- */

static void read_focal_lengths(SfmReader *r, const json_t *json, FoveaCamera *c)
{
    if (r->version < VERSION(1, 2, 0)) {
        c->fx = c->fy = read_number(r, json, "pxFocalLength");
    } else if (r->version < VERSION(1, 2, 2)) {
        double both[2];

        read_numbers(r, json, "pxFocalLength", both, 2);
        c->fx = both[0];
        c->fy = both[1];
    } else {
        const double focal =
            read_number(r, json, "focalLength") * c->width / read_number(r, json, "sensorWidth");
        const double ratio = read_number(r, json, "pixelRatio");

        c->fx = r->version < VERSION(1, 2, 11) ? focal : focal / ratio;
        c->fy = r->version < VERSION(1, 2, 5) ? focal / ratio : c->fx * ratio;
    }
}

static void read_lens(SfmReader *r, const json_t *json, FoveaLens *lens)
{
    static const struct {
        const char *name, *older_name;
        int radial, tangential;
    } models[] = { { "none", "pinhole", 0, 0 },
                   { "radialk1", "radial1", 1, 0 },
                   { "radialk3", "radial3", 3, 0 },
                   { "brown", "brown", 3, 2 },
                   { "fisheye", "fisheye4", 4, 0 } };
    const char *type = text_of(json, "type", ""), *name = text_of(json, "distortionType", type);
    const char *undistortion = text_of(json, "undistortionType", "none");
    double terms[5];
    int model = 0;

    while (model < COUNT_OF(models) && strcmp(name, models[model].name) != 0 &&
           strcmp(name, models[model].older_name) != 0)
        model++;
    if (name != type && strcmp(type, "pinhole") != 0)
        unsupported(r, "the camera type", type);
    if (strcmp(undistortion, "none") != 0)
        unsupported(r, "the lens model", undistortion);
    if (model == COUNT_OF(models)) {
        unsupported(r, "the lens model", name);
        return;
    }
    if (models[model].radial)
        read_numbers(r, json, "distortionParams", terms,
                     models[model].radial + models[model].tangential);
    lens->is_fisheye = !strcmp(models[model].name, "fisheye");
    memcpy(lens->radial, terms, models[model].radial * sizeof(*terms));
    memcpy(lens->tangential, terms + models[model].radial,
           models[model].tangential * sizeof(*terms));
}

static void read_intrinsics(SfmReader *r, const json_t *json)
{
    Intrinsics *intrinsics = add(r, &r->scene->intrinsics, sizeof(*intrinsics));
    const int is_offset = r->version >= VERSION(1, 2, 1);
    double centre[2];

    if (!intrinsics)
        return;
    FoveaCamera *c = &intrinsics->camera;

    intrinsics->id = read_integer(r, json, "intrinsicId", UINT32_MAX);
    c->width = (int)read_integer(r, json, "width", INT32_MAX);
    c->height = (int)read_integer(r, json, "height", INT32_MAX);
    read_lens(r, json, &intrinsics->lens);
    read_focal_lengths(r, json, c);
    read_numbers(r, json, "principalPoint", centre, 2);
    c->cx = centre[0] + (is_offset ? c->width / 2.0 : 0);
    c->cy = centre[1] + (is_offset ? c->height / 2.0 : 0);
    if (fovea_intrinsics_fault(c))
        fail(r, "", fovea_intrinsics_fault(c));
}

/* The rotation matrix is stored in column-major order. */
static void read_pose(SfmReader *r, const json_t *json)
{
    const json_t *transform = json_object_get(json_object_get(json, "pose"), "transform");
    Pose *pose = add(r, &r->poses, sizeof(*pose));
    double m[9];

    if (!pose)
        return;
    pose->id = read_integer(r, json, "poseId", UINT32_MAX);
    read_numbers(r, transform, "rotation", m, COUNT_OF(m));
    read_numbers(r, transform, "center", pose->centre, 3);
    for (int i = 0; i < COUNT_OF(m); i++) {
        const double *a = m + i / 3 * 3, *b = m + i % 3 * 3;

        pose->rotation[i % 3][i / 3] = m[i];
        if (!(fabs(a[0] * b[0] + a[1] * b[1] + a[2] * b[2] - (a == b)) < 0.01))
            fail(r, "rotation", "it is not a rotation");
    }
    if (m[0] * (m[4] * m[8] - m[5] * m[7]) + m[1] * (m[5] * m[6] - m[3] * m[8]) +
            m[2] * (m[3] * m[7] - m[4] * m[6]) <
        0)
        fail(r, "rotation", "it is a reflection, not a rotation");
}

/* ---- Views and points ---- */

/*
 * Returns the item whose id the view gives under `key`, or NULL if the key or the item is missing.
 */
static const void *find_referenced(SfmReader *r, const json_t *view, const char *key,
                                   const List *list, size_t size)
{
    return json_object_get(view, key)
               ? fovea_find_by_id(list, size, read_integer(r, view, key, UINT32_MAX))
               : NULL;
}

static void read_view(SfmReader *r, const json_t *json)
{
    const char *name = text_of(json, "path", ""), *fault = fovea_view_name_fault(r->scene, name);
    const Intrinsics *intrinsics =
        find_referenced(r, json, "intrinsicId", &r->scene->intrinsics, sizeof(*intrinsics));
    const Pose *pose = find_referenced(r, json, "poseId", &r->poses, sizeof(*pose));
    FoveaSceneView *view =
        fovea_scene_add_view(r->scene, read_integer(r, json, "viewId", UINT32_MAX), name);

    if (fault)
        fail(r, "path", fault);
    if (json_object_get(json, "rigId") &&
        strcmp(text_of(json, "isPoseIndependant", "true"), "true") != 0)
        unsupported(r, "a pose within the rig", text_of(json, "rigId", ""));
    if (r->status < 0)
        return;
    if (!view) {
        r->status = FAIL_MEMORY(&r->scene->log);
        return;
    }
    view->camera.width = (int)read_integer(r, json, "width", FOVEA_MAX_SIDE);
    view->camera.height = (int)read_integer(r, json, "height", FOVEA_MAX_SIDE);
    if (!intrinsics || !pose)
        return;
    if (view->camera.width != intrinsics->camera.width ||
        view->camera.height != intrinsics->camera.height)
        fail(r, "", "its size differs from that of its intrinsics");
    view->has_pose = 1;
    view->camera = intrinsics->camera;
    view->lens = intrinsics->lens;
    memcpy(view->camera.rotation, pose->rotation, sizeof(pose->rotation));
    for (int i = 0; i < 9; i++)
        view->camera.translation[i / 3] -= pose->rotation[i / 3][i % 3] * pose->centre[i % 3];
}

static void read_point(SfmReader *r, const json_t *json)
{
    const json_t *observations = json_object_get(json, "observations");
    FoveaScenePoint *point = add(r, &r->scene->points, sizeof(*point));

    if (point)
        read_numbers(r, json, "X", point->position, 3);
    for (size_t i = 0; i < json_array_size(observations) && r->status == FOVEA_OK; i++) {
        const uint32_t view =
            read_integer(r, json_array_get(observations, i), "observationId", UINT32_MAX);

        if (r->status < 0)
            return;
        const int status = fovea_scene_add_observation(r->scene, view);

        if (status == FOVEA_AGAIN)
            fail(r, "observations", "one refers to a view that is not in the file");
        else
            r->status = status;
    }
}

static void read_list(SfmReader *r, const json_t *root, const char *key,
                      void (*read)(SfmReader *, const json_t *))
{
    const json_t *list = json_object_get(root, key);

    r->list = key;
    for (r->index = 0; r->index < json_array_size(list) && r->status == FOVEA_OK; r->index++)
        read(r, json_array_get(list, r->index));
}

static int read_root(SfmReader *r, const json_t *root)
{
    const json_t *parts = json_object_get(root, "version");
    const double major = number_of(json_array_get(parts, 0)),
                 minor = number_of(json_array_get(parts, 1)),
                 patch = number_of(json_array_get(parts, 2));

    r->version = VERSION(major, minor, patch);
    if (isnan(r->version))
        return FAIL(&r->scene->log, FOVEA_ERROR_INVALID,
                    BROKEN_SCENE ": it has no version, so it is not an AliceVision file", r->path);
    if (r->version > NEWEST)
        return FAIL(
            &r->scene->log, FOVEA_ERROR_UNSUPPORTED,
            "The scene '%s' has version %g.%g.%g, but the newest supported version is 1.2.11",
            r->path, major, minor, patch);
    read_list(r, root, "intrinsics", read_intrinsics);
    read_list(r, root, "poses", read_pose);
    if (r->status < 0)
        return r->status;
    if (fovea_sort_by_id(&r->scene->intrinsics, sizeof(Intrinsics)) ||
        fovea_sort_by_id(&r->poses, sizeof(Pose)))
        return FAIL(&r->scene->log, FOVEA_ERROR_INVALID,
                    BROKEN_SCENE ": two intrinsics or two poses have the same id", r->path);
    read_list(r, root, "views", read_view);
    if (r->status < 0)
        return r->status;
    r->status = fovea_scene_sort_views(r->scene, r->path);
    read_list(r, root, "structure", read_point);
    return r->status;
}

static int load_json(json_t **root, const char *path, Arena *arena, const Log *log)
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

    *root = json_loadb(text, file.size - (text - file.bytes), JSON_DECODE_INT_AS_REAL, &error);
    if (!*root)
        return FAIL(log, FOVEA_ERROR_INVALID, BROKEN_SCENE ", line %d, column %d: %s%s", path,
                    error.line, error.column, error.text,
                    error.position < 40
                        ? ". A scene is an .sfm file, or the folder of a COLMAP model"
                        : "");
    return FOVEA_OK;
}

int fovea_read_sfm(FoveaScene *scene, const char *path)
{
    SfmReader reader = { scene, .path = path };
    Arena arena = { .blocks = NULL };
    json_t *root = NULL;
    int status = load_json(&root, path, &arena, &scene->log);

    fovea_arena_free(&arena);
    if (status < 0)
        return status;
    status = read_root(&reader, root);
    json_decref(root);
    free(reader.poses.items);
    return status;
}
