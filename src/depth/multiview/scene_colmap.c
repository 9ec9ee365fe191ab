/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Reads COLMAP models. The text and binary formats have the same fields in the same order. */
#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <unistd.h>

#include <fovea/picture.h>

#include "depth/multiview/colmap_records.h"
#include "depth/multiview/scene.h"

enum {
    ID = sizeof(uint32_t),
    LONG_ID = sizeof(uint64_t),
    BYTE = 1
};

/*
 * Camera models, indexed by COLMAP's model id, with a character for each parameter: f is both focal
 * lengths, X and Y are one each, x and y are the principal point, digits are radial coefficients,
 * and p and q are tangential ones. Models without parameters are unsupported.
 */
static const struct {
    const char *name, *parameters;
} models[] = {
    { "SIMPLE_PINHOLE", "fxy" },
    { "PINHOLE", "XYxy" },
    { "SIMPLE_RADIAL", "fxy0" },
    { "RADIAL", "fxy01" },
    { "OPENCV", "XYxy01pq" },
    { "OPENCV_FISHEYE", "XYxy0123" },
    { "FULL_OPENCV", "XYxy01pq2345" },
    { "FOV", NULL },
    { "SIMPLE_RADIAL_FISHEYE", "fxy0" },
    { "RADIAL_FISHEYE", "fxy01" },
    { "THIN_PRISM_FISHEYE", NULL },
    { "RAD_TAN_THIN_PRISM_FISHEYE", NULL },
    { "SIMPLE_DIVISION", NULL },
    { "DIVISION", NULL },
    { "SIMPLE_FISHEYE", "fxy" },
    { "FISHEYE", "XYxy" },
    { "EUCM", NULL },
    { "EQUIRECTANGULAR", NULL },
};

/* Returns the index of a supported camera model, or -1 on error. */
static int read_model(Records *r)
{
    int64_t model = 0;

    if (r->is_binary) {
        model = fovea_records_integer(r, ID);
        snprintf(r->word, sizeof(r->word), "number %" PRId64, model);
    } else {
        for (const char *name = fovea_records_word(r);
             model < COUNT_OF(models) && strcmp(name, models[model].name) != 0;)
            model++;
    }
    if (r->status == FOVEA_OK && (model >= COUNT_OF(models) || !models[model].parameters))
        r->status = FAIL(r->log, FOVEA_ERROR_UNSUPPORTED,
                         "The scene '%s' has the camera model %.40s, which Fovea cannot undistort. "
                         "Run colmap image_undistorter first",
                         r->path, model < COUNT_OF(models) ? models[model].name : r->word);
    return r->status < 0 ? -1 : (int)model;
}

static int read_side(Records *r)
{
    const int64_t side = fovea_records_integer(r, LONG_ID);
    return (int)CLAMP(side, 0, FOVEA_MAX_SIDE + 1);
}

/* COLMAP puts pixel centres at half-integer coordinates, and Fovea at integers. */
static void read_camera(Records *r, Intrinsics *intrinsics)
{
    FoveaCamera *c = &intrinsics->camera;

    intrinsics->id = (uint32_t)fovea_records_integer(r, ID);
    const int model = read_model(r);

    if (model < 0)
        return;
    c->width = read_side(r);
    c->height = read_side(r);
    intrinsics->lens.is_fisheye = strstr(models[model].name, "FISHEYE") != NULL;
    for (const char *p = models[model].parameters; *p; p++) {
        const double value = fovea_records_double(r);

        c->fx = *p == 'f' || *p == 'X' ? value : c->fx;
        c->fy = *p == 'f' || *p == 'Y' ? value : c->fy;
        if (*p == 'x' || *p == 'y')
            *(*p == 'x' ? &c->cx : &c->cy) = value - 0.5;
        else if (*p == 'p' || *p == 'q')
            intrinsics->lens.tangential[*p - 'p'] = value;
        else if (*p <= '5')
            intrinsics->lens.radial[*p - '0'] = value;
    }
    if (fovea_intrinsics_fault(c))
        fovea_records_fail(r, "%s", fovea_intrinsics_fault(c));
}

static void read_cameras(FoveaScene *scene, Records *r)
{
    while (fovea_records_next(r)) {
        Intrinsics *intrinsics = fovea_list_add(&scene->intrinsics, sizeof(*intrinsics));

        if (intrinsics)
            read_camera(r, intrinsics);
        else
            r->status = FAIL_MEMORY(r->log);
        /* The other two files need no such warning, since they are checked against each other. */
        if (r->status == FOVEA_OK && r->next == EOF)
            fovea_log(r->log, FOVEA_LOG_WARNING,
                      "The scene file '%s' has no line end after its last number, '%.40s', and may "
                      "be cut off",
                      r->path, r->word);
    }
    const uint32_t *repeated = fovea_sort_by_id(&scene->intrinsics, sizeof(Intrinsics));

    if (repeated)
        fovea_records_fail(r, "camera %u is defined twice", *repeated);
}

static void read_pose(Records *r, FoveaCamera *c)
{
    double q[4], norm = 0;

    for (int i = 0; i < COUNT_OF(q); i++) {
        q[i] = fovea_records_double(r);
        norm += q[i] * q[i];
    }
    for (int i = 0; i < 3; i++)
        c->translation[i] = fovea_records_double(r);
    if (!(fabs(norm - 1) < 0.1))
        fovea_records_fail(r, "a rotation is not a unit quaternion");
    for (int i = 0; i < 3 && r->status == FOVEA_OK; i++) {
        const int j = (i + 1) % 3, k = (i + 2) % 3;

        c->rotation[i][i] = 1 - 2 * (q[1 + j] * q[1 + j] + q[1 + k] * q[1 + k]) / norm;
        c->rotation[i][j] = 2 * (q[1 + i] * q[1 + j] - q[0] * q[1 + k]) / norm;
        c->rotation[j][i] = 2 * (q[1 + i] * q[1 + j] + q[0] * q[1 + k]) / norm;
    }
}

