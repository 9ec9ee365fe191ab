/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Reads the transforms.json of nerfstudio and instant-ngp, and the PLY file that it names. */
#include <errno.h>
#include <math.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "depth/lidar/cloud.h"
#include "depth/multiview/multiview.h"
#include "depth/multiview/scene_json.h"

/* A frame's own camera keys override those at the top of the file. */
typedef struct Frame {
    JsonReader *reader;
    const json_t *own, *shared;
} Frame;

static int has_key(const json_t *object, const char *key)
{
    return json_object_get(object, key) && !json_is_null(json_object_get(object, key));
}

static const json_t *holder_of(const Frame *f, const char *key)
{
    return has_key(f->own, key) ? f->own : f->shared;
}

static int is_given(const Frame *f, const char *key)
{
    return has_key(holder_of(f, key), key);
}

static double number_or(const Frame *f, const char *key, double otherwise)
{
    return is_given(f, key) ? fovea_json_number(f->reader, holder_of(f, key), key) : otherwise;
}

/* Paths are relative to the folder of the scene file. Returns NULL if out of memory. */
static const char *resolve_path(FoveaScene *scene, const char *scene_path, const char *name)
{
    const char *slash = strrchr(scene_path, '/');
    const int length = slash && *name != '/' ? (int)(slash + 1 - scene_path) : 0;
    char *path = fovea_arena_printf(&scene->arena, "%.*s%s", length, scene_path, name);

    for (char *c = path ? path + length : NULL; c && (c = strchr(c, '\\'));)
        *c = '/';
    return path;
}

/* ---- Cameras ---- */

static int is_set(const json_t *value)
{
    for (size_t i = 0; i < json_array_size(value); i++)
        if (fovea_json_to_number(json_array_get(value, i)) != 0)
            return 1;
    return value && !json_is_array(value) && !json_is_null(value) && !json_is_false(value) &&
           fovea_json_to_number(value) != 0;
}

static void refuse_other_cameras(const Frame *f)
{
    static const char *const keys[] = {
        "k5",
        "k6",
        "sx1",
        "sy1",
        "fisheye_crop_radius",
        "latlong",
        "orthographic",
        "ftheta_p1",
        "equirectangular",
        "rolling_shutter",
        "transform_matrix_end",
    };

    for (int i = 0; i < COUNT_OF(keys); i++)
        if (is_set(json_object_get(holder_of(f, keys[i]), keys[i])))
            fovea_json_refuse(f->reader, "the key", keys[i]);
}

static int read_is_fisheye(const Frame *f)
{
    static const char *const models[] = { "OPENCV_FISHEYE", "OPENCV",        "PINHOLE",
                                          "SIMPLE_PINHOLE", "SIMPLE_RADIAL", "RADIAL" };
    const char *name =
        fovea_json_text(f->reader, holder_of(f, "camera_model"), "camera_model", "OPENCV");
    int model = 0;

    while (model < COUNT_OF(models) && strcasecmp(name, models[model]) != 0)
        model++;
    if (model == COUNT_OF(models))
        fovea_json_refuse(f->reader, "the camera model", name);
    return !model || fovea_json_flag(f->reader, holder_of(f, "is_fisheye"), "is_fisheye", 0);
}

/* nerfstudio's k4 multiplies r^8. In OpenCV's model, which is ours, it would be in a denominator.
 */
static void read_lens(const Frame *f, FoveaLens *lens)
{
    static const char *const keys[] = { "k1", "k2", "k3", "k4", "p1", "p2" };
    const int has_list = is_given(f, "distortion_params");
    double listed[COUNT_OF(keys)] = { 0 };

    lens->is_fisheye = read_is_fisheye(f);
    if (has_list)
        fovea_json_numbers(f->reader, holder_of(f, "distortion_params"), "distortion_params",
                           listed, COUNT_OF(listed));
    for (int i = 0; i < COUNT_OF(keys); i++) {
        const int is_radial = *keys[i] == 'k';
        const double value = number_or(f, keys[i], listed[i]);

        if (has_list && value != listed[i])
            fovea_json_fail(f->reader, keys[i], "it contradicts distortion_params");
        if (value != 0 && (lens->is_fisheye ? !is_radial : i == 3))
            fovea_json_refuse(f->reader,
                              lens->is_fisheye ? "a fisheye lens with" : "a perspective lens with",
                              keys[i]);
        *(is_radial ? &lens->radial[i] : &lens->tangential[i - 4]) = value;
    }
}

/* instant-ngp may give a field of view instead of a focal length. Returns NaN if neither is given.
 */
static double read_focal_length(const Frame *f, const char *key, const char *angle_key, int side)
{
    return is_given(f, key) ? number_or(f, key, NAN)
                            : side / 2.0 / tan(number_or(f, angle_key, NAN) / 2);
}

