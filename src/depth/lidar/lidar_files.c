/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Reads calibrations from KITTI's files, and reads and writes fits as JSON. */
#include <errno.h>
#include <jansson.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include <fovea/picture.h>

#include "depth/common/calibration_file.h"
#include "depth/lidar/lidar.h"

enum {
    SCHEMA = 1
};

static const char *const model_names[] = { "pinhole", "double_sphere", "mei" };

/* The intrinsic parameters. `models` has a bit for each FoveaCameraModel that uses one. */
static const struct {
    const char *name;
    size_t offset;
    unsigned models;
} terms[] = {
    { "fx", offsetof(FoveaLidarCalibration, fx), 7 },
    { "fy", offsetof(FoveaLidarCalibration, fy), 7 },
    { "cx", offsetof(FoveaLidarCalibration, cx), 7 },
    { "cy", offsetof(FoveaLidarCalibration, cy), 7 },
    { "xi", offsetof(FoveaLidarCalibration, xi), 6 },
    { "alpha", offsetof(FoveaLidarCalibration, alpha), 2 },
    { "k1", offsetof(FoveaLidarCalibration, k1), 4 },
    { "k2", offsetof(FoveaLidarCalibration, k2), 4 },
    { "p1", offsetof(FoveaLidarCalibration, p1), 4 },
    { "p2", offsetof(FoveaLidarCalibration, p2), 4 },
};

/* ---- KITTI ---- */

static const char *first_key(const CalibrationFile *file, const char *const *keys)
{
    while (*keys && !fovea_calibration_has(file, *keys))
        keys++;
    return *keys;
}

/* Leaves `rotation` alone on failure. */
static int read_rotation(double rotation[3][3], const CalibrationFile *file, const char *key)
{
    double numbers[9];
    const int status = fovea_calibration_numbers(file, key, numbers, COUNT_OF(numbers));

    if (status < 0)
        return status;
    memcpy(rotation, numbers, sizeof(numbers));
    return FOVEA_OK;
}

/* Reads the 3x4 matrix under `key`, or without a key the raw data's R and T from `lidar`. */
static int read_extrinsics(FoveaPose *pose, const CalibrationFile *file, const char *key,
                           const CalibrationFile *lidar)
{
    double rows[12];
    const int status = key ? fovea_calibration_numbers(file, key, rows, COUNT_OF(rows))
                           : read_rotation(pose->rotation, lidar, "R");

    if (status < 0)
        return status;
    if (!key)
        return fovea_calibration_numbers(lidar, "T", pose->translation, 3);
    *pose = pose_of_rows(rows);
    return FOVEA_OK;
}

/*
 * Reads the pose from the LiDAR to rectified camera 0, if there is one. `lidar` is the raw data's
 * second file, or the same as `file`.
 */
static int read_kitti_pose(FoveaLidarCalibration *c, const CalibrationFile *file,
                           const CalibrationFile *lidar)
{
    const char *rectification_key =
        first_key(file, (const char *const[]){ "R0_rect", "R_rect_00", "R_rect", NULL });
    const char *pose_key =
        first_key(file, (const char *const[]){ "Tr_velo_to_cam", "Tr_velo_cam", "Tr", NULL });
    FoveaPose rectified = { .rotation = { { 1, 0, 0 }, { 0, 1, 0 }, { 0, 0, 1 } } };

    c->has_pose = pose_key || fovea_calibration_has(lidar, "R");
    if (!c->has_pose)
        return FOVEA_OK;
    int status = read_extrinsics(&c->pose, file, pose_key, lidar);

    if (status < 0)
        return status;
    if (rectification_key &&
        (status = read_rotation(rectified.rotation, file, rectification_key)) < 0)
        return status;
    c->pose = pose_after(&rectified, &c->pose);
    return FOVEA_OK;
}

static int read_kitti(FoveaLidarCalibration *c, const CalibrationFile *file,
                      const CalibrationFile *lidar)
{
    char plain[] = "P0", raw[] = "P_rect_00", size_key[] = "S_rect_00";
    double p[12], size[2] = { 0 };

    plain[1] = raw[8] = size_key[8] = (char)('0' + c->kitti_camera);
    int status = fovea_calibration_numbers(file, fovea_calibration_has(file, raw) ? raw : plain, p,
                                           COUNT_OF(p));

    if (status < 0)
        return status;
    if (fovea_calibration_has(file, size_key) &&
        (status = fovea_calibration_numbers(file, size_key, size, COUNT_OF(size))) < 0)
        return status;
    status = read_kitti_pose(c, file, lidar);
    if (status < 0)
        return status;
    c->width = (int)CLAMP(size[0], 0, FOVEA_MAX_SIDE);
    c->height = (int)CLAMP(size[1], 0, FOVEA_MAX_SIDE);
    c->fx = p[0];
    c->cx = p[2];
    c->fy = p[5];
    c->cy = p[6];
    /* The last column is K times this camera's translation from camera 0. */
    c->pose.translation[0] += (p[3] - c->cx * p[11]) / c->fx;
    c->pose.translation[1] += (p[7] - c->cy * p[11]) / c->fy;
    c->pose.translation[2] += p[11];
    return FOVEA_OK;
}

