/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Reads a stereo rig from a KITTI or Middlebury calibration file. */
#include <math.h>
#include <stdio.h>

#include <fovea/stereo.h>

#include "depth/common/calibration_file.h"

/* Indices into a row-major camera matrix. */
enum {
    FOCAL = 0,
    CENTRE = 2,
    OFFSET = 3, /* in KITTI's 3x4 matrices: the focal length times the x translation */
};

#define METRES_PER_MILLIMETRE 1e-3

static int set_size(FoveaStereoRig *rig, const CalibrationFile *file, const double *size)
{
    if (!(MIN(size[0], size[1]) >= 1 && MAX(size[0], size[1]) <= INT32_MAX))
        return FAIL(file->log, FOVEA_ERROR_INVALID,
                    BROKEN_CALIBRATION "its picture size is out of range", file->path);
    rig->width = (int)lround(size[0]);
    rig->height = (int)lround(size[1]);
    return FOVEA_OK;
}

/* Without a doffs key, it is the difference between the cameras' principal points. */
static int read_doffs(FoveaStereoRig *rig, const CalibrationFile *file, const double *left)
{
    double right[9];

    if (fovea_calibration_has(file, "doffs") || !fovea_calibration_has(file, "cam1"))
        return fovea_calibration_numbers(file, "doffs", &rig->doffs, 1);
    const int status = fovea_calibration_numbers(file, "cam1", right, COUNT_OF(right));

    if (status < 0)
        return status;
    rig->doffs = right[CENTRE] - left[CENTRE];
    return FOVEA_OK;
}

static int read_middlebury(FoveaStereoRig *rig, const CalibrationFile *file)
{
    double left[9], size[2];
    int status = FOVEA_OK;

    if ((status = fovea_calibration_numbers(file, "cam0", left, COUNT_OF(left))) < 0 ||
        (status = fovea_calibration_numbers(file, "baseline", &rig->baseline, 1)) < 0 ||
        (status = read_doffs(rig, file, left)) < 0)
        return status;
    rig->focal = left[FOCAL];
    rig->baseline *= METRES_PER_MILLIMETRE;
    if (!fovea_calibration_has(file, "width"))
        return FOVEA_OK;
    if ((status = fovea_calibration_numbers(file, "width", size, 1)) < 0 ||
        (status = fovea_calibration_numbers(file, "height", size + 1, 1)) < 0)
        return status;
    return set_size(rig, file, size);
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

static int read_kitti(FoveaStereoRig *rig, const CalibrationFile *file, const KittiKeys *keys)
{
    double left[12], right[12], size[2];
    int status = fovea_calibration_numbers(file, keys->left, left, COUNT_OF(left));

    if (status < 0)
        return status;
    status = fovea_calibration_numbers(file, keys->right, right, COUNT_OF(right));
    if (status < 0)
        return status;
    if (fabs(left[FOCAL] - right[FOCAL]) > 1e-3 * fabs(left[FOCAL]))
        return FAIL(file->log, FOVEA_ERROR_INVALID,
                    BROKEN_CALIBRATION
                    "%s and %s differ in focal length, so the pair is not rectified",
                    file->path, keys->left, keys->right);
    rig->focal = left[FOCAL];
    rig->baseline = (left[OFFSET] - right[OFFSET]) / left[FOCAL];
    rig->doffs = right[CENTRE] - left[CENTRE];
    if (!fovea_calibration_has(file, keys->size))
        return FOVEA_OK;
    status = fovea_calibration_numbers(file, keys->size, size, 2);
    if (status < 0)
        return status;
    return set_size(rig, file, size);
}

static int read_rig(FoveaStereoRig *rig, const CalibrationFile *file, int wanted_camera)
{
    KittiKeys keys;

    if (fovea_calibration_has(file, "cam0"))
        return read_middlebury(rig, file);
    for (int i = 0; i < 2; i++) {
        rig->first_camera = i ? 2 - wanted_camera : wanted_camera;
        if (find_kitti_pair(&keys, file, rig->first_camera))
            return read_kitti(rig, file, &keys);
    }
    return FAIL(file->log, FOVEA_ERROR_INVALID,
                BROKEN_CALIBRATION "it has neither KITTI's P2 or P_rect_02, nor Middlebury's cam0",
                file->path);
}

int fovea_stereo_read_rig(FoveaStereoRig *rig, const char *path, FoveaLogCallback callback,
                          void *log_opaque)
{
    const Log log = { callback, log_opaque };
    Arena arena = { .blocks = NULL };
    CalibrationFile file;

    if (!rig || rig->struct_size < sizeof(*rig) || !path)
        return FAIL(&log, FOVEA_ERROR_INVALID, "Reading a rig needs a struct_size and a path");
    FoveaStereoRig found = { .struct_size = rig->struct_size, .first_camera = -1 };
    int status = fovea_calibration_read(&file, path, &arena, &log);

    if (status < 0)
        goto end;
    status = read_rig(&found, &file, rig->first_camera == 2 ? 2 : 0);
    if (status < 0)
        goto end;
    if (!(found.focal > 0 && found.baseline > 0 && isfinite(found.baseline + found.doffs))) {
        status =
            FAIL(&log, FOVEA_ERROR_INVALID,
                 BROKEN_CALIBRATION "its focal length and its baseline must be positive", path);
        goto end;
    }
    *rig = found;
end:
    fovea_arena_free(&arena);
    return status;
}
