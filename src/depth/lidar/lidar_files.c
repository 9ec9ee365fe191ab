/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Reads a camera and a pose from JSON, and writes fits in that format. */
#include "depth/lidar/lidar_files.h"

#include <jansson.h>
#include <stdio.h>
#include <string.h>

enum {
    SCHEMA = 1
};

static const char *const model_names[] = { "pinhole", "double_sphere", "mei", "fisheye" };

enum {
    PINHOLE = 1 << FOVEA_CAMERA_PINHOLE,
    SPHERE = 1 << FOVEA_CAMERA_DOUBLE_SPHERE,
    MEI = 1 << FOVEA_CAMERA_MEI,
    FISHEYE = 1 << FOVEA_CAMERA_FISHEYE,
    ALL = PINHOLE | SPHERE | MEI | FISHEYE,
};

#define TERM(name) #name, offsetof(FoveaLidarCalibration, name)

/* The intrinsic parameters, with the models that need each, and those that may leave it out. */
static const struct Term {
    const char *name;
    size_t offset;
    unsigned required, optional;
} terms[] = {
    { TERM(fx), ALL, 0 },
    { TERM(fy), ALL, 0 },
    { TERM(cx), ALL, 0 },
    { TERM(cy), ALL, 0 },
    { TERM(xi), SPHERE | MEI, 0 },
    { TERM(alpha), SPHERE, 0 },
    { TERM(k1), MEI | FISHEYE, PINHOLE },
    { TERM(k2), MEI | FISHEYE, PINHOLE },
    { TERM(k3), FISHEYE, PINHOLE },
    { TERM(k4), FISHEYE, PINHOLE },
    { TERM(k5), 0, PINHOLE },
    { TERM(k6), 0, PINHOLE },
    { TERM(p1), MEI, PINHOLE },
    { TERM(p2), MEI, PINHOLE },
};

static double value_of(const FoveaLidarCalibration *c, const struct Term *term)
{
    return *(const double *)((const char *)c + term->offset);
}

/* ---- Reading ---- */

int fovea_lidar_refuse_unused_terms(const FoveaLidarCalibration *c, const Document *doc)
{
    for (const struct Term *t = terms; t < terms + COUNT_OF(terms); t++)
        if (!((t->required | t->optional) >> c->model & 1) && value_of(c, t) != 0)
            UNSUPPORTED(doc, "it has %s, which is not part of the camera model %s", t->name,
                        model_names[c->model]);
    return doc->errors->status;
}

int fovea_lidar_take_pose(FoveaLidarCalibration *c, const Document *doc, const FoveaPose *to_camera,
                          const FoveaPose *from_camera)
{
    c->has_pose = to_camera || from_camera;
    if (c->has_pose)
        c->pose = to_camera ? *to_camera : fovea_pose_inverse(from_camera);
    if (to_camera && from_camera) {
        const FoveaPose inverse = fovea_pose_inverse(from_camera);
        double difference[FOVEA_POSE_AXES];

        pose_difference(difference, to_camera, &inverse);
        /* Rounding to three decimals stays within these degrees and metres. */
        if (length_of(difference) > 0.1 ||
            length_of(difference + 3) > 0.01 * MAX(1, length_of(inverse.translation)))
            BROKEN(doc, "its " TO_CAMERA " is not the inverse of its " FROM_CAMERA
                        ". Remove the one that is out of date");
    }
    return doc->errors->status;
}

static double read_number(const Document *doc, const json_t *value, const char *key)
{
    if (value && !json_is_number(value))
        BROKEN(doc, "%s must be a number", key);
    return json_number_value(value);
}

static int read_side(const Document *doc, const json_t *camera, const char *key)
{
    const double side = read_number(doc, json_object_get(camera, key), key);

    if (side >= 0 && side <= INT32_MAX && side == floor(side))
        return (int)side;
    BROKEN(doc, "its %s is %g, which is not a number of pixels", key, side);
    return 0;
}

static const char *read_word(const Document *doc, const json_t *object, const char *key,
                             const char *fallback)
{
    const json_t *value = json_object_get(object, key);

    if (value && !json_is_string(value))
        BROKEN(doc, "%s must be a string", key);
    return json_is_string(value) ? json_string_value(value) : fallback;
}

static int is_term(const char *key)
{
    for (int i = 0; i < COUNT_OF(terms); i++)
        if (!strcmp(key, terms[i].name))
            return 1;
    return 0;
}

static int is_zeros(const json_t *value)
{
    for (size_t i = 0; i < json_array_size(value); i++)
        if (!json_is_number(json_array_get(value, i)) ||
            json_number_value(json_array_get(value, i)) != 0)
            return 0;
    return json_is_array(value) || json_is_null(value) ||
           (json_is_number(value) && json_number_value(value) == 0);
}