/* Returns how many of the image's 2D points are observations of 3D points. */
static int64_t read_image(FoveaScene *scene, Records *r)
{
    const uint32_t id = (uint32_t)fovea_records_integer(r, ID);
    FoveaCamera posed = { .width = 0 };
    int64_t observations = 0;

    read_pose(r, &posed);
    const uint32_t camera_id = (uint32_t)fovea_records_integer(r, ID);
    const Intrinsics *intrinsics =
        fovea_find_by_id(&scene->intrinsics, sizeof(*intrinsics), camera_id);
    const char *name = fovea_records_name(r), *fault = fovea_view_name_fault(scene, name);

    if (fault)
        fovea_records_fail(r, "%s", fault);
    if (!intrinsics)
        fovea_records_fail(r, "the cameras file has no camera %u", camera_id);
    if (!intrinsics || r->status < 0)
        return 0;
    FoveaSceneView *view = fovea_scene_add_view(scene, id, name);

    if (!view) {
        r->status = FAIL_MEMORY(r->log);
        return 0;
    }
    view->has_pose = 1;
    view->lens = intrinsics->lens;
    view->camera = intrinsics->camera;
    memcpy(view->camera.rotation, posed.rotation, sizeof(posed.rotation));
    memcpy(view->camera.translation, posed.translation, sizeof(posed.translation));
    fovea_records_next_line(r);
    r->hint = r->is_binary
                  ? NULL
                  : ". The blank line after the previous image was read as its list of 2D points";
    for (int64_t left = fovea_records_start_list(r); fovea_records_has_more(r, &left);) {
        r->hint = NULL;
        fovea_records_double(r);
        fovea_records_double(r);
        observations += fovea_records_integer(r, LONG_ID) != -1;
    }
    return observations;
}

static void read_point(FoveaScene *scene, Records *r)
{
    FoveaScenePoint *point = fovea_list_add(&scene->points, sizeof(*point));

    if (!point) {
        r->status = FAIL_MEMORY(r->log);
        return;
    }
    fovea_records_integer(r, LONG_ID);
    for (int i = 0; i < 3; i++)
        point->position[i] = fovea_records_double(r);
    for (int i = 0; i < 3; i++)
        fovea_records_integer(r, BYTE); /* colour */
    fovea_records_double(r);            /* reprojection error */
    for (int64_t left = fovea_records_start_list(r); fovea_records_has_more(r, &left);) {
        const uint32_t image = (uint32_t)fovea_records_integer(r, ID);

        fovea_records_integer(r, ID); /* index of the 2D point */
        if (r->status < 0)
            return;
        const int status = fovea_scene_add_observation(scene, image);

        if (status == FOVEA_AGAIN)
            fovea_records_fail(r, "the images file has no image %u, and may be cut off", image);
        else
            r->status = status;
    }
}

/* COLMAP's mapper writes its models to numbered subfolders. */
static const char *find_model(FoveaScene *scene, const char *folder, int *is_binary)
{
    static const char *const places[] = { "", "/0", "/sparse", "/sparse/0" };

    for (int i = 0; i < 2 * COUNT_OF(places); i++) {
        const char *path = fovea_arena_printf(&scene->arena, "%s%s/cameras.%s", folder,
                                              places[i / 2], i % 2 ? "txt" : "bin");

        *is_binary = i % 2 == 0;
        if (path && !access(path, F_OK))
            return fovea_arena_printf(&scene->arena, "%s%s", folder, places[i / 2]);
    }
    return NULL;
}

int fovea_read_colmap(FoveaScene *scene, const char *given)
{
    static const char *const names[] = { "cameras", "images", "points3D" };
    const char *paths[COUNT_OF(names)];
    int is_binary = 0;
    const char *folder = find_model(scene, given, &is_binary);
    int64_t observations = 0;
    Records r;

    for (int i = 0; folder && i < COUNT_OF(names); i++)
        paths[i] = fovea_arena_printf(&scene->arena, "%s/%s.%s", folder, names[i],
                                      is_binary ? "bin" : "txt");
    if (scene->arena.failed)
        return FAIL_MEMORY(&scene->log);
    if (!folder)
        return FOVEA_AGAIN;
    scene->format = FOVEA_SCENE_COLMAP;

    fovea_records_open(&r, paths[0], is_binary, &scene->log);
    read_cameras(scene, &r);
    if (fovea_records_close(&r) < 0)
        return r.status;

    fovea_records_open(&r, paths[1], is_binary, &scene->log);
    while (fovea_records_next(&r))
        observations += read_image(scene, &r);
    if (fovea_records_close(&r) < 0)
        return r.status;
    const int status = fovea_scene_sort_views(scene, paths[1]);

    if (status < 0)
        return status;
    fovea_records_open(&r, paths[2], is_binary, &scene->log);
    while (fovea_records_next(&r))
        read_point(scene, &r);
    if (scene->tracks.count < observations)
        fovea_records_fail(&r,
                           "the file seems cut off: it has %d observations of points, but the "
                           "images have %" PRId64,
                           scene->tracks.count, observations);
    return fovea_records_close(&r);
}