/* ---- JSON ---- */

static int unpack(FoveaLidarCalibration *c, json_t *root, json_error_t *error)
{
    const char *model = "pinhole", *status = "improved";
    json_t *camera = NULL, *rows = NULL;
    double n[12];
    int schema = SCHEMA;

    if (json_unpack_ex(root, error, 0, "{s:o, s?o, s?s, s?i}", "camera", &camera,
                       "camera_from_lidar", &rows, "status", &status, "schema", &schema) ||
        json_unpack_ex(camera, error, 0, "{s?s, s?i, s?i}", "model", &model, "width", &c->width,
                       "height", &c->height) ||
        (rows && json_unpack_ex(rows, error, 0, "[[FFFF!][FFFF!][FFFF!]]", n, n + 1, n + 2, n + 3,
                                n + 4, n + 5, n + 6, n + 7, n + 8, n + 9, n + 10, n + 11)))
        return 0;
    while ((int)c->model < COUNT_OF(model_names) && strcmp(model, model_names[c->model]) != 0)
        c->model++;
    for (int i = 0; i < COUNT_OF(terms); i++)
        if (terms[i].models >> c->model & 1 &&
            json_unpack_ex(camera, error, 0, "{s:F}", terms[i].name,
                           (double *)((char *)c + terms[i].offset)))
            return 0;
    if (rows)
        c->pose = pose_of_rows(n);
    c->has_pose = rows != NULL;
    *error->text = 0;
    if ((int)c->model == COUNT_OF(model_names))
        snprintf(error->text, sizeof(error->text),
                 "the camera model must be pinhole, double_sphere or mei");
    if (strcmp(status, "improved") != 0 && strcmp(status, "unchanged") != 0)
        snprintf(error->text, sizeof(error->text),
                 "it holds a fit that failed, with the status '%.40s'", status);
    if (schema != SCHEMA)
        snprintf(error->text, sizeof(error->text), "it was written by a later release of Fovea");
    return !*error->text;
}

static int read_json(FoveaLidarCalibration *c, const CalibrationFile *file)
{
    json_error_t error;
    json_t *root = json_loads(file->text, JSON_REJECT_DUPLICATES, &error);

    if (!root)
        return FAIL(file->log, FOVEA_ERROR_INVALID, BROKEN_CALIBRATION "line %d: %s", file->path,
                    error.line, error.text);
    const int is_valid = unpack(c, root, &error);

    json_decref(root);
    if (!is_valid)
        return FAIL(file->log, FOVEA_ERROR_INVALID, BROKEN_CALIBRATION "%s", file->path,
                    error.text);
    c->kitti_camera = -1;
    return FOVEA_OK;
}

static int read_calibration(FoveaLidarCalibration *c, const char *path, Arena *arena,
                            const Log *log)
{
    struct stat entry;
    const int is_folder = !stat(path, &entry) && S_ISDIR(entry.st_mode);
    const char *first =
                   is_folder ? fovea_arena_printf(arena, "%s/calib_cam_to_cam.txt", path) : path,
               *second = fovea_arena_printf(arena, "%s/calib_velo_to_cam.txt", path);
    CalibrationFile file, lidar;

    if (arena->failed)
        return FAIL_MEMORY(log);
    int status = fovea_calibration_read(&file, first, arena, log);

    if (status < 0)
        return status;
    if (is_folder && (status = fovea_calibration_read(&lidar, second, arena, log)) < 0)
        return status;
    if (file.text[strspn(file.text, " \t\r\n")] == '{')
        return read_json(c, &file);
    return read_kitti(c, &file, is_folder ? &lidar : &file);
}

int fovea_lidar_read_calibration(FoveaLidarCalibration *c, const char *path,
                                 FoveaLogCallback callback, void *log_opaque)
{
    const Log log = { callback, log_opaque };
    Arena arena = { .blocks = NULL };

    if (!c || c->struct_size < sizeof(*c) || !path || (unsigned)c->kitti_camera > 3)
        return FAIL(
            &log, FOVEA_ERROR_INVALID,
            "Reading a calibration needs a struct_size, a path and a kitti_camera from 0 to 3");
    FoveaLidarCalibration found = { c->struct_size, .kitti_camera = c->kitti_camera };
    const int status = read_calibration(&found, path, &arena, &log);

    if (status == FOVEA_OK)
        *c = found;
    fovea_arena_free(&arena);
    return status;
}

