/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Reads a rectified pair from a KITTI or Middlebury calibration file. */
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "depth/rig/rig.h"

#define METRES_PER_MILLIMETRE 1e-3
#define MAX_FOCAL_DIFFERENCE  1e-3 /* as a fraction */
#define MAX_ROW_DIFFERENCE    0.5  /* in pixels */

/* Values in brackets may be YAML. If so, its P1 and P2 come with stereoRectify()'s R1. */
int fovea_rig_is_lines(const CalibrationFile *file)
{
    static const char *const keys[] = { "P0",        "P1",        "P2",        "P3",  "P_rect_00",
                                        "P_rect_01", "P_rect_02", "P_rect_03", "cam0" };

    if (!strncmp(file->text, "%YAML", strlen("%YAML")))
        return 0;
    for (int i = 0; i < COUNT_OF(keys); i++) {
        const char *value = fovea_calibration_value(file, keys[i]);

        if (value && (strspn(value, "0123456789+-.") ||
                      (*value == '[' && !fovea_calibration_has(file, "R1"))))
            return 1;
    }
    return fovea_calibration_has(file, "baseline") && fovea_calibration_has(file, "doffs");
}

static void read_numbers(const RigFile *file, const char *key, double *numbers, int count)
{
    Errors *errors = file->doc.errors;

    if (errors->status == FOVEA_OK)
        errors->status = fovea_calibration_numbers(&file->lines, key, numbers, count);
}

static void read_matrix(RigCamera *c, const RigFile *file, const char *key, double *matrix,
                        int columns)
{
    read_numbers(file, key, matrix, 3 * columns);
    if (!(matrix[0] > 0))
        BROKEN(c->doc, "its focal length and its baseline must be positive");
    fovea_rig_set_matrix(c, key, matrix, columns);
}

static void check_rectified(const RigCamera *pair, const char *left_key, const char *right_key)
{
    const FoveaCamera *a = &pair[0].camera, *b = &pair[1].camera;
    const int differs_in_focal =
        fmax(fabs(a->fx - b->fx), fabs(a->fy - b->fy)) > MAX_FOCAL_DIFFERENCE * a->fx;

    if (differs_in_focal || fabs(a->cy - b->cy) > MAX_ROW_DIFFERENCE)
        BROKEN(pair->doc, "%s and %s differ in %s, so the pair is not rectified", left_key,
               right_key, differs_in_focal ? "focal length" : "cy");
}

static void read_middlebury(RigCamera *pair, const RigFile *file)
{
    const int has_right = fovea_calibration_has(&file->lines, "cam1");
    double k[9] = { 0 }, size[2] = { 0 }, baseline = 0, doffs = 0;

    read_matrix(&pair[0], file, "cam0", k, 3);
    read_numbers(file, "baseline", &baseline, 1);
    read_matrix(&pair[1], file, has_right ? "cam1" : "cam0", k, 3);
    check_rectified(pair, "cam0", "cam1");
    if (!has_right || fovea_calibration_has(&file->lines, "doffs")) {
        read_numbers(file, "doffs", &doffs, 1);
        pair[1].camera.cx = pair[0].camera.cx + doffs;
    }
    pair[1].pose.translation[0] = -baseline * METRES_PER_MILLIMETRE;
    if (!fovea_calibration_has(&file->lines, "width"))
        return;
    read_numbers(file, "width", &size[0], 1);
    read_numbers(file, "height", &size[1], 1);
    fovea_rig_set_size(pair, size[0], size[1]);
}

/* KITTI's raw data and its benchmarks use different key names. */
typedef struct KittiKeys {
    char left[16], right[16], size[16];
} KittiKeys;

static int find_kitti_pair(KittiKeys *keys, const CalibrationFile *file, int camera)
{
    for (int is_raw = 0; is_raw < 2; is_raw++) {
        const char *start = is_raw ? "P_rect_0" : "P";

        snprintf(keys->left, sizeof(keys->left), "%s%c", start, '0' + camera);
        snprintf(keys->right, sizeof(keys->right), "%s%c", start, '1' + camera);
        snprintf(keys->size, sizeof(keys->size), "S_rect_0%c", '0' + camera);
        if (fovea_calibration_has(file, keys->left) || fovea_calibration_has(file, keys->right))
            return 1;
    }
    return 0;
}

static void read_kitti(Rig *rig, RigCamera *pair, const RigFile *file)
{
    double left[12] = { 0 }, right[12] = { 0 }, size[2] = { 0 };
    KittiKeys keys;

    if (!find_kitti_pair(&keys, &file->lines, rig->kitti_camera)) {
        rig->kitti_camera = 2 - rig->kitti_camera;
        if (!find_kitti_pair(&keys, &file->lines, rig->kitti_camera))
            BROKEN(pair->doc, "it has neither KITTI's P2 or P_rect_02, nor Middlebury's cam0");
    }
    read_matrix(&pair[0], file, keys.left, left, 4);
    read_matrix(&pair[1], file, keys.right, right, 4);
    check_rectified(pair, keys.left, keys.right);
    /* The fourth number is the focal length times the x translation. */
    pair[1].pose.translation[0] = (right[3] - left[3]) / left[0];
    if (!fovea_calibration_has(&file->lines, keys.size))
        return;
    read_numbers(file, keys.size, size, 2);
    fovea_rig_set_size(pair, size[0], size[1]);
}

void fovea_rig_read_lines(Rig *rig, const RigFile *file)
{
    RigCamera *pair = fovea_rig_add_camera(rig, &file->doc);

    if (!pair || !fovea_rig_add_camera(rig, &file->doc))
        return;
    if (fovea_calibration_has(&file->lines, "cam0")) {
        rig->kitti_camera = -1;
        read_middlebury(pair, file);
    } else {
        read_kitti(rig, pair, file);
    }
    if (!(pair[1].pose.translation[0] < 0))
        BROKEN(pair->doc, "its focal length and its baseline must be positive");
    if (rig->errors.status == FOVEA_OK)
        rig->errors.status = fovea_calibration_refuse_distortion(&file->lines);
    pair[1].camera.width = pair[0].camera.width;
    pair[1].camera.height = pair[0].camera.height;
    pair[0].has_pose = pair[1].has_pose = 1;
}