/* Pixel centres are at half-integer coordinates, as in COLMAP. */
static void read_intrinsics(const Frame *f, FoveaCamera *c)
{
    c->width = (int)fovea_json_integer(f->reader, holder_of(f, "w"), "w", INT32_MAX);
    c->height = (int)fovea_json_integer(f->reader, holder_of(f, "h"), "h", INT32_MAX);
    c->fx = read_focal_length(f, "fl_x", "camera_angle_x", c->width);
    c->fy = read_focal_length(f, "fl_y", "camera_angle_y", c->height);
    if (isnan(c->fx))
        fovea_json_fail(f->reader, "fl_x", "it is missing");
    c->fy = isnan(c->fy) ? c->fx : c->fy;
    c->cx = number_or(f, "cx", c->width / 2.0) - 0.5;
    c->cy = number_or(f, "cy", c->height / 2.0) - 0.5;
    if (fovea_intrinsics_fault(c))
        fovea_json_fail(f->reader, "", fovea_intrinsics_fault(c));
}

/* The matrix maps the camera to the world, with OpenGL's axes: y is up, and z points backwards. */
static void read_pose(const Frame *f, FoveaCamera *c)
{
    static const char key[] = "transform_matrix";
    const json_t *rows = json_object_get(f->own, key);
    double m[4][4] = { [3][3] = 1 }, axes[3][3], centre[3];

    for (size_t i = 0; i < MAX(json_array_size(rows), 3) && f->reader->status == FOVEA_OK; i++) {
        const json_t *row = json_array_get(rows, i);

        for (size_t j = 0; j < 4; j++)
            if (i > 3 || json_array_size(row) != 4 ||
                isnan(m[i][j] = fovea_json_to_number(json_array_get(row, j))))
                fovea_json_fail(f->reader, key, "it must have three or four rows of four numbers");
    }
    if (!(fabs(m[3][0]) + fabs(m[3][1]) + fabs(m[3][2]) + fabs(m[3][3] - 1) < 1e-4))
        fovea_json_fail(f->reader, key, "its last row is not 0 0 0 1. It may be transposed");
    for (int i = 0; i < 3; i++) {
        centre[i] = m[i][3];
        for (int j = 0; j < 3; j++)
            axes[i][j] = i ? -m[j][i] : m[j][i];
    }
    fovea_json_set_pose(f->reader, key, c, axes, centre);
}

/* ---- Views and points ---- */

static void read_frame(const Frame *f)
{
    JsonReader *r = f->reader;
    const char *name = fovea_json_text(r, f->own, "file_path", ""),
               *mask = fovea_json_text(r, f->own, "mask_path", ""),
               *fault = *name ? fovea_view_name_fault(r->scene, name) : "it is missing";

    if (fault)
        fovea_json_fail(r, "file_path", fault);
    if (r->status < 0)
        return;
    name += name[0] == '.' && (name[1] == '/' || name[1] == '\\') ? 2 : 0;
    FoveaSceneView *view = fovea_scene_add_view(r->scene, (uint32_t)r->index, name);

    if (!view || (*mask && !(view->mask_path = resolve_path(r->scene, r->path, mask)))) {
        r->status = FAIL_MEMORY(&r->scene->log);
        return;
    }
    view->has_pose = 1;
    refuse_other_cameras(f);
    read_lens(f, &view->lens);
    read_intrinsics(f, &view->camera);
    read_pose(f, &view->camera);
}

/* The points are in the same coordinates as the frames, and have no tracks. */
static int read_points(FoveaScene *scene, const char *path)
{
    FoveaCloud cloud;
    double origin[3];

    if (!path)
        return FAIL_MEMORY(&scene->log);
    if (access(path, R_OK))
        return FAIL(&scene->log, FOVEA_ERROR_IO,
                    "Cannot read the sparse points '%s': %s. To do without them, remove "
                    "ply_file_path from the scene and set the depth range",
                    path, strerror(errno));
    to_world(origin, &fovea_scene_view(scene, 0)->camera, (const double[3]){ 0 });
    int status = fovea_cloud_read_relative(&cloud, path, origin, &scene->log);

    for (int i = 0; i < cloud.count && status == FOVEA_OK; i++) {
        const float *p = cloud.points[i];

        if (!isfinite(p[0] + p[1] + p[2]))
            continue;
        FoveaScenePoint *point = fovea_list_add(&scene->points, sizeof(*point));

        if (point)
            *point = (FoveaScenePoint){ .position = { origin[0] + p[0], origin[1] + p[1],
                                                      origin[2] + p[2] } };
        else
            status = FAIL_MEMORY(&scene->log);
    }
    fovea_cloud_free(&cloud);
    return status;
}

int fovea_read_nerfstudio(FoveaScene *scene, const json_t *root, const char *path)
{
    const json_t *frames = json_object_get(root, "frames");
    JsonReader r = { scene, path, .list = "frames" };
    const char *points = fovea_json_text(&r, root, "ply_file_path", "");

    scene->format = FOVEA_SCENE_NERFSTUDIO;
    for (; r.index < json_array_size(frames) && r.status == FOVEA_OK; r.index++)
        read_frame(&(Frame){ &r, json_array_get(frames, r.index), root });
    if (r.status < 0)
        return r.status;
    const int status = fovea_scene_sort_views(scene, path);

    if (status < 0 || !*points)
        return status;
    return read_points(scene, resolve_path(scene, path, points));
}