/* ---- Writing a fit ---- */

static json_t *number(double value)
{
    return isfinite(value) ? json_real(value) : json_null();
}

static json_t *pack_pose(FoveaPose pose)
{
    json_t *rows = json_array();

    for (int i = 0; i < 3; i++)
        json_array_append_new(rows, json_pack("[ffff]", pose.rotation[i][0], pose.rotation[i][1],
                                              pose.rotation[i][2], pose.translation[i]));
    return rows;
}

static json_t *pack_camera(const FoveaLidarCalibration *c)
{
    json_t *camera = json_pack("{s:s, s:i, s:i}", "model", model_names[c->model], "width", c->width,
                               "height", c->height);

    for (int i = 0; i < COUNT_OF(terms); i++)
        if (terms[i].models >> c->model & 1)
            json_object_set_new(camera, terms[i].name,
                                json_real(*(const double *)((const char *)c + terms[i].offset)));
    return camera;
}

static json_t *pack_score(const FoveaLidarScore *s)
{
    return json_pack("{s:o, s:o, s:i, s:I, s:I}", "mi", number(s->mi), "nmi", number(s->nmi),
                     "frames", s->frames, "projected", (json_int_t)s->projected, "pairs",
                     (json_int_t)s->pairs);
}

static json_t *pack_scores(const FoveaLidarScore *both)
{
    return json_pack("{s:o, s:o, s:o}", "before", pack_score(&both[0]), "after",
                     pack_score(&both[1]), "gain", number(both[1].mi - both[0].mi));
}

static json_t *pack_fit(const FoveaLidar *l, const FoveaLidarFit *fit)
{
    static const char *const axes[FOVEA_POSE_AXES] = { "rx_deg", "ry_deg", "rz_deg",
                                                       "tx_m",   "ty_m",   "tz_m" };
    json_t *uncertainty = json_object(), *bounds = json_array();

    for (int axis = 0; axis < FOVEA_POSE_AXES; axis++) {
        json_object_set_new(uncertainty, axes[axis], number(fit->uncertainty[axis]));
        if (fit->touched_bounds >> axis & 1)
            json_array_append_new(bounds, json_string(axes[axis]));
    }
    return json_pack(
        "{s:i, s:s, s:s, s:o, s:o, s:o, s:o, s:{s:o, s:o}, s:o, s:o, s:o, s:s, s:o, s:o, s:i, s:i}",
        "schema", SCHEMA, "version", fovea_version(), "status", fovea_fit_status_name(fit->status),
        "camera_from_lidar", pack_pose(fit->pose), "lidar_from_camera",
        pack_pose(fovea_pose_inverse(&fit->pose)), "camera", pack_camera(&l->calibration), "start",
        pack_pose(l->calibration.pose), "change", "rotation_deg", number(fit->turn),
        "translation_m", number(fit->shift), "uncertainty", uncertainty, "bounds_touched", bounds,
        "disagreement_deg", number(fit->disagreement), "objective",
        l->view.is_classic ? "classic" : "metric", "fitted", pack_scores(fit->fitted), "held_out",
        pack_scores(fit->held_out), "scenes", fit->scenes, "evaluations", fit->evaluations);
}

int fovea_lidar_commit_fit(const FoveaLidar *l, const FoveaLidarFit *fit, FoveaOutput **output)
{
    const int has_failed = fit->status == FOVEA_FIT_LOST || fit->status == FOVEA_FIT_CONTRADICTED ||
                           fit->status == FOVEA_FIT_INCONSISTENT;

    if (has_failed && fovea_output_replaces(*output)) {
        fovea_output_discard(output);
        fovea_log(&l->log, FOVEA_LOG_WARNING,
                  "The earlier pose is kept, since this fit has failed");
        return FOVEA_OK;
    }
    FILE *file = fovea_output_file(*output);
    json_t *root = pack_fit(l, fit);
    const int lacks_memory =
        !root ||
        (json_dumpf(root, file, JSON_INDENT(2) | JSON_REAL_PRECISION(15)) && !ferror(file));

    json_decref(root);
    if (lacks_memory) {
        fovea_output_discard(output);
        return FAIL_MEMORY(&l->log);
    }
    fputs("\n", file);
    return fovea_output_commit(output);
}

int fovea_lidar_write_fit(const FoveaLidar *l, const FoveaLidarFit *fit, const char *path)
{
    const FoveaOutputParams params = { FOVEA_OUTPUT_PARAMS_INIT, path, FOVEA_OUTPUT_POSE,
                                       .log = l->log.callback, .log_opaque = l->log.opaque };
    FoveaOutput *output = NULL;
    const int status = fovea_output_open(&output, &params);

    if (status < 0)
        return status;
    return fovea_lidar_commit_fit(l, fit, &output);
}
