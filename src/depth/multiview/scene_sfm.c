/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Reads AliceVision .sfm files: JSON in which numbers are strings and an empty list is "". */
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include <fovea/picture.h>

#include "depth/multiview/scene_json.h"

#define VERSION(major, minor, patch) (((major)*1000 + (minor)) * 1000 + (patch))
#define NEWEST                       VERSION(1, 2, 14)

typedef struct SfmReader {
    JsonReader json;
    double version;
    List poses;
} SfmReader;

typedef struct Pose {
    uint32_t id;
    FoveaCamera camera; /* without intrinsics */
} Pose;

static void *add(SfmReader *r, List *list, size_t size)
{
    void *item = fovea_list_add(list, size);

    if (!item)
        r->json.status = FAIL_MEMORY(&r->json.scene->log);
    return item;
}

/* ---- Cameras ---- */

static void read_focal_lengths(SfmReader *r, const json_t *json, FoveaCamera *c)
{
    if (r->version < VERSION(1, 2, 0)) {
        c->fx = c->fy = fovea_json_number(&r->json, json, "pxFocalLength");
    } else if (r->version < VERSION(1, 2, 2)) {
        double both[2];

        fovea_json_numbers(&r->json, json, "pxFocalLength", both, 2);
        c->fx = both[0];
        c->fy = both[1];
    } else {
        const double focal = fovea_json_number(&r->json, json, "focalLength") * c->width /
                             fovea_json_number(&r->json, json, "sensorWidth");
        const double ratio = fovea_json_number(&r->json, json, "pixelRatio");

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
    const char *type = fovea_json_text(&r->json, json, "type", ""),
               *name = fovea_json_text(&r->json, json, "distortionType", type);
    const char *undistortion = fovea_json_text(&r->json, json, "undistortionType", "none");
    double terms[5];
    int model = 0;

    while (model < COUNT_OF(models) && strcasecmp(name, models[model].name) != 0 &&
           strcasecmp(name, models[model].older_name) != 0)
        model++;
    if (!*type)
        fovea_json_fail(&r->json, "type", "it is missing");
    if (name != type && strcasecmp(type, "pinhole") != 0)
        fovea_json_refuse(&r->json, "the camera type", type);
    if (strcasecmp(undistortion, "none") != 0)
        fovea_json_refuse(&r->json, "the lens model", undistortion);
    if (model == COUNT_OF(models)) {
        fovea_json_refuse(&r->json, "the lens model", name);
        return;
    }
    if (models[model].radial)
        fovea_json_numbers(&r->json, json, "distortionParams", terms,
                           models[model].radial + models[model].tangential);
    lens->is_fisheye = !strcmp(models[model].name, "fisheye");
    memcpy(lens->radial, terms, models[model].radial * sizeof(*terms));
    memcpy(lens->tangential, terms + models[model].radial,
           models[model].tangential * sizeof(*terms));
}

static void read_intrinsics(SfmReader *r, const json_t *json)
{
    Intrinsics *intrinsics = add(r, &r->json.scene->intrinsics, sizeof(*intrinsics));
    const int is_offset = r->version >= VERSION(1, 2, 1);
    double centre[2];

    if (!intrinsics)
        return;
    FoveaCamera *c = &intrinsics->camera;

    intrinsics->id = fovea_json_integer(&r->json, json, "intrinsicId", UINT32_MAX);
    c->width = (int)fovea_json_integer(&r->json, json, "width", INT32_MAX);
    c->height = (int)fovea_json_integer(&r->json, json, "height", INT32_MAX);
    read_lens(r, json, &intrinsics->lens);
    read_focal_lengths(r, json, c);
    fovea_json_numbers(&r->json, json, "principalPoint", centre, 2);
    c->cx = centre[0] + (is_offset ? c->width / 2.0 : 0);
    c->cy = centre[1] + (is_offset ? c->height / 2.0 : 0);
    if (fovea_intrinsics_fault(c))
        fovea_json_fail(&r->json, "", fovea_intrinsics_fault(c));
}

/*
 * The rotation matrix is stored in column-major order. A pose that is only a rotation, as global
 * SfM leaves for a view that it could not place, has no valid centre.
 */
static void read_pose(SfmReader *r, const json_t *json)
{
    const json_t *given = json_object_get(json, "pose"),
                 *transform = json_object_get(given, "transform");
    double m[9], axes[3][3], centre[3];

    if (fovea_json_flag(&r->json, given, "rotationOnly", 0))
        return;
    Pose *pose = add(r, &r->poses, sizeof(*pose));

    if (!pose)
        return;
    pose->id = fovea_json_integer(&r->json, json, "poseId", UINT32_MAX);
    fovea_json_numbers(&r->json, transform, "rotation", m, COUNT_OF(m));
    fovea_json_numbers(&r->json, transform, "center", centre, 3);
    for (int i = 0; i < COUNT_OF(m); i++)
        axes[i % 3][i / 3] = m[i];
    fovea_json_set_pose(&r->json, "rotation", &pose->camera, axes, centre);
}

/* ---- Views and points ---- */

/*
 * Returns the item whose id the view gives under `key`, or NULL if the key or the item is missing.
 */
static const void *find_referenced(SfmReader *r, const json_t *view, const char *key,
                                   const List *list, size_t size)
{
    return json_object_get(view, key)
               ? fovea_find_by_id(list, size, fovea_json_integer(&r->json, view, key, UINT32_MAX))
               : NULL;
}

static void read_view(SfmReader *r, const json_t *json)
{
    const char *name = fovea_json_text(&r->json, json, "path", ""),
               *fault = fovea_view_name_fault(r->json.scene, name);
    const Intrinsics *intrinsics =
        find_referenced(r, json, "intrinsicId", &r->json.scene->intrinsics, sizeof(*intrinsics));
    const Pose *pose = find_referenced(r, json, "poseId", &r->poses, sizeof(*pose));
    FoveaSceneView *view = fovea_scene_add_view(
        r->json.scene, fovea_json_integer(&r->json, json, "viewId", UINT32_MAX), name);

    if (fault)
        fovea_json_fail(&r->json, "path", fault);
    if (json_object_get(json, "rigId") && !fovea_json_flag(&r->json, json, "isPoseIndependant", 1))
        fovea_json_refuse(&r->json, "a pose within the rig",
                          fovea_json_text(&r->json, json, "rigId", ""));
    if (r->json.status < 0)
        return;
    if (!view) {
        r->json.status = FAIL_MEMORY(&r->json.scene->log);
        return;
    }
    view->camera.width = (int)fovea_json_integer(&r->json, json, "width", FOVEA_MAX_SIDE);
    view->camera.height = (int)fovea_json_integer(&r->json, json, "height", FOVEA_MAX_SIDE);
    if (!intrinsics || !pose)
        return;
    if (view->camera.width != intrinsics->camera.width ||
        view->camera.height != intrinsics->camera.height)
        fovea_json_fail(&r->json, "", "its size differs from that of its intrinsics");
    view->has_pose = 1;
    view->camera = intrinsics->camera;
    view->lens = intrinsics->lens;
    memcpy(view->camera.rotation, pose->camera.rotation, sizeof(view->camera.rotation));
    memcpy(view->camera.translation, pose->camera.translation, sizeof(view->camera.translation));
}

static void read_point(SfmReader *r, const json_t *json)
{
    const json_t *observations = json_object_get(json, "observations");
    FoveaScenePoint *point = add(r, &r->json.scene->points, sizeof(*point));

    if (point)
        fovea_json_numbers(&r->json, json, "X", point->position, 3);
    for (size_t i = 0; i < json_array_size(observations) && r->json.status == FOVEA_OK; i++) {
        const uint32_t view = fovea_json_integer(&r->json, json_array_get(observations, i),
                                                 "observationId", UINT32_MAX);

        if (r->json.status < 0)
            return;
        const int status = fovea_scene_add_observation(r->json.scene, view);

        if (status == FOVEA_AGAIN)
            fovea_json_fail(&r->json, "observations",
                            "one refers to a view that is not in the file");
        else
            r->json.status = status;
    }
}

static void read_list(SfmReader *r, const json_t *root, const char *key,
                      void (*read)(SfmReader *, const json_t *))
{
    const json_t *list = json_object_get(root, key);

    r->json.list = key;
    for (r->json.index = 0; r->json.index < json_array_size(list) && r->json.status == FOVEA_OK;
         r->json.index++)
        read(r, json_array_get(list, r->json.index));
}

static int read_root(SfmReader *r, const json_t *root)
{
    const json_t *parts = json_object_get(root, "version");
    const double major = fovea_json_to_number(json_array_get(parts, 0)),
                 minor = fovea_json_to_number(json_array_get(parts, 1)),
                 patch = fovea_json_to_number(json_array_get(parts, 2));

    r->version = VERSION(major, minor, patch);
    if (isnan(r->version))
        return FAIL(&r->json.scene->log, FOVEA_ERROR_INVALID,
                    BROKEN_SCENE ": it has no version and no frames. " SCENE_FORMATS, r->json.path);
    if (r->version > NEWEST)
        return FAIL(
            &r->json.scene->log, FOVEA_ERROR_UNSUPPORTED,
            "The scene '%s' has version %g.%g.%g, but the newest supported version is 1.2.14",
            r->json.path, major, minor, patch);
    read_list(r, root, "intrinsics", read_intrinsics);
    read_list(r, root, "poses", read_pose);
    if (r->json.status < 0)
        return r->json.status;
    if (fovea_sort_by_id(&r->json.scene->intrinsics, sizeof(Intrinsics)) ||
        fovea_sort_by_id(&r->poses, sizeof(Pose)))
        return FAIL(&r->json.scene->log, FOVEA_ERROR_INVALID,
                    BROKEN_SCENE ": two intrinsics or two poses have the same id", r->json.path);
    read_list(r, root, "views", read_view);
    if (r->json.status < 0)
        return r->json.status;
    r->json.status = fovea_scene_sort_views(r->json.scene, r->json.path);
    read_list(r, root, "structure", read_point);
    return r->json.status;
}

int fovea_read_sfm(FoveaScene *scene, const json_t *root, const char *path)
{
    SfmReader reader = { .json = { scene, .path = path } };
    const int status = read_root(&reader, root);

    scene->format = FOVEA_SCENE_ALICEVISION;
    free(reader.poses.items);
    return status;
}