/* Any further number in the camera may be a term of its lens. Labels change nothing. */
static void refuse_other_keys(const Document *doc, json_t *root, json_t *camera)
{
    const char *key = NULL;
    json_t *value = NULL;

    json_object_foreach (camera, key, value) {
        const int is_label =
            fovea_is_one_of(key, "id index serial fps rate") ||
            (json_is_string(value) && !strcasestr(key, "model") && !strcasestr(key, "dist"));

        if (!is_term(key) && !is_label && !is_zeros(value) && strcmp(key, "model") != 0 &&
            strcmp(key, "width") != 0 && strcmp(key, "height") != 0)
            UNSUPPORTED(
                doc,
                "its camera has the unknown key '%.40s'. A lens has k1 to k6, p1, p2, xi and alpha",
                key);
    }
    json_object_foreach (root, key, value) {
        if ((is_term(key) || strcasestr(key, "distortion") ||
             fovea_is_one_of(key, "model D dist dist_coeffs")) &&
            !is_zeros(value))
            UNSUPPORTED(doc, "it has '%.40s' outside the camera, where it has no meaning", key);
        if (fovea_is_one_of(key, "unit units") && json_is_string(value) &&
            !fovea_is_one_of(json_string_value(value), "m metre metres meter meters"))
            UNSUPPORTED(doc, "its unit is '%.40s', and a LiDAR's pose must be in metres",
                        json_string_value(value));
    }
}

static void read_camera(FoveaLidarCalibration *c, const Document *doc, const json_t *camera)
{
    const char *model = read_word(doc, camera, "model", "pinhole");

    while (c->model < FOVEA_CAMERA_FISHEYE && !fovea_is_one_of(model, model_names[c->model]))
        c->model++;
    if (!fovea_is_one_of(model, model_names[c->model]))
        BROKEN(doc, "the camera model must be pinhole, fisheye, double_sphere or mei");
    c->width = read_side(doc, camera, "width");
    c->height = read_side(doc, camera, "height");
    if (!c->width != !c->height)
        BROKEN(doc, "its camera has only one of width and height");
    for (const struct Term *t = terms; t < terms + COUNT_OF(terms); t++) {
        const json_t *value = json_object_get(camera, t->name);

        if (!value && t->required >> c->model & 1)
            BROKEN(doc, "its camera has no %s", t->name);
        *(double *)((char *)c + t->offset) = read_number(doc, value, t->name);
    }
}

/* Returns `pose`, or NULL if the key is missing. */
static const FoveaPose *read_pose(FoveaPose *pose, const Document *doc, json_t *root,
                                  const char *key)
{
    json_t *rows = json_object_get(root, key);
    double n[16] = { [15] = 1 };
    int is_valid = json_array_size(rows) == 3 || json_array_size(rows) == 4;

    for (size_t i = 0; is_valid && i < json_array_size(rows); i++)
        is_valid = !json_unpack(json_array_get(rows, i), "[FFFF!]", n + 4 * i, n + 4 * i + 1,
                                n + 4 * i + 2, n + 4 * i + 3);
    if (rows && !(is_valid && n[12] == 0 && n[13] == 0 && n[14] == 0 && n[15] == 1))
        BROKEN(doc, "%s must be three rows of four numbers, which 0 0 0 1 may follow", key);
    *pose = pose_of_rows(n);
    return rows ? pose : NULL;
}

int fovea_lidar_read_json(FoveaLidarCalibration *c, const RigFile *file)
{
    const Document *doc = &file->doc;
    json_error_t error;
    json_t *root = json_loads(file->lines.text, JSON_REJECT_DUPLICATES, &error);
    FoveaPose poses[2];

    if (!root)
        return BROKEN(doc, "line %d: %s", error.line, error.text);
    json_t *camera = json_object_get(root, "camera"), *schema = json_object_get(root, "schema");
    const char *status = read_word(doc, root, "status", "improved");

    if (schema && read_number(doc, schema, "schema") != SCHEMA)
        BROKEN(doc, "it was written by a later release of Fovea");
    if (strcmp(status, "improved") != 0 && strcmp(status, "unchanged") != 0)
        BROKEN(doc, "it holds a fit that failed, with the status '%.40s'", status);
    if (!json_is_object(camera))
        BROKEN(doc, "its camera must be an object");
    read_camera(c, doc, camera);
    refuse_other_keys(doc, root, camera);
    const FoveaPose *to_camera = read_pose(&poses[0], doc, root, TO_CAMERA);

    fovea_lidar_take_pose(c, doc, to_camera, read_pose(&poses[1], doc, root, FROM_CAMERA));
    json_decref(root);
    return fovea_lidar_refuse_unused_terms(c, doc);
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

    for (const struct Term *t = terms; t < terms + COUNT_OF(terms); t++)
        if (t->required >> c->model & 1 || (t->optional >> c->model & 1 && value_of(c, t) != 0))
            json_object_set_new(camera, t->name, json_real(value_of(c, t)));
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
    static const char *const objectives[] = { "metric", "classic", "relative" };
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
        "disagreement_deg", number(fit->disagreement), "objective", objectives[l->params.objective],
        "fitted", pack_scores(fit->fitted), "held_out", pack_scores(fit->held_out), "scenes",
        fit->scenes, "evaluations", fit->evaluations);
}

int fovea_lidar_commit_fit(const FoveaLidar *l, const FoveaLidarFit *fit, FoveaOutput **output)
{
    const int has_failed = fit->status > FOVEA_FIT_UNCHANGED;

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
