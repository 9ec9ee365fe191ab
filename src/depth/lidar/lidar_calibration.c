/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Reads a camera, and the LiDAR's pose if there is one, from any of the calibration formats. */
#include <string.h>
#include <sys/stat.h>

#include "base/abi.h"
#include "base/numeric.h"
#include "depth/lidar/lidar_files.h"

static void take_camera(FoveaLidarCalibration *c, const RigCamera *from)
{
    const double *k = from->lens.radial;

    c->model = from->lens.is_fisheye ? FOVEA_CAMERA_FISHEYE : from->model;
    c->width = from->camera.width;
    c->height = from->camera.height;
    c->fx = from->camera.fx;
    c->fy = from->camera.fy;
    c->cx = from->camera.cx;
    c->cy = from->camera.cy;
    c->xi = from->xi;
    c->alpha = from->alpha;
    c->k1 = k[0];
    c->k2 = k[1];
    c->k3 = k[2];
    c->k4 = k[3];
    c->k5 = k[4];
    c->k6 = k[5];
    c->p1 = from->lens.tangential[0];
    c->p2 = from->lens.tangential[1];
}

/* ---- KITTI ---- */

static const char *const pose_keys[] = { "Tr_velo_to_cam", "Tr_velo_cam", "Tr", NULL };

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
    const char *pose_key = first_key(file, pose_keys);
    FoveaPose rectified = IDENTITY_POSE;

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

static int read_kitti(FoveaLidarCalibration *c, const RigFile *cameras,
                      const CalibrationFile *lidar)
{
    const CalibrationFile *file = &cameras->lines;
    RigCamera camera = { .doc = &cameras->doc };
    FoveaPose shift = IDENTITY_POSE;
    char plain[] = "P0", raw[] = "P_rect_00", size_key[] = "S_rect_00";
    double p[12], size[2] = { 0 };

    plain[1] = raw[8] = size_key[8] = (char)('0' + c->kitti_camera);
    const char *key = fovea_calibration_has(file, raw) ? raw : plain;
    const int has_size = fovea_calibration_has(file, size_key);
    int status = fovea_calibration_numbers(file, key, p, COUNT_OF(p));

    if (status < 0)
        return status;
    if (has_size && (status = fovea_calibration_numbers(file, size_key, size, COUNT_OF(size))) < 0)
        return status;
    status = read_kitti_pose(c, file, lidar);
    if (status < 0)
        return status;
    fovea_rig_set_matrix(&camera, key, p, 4);
    if (has_size)
        fovea_rig_set_size(&camera, size[0], size[1]);
    if (camera.doc->errors->status < 0)
        return camera.doc->errors->status;
    take_camera(c, &camera);
    /* The last column is K times this camera's translation from camera 0. */
    projection_translation(shift.translation, p);
    c->pose = pose_after(&shift, &c->pose);
    return fovea_calibration_refuse_distortion(file);
}

static int is_kitti(const RigFile *file)
{
    return fovea_rig_is_lines(&file->lines) && !fovea_calibration_has(&file->lines, "cam0");
}

/* ---- Other files ---- */

/* The pose may stand in any of the files, and a file may hold nothing else. */
static void read_pose(FoveaLidarCalibration *c, const Document *doc)
{
    const Node *forward = node_find(doc, &doc->root, TO_CAMERA);
    const Node *backward = node_find(doc, &doc->root, FROM_CAMERA);

    if (!forward && !backward)
        return;
    if (c->has_pose)
        BROKEN(doc, "another file has the LiDAR's pose too");
    const FoveaPose poses[2] = { forward ? fovea_rig_read_pose(doc, forward) : IDENTITY_POSE,
                                 backward ? fovea_rig_read_pose(doc, backward) : IDENTITY_POSE };

    fovea_lidar_take_pose(c, doc, forward ? &poses[0] : NULL, backward ? &poses[1] : NULL);
}

static int has_only_pose(const Document *doc)
{
    const Node *node = doc->root.children;

    while (node && fovea_is_one_of(node->key, TO_CAMERA " " FROM_CAMERA))
        node = node->next;
    return doc->root.children && !node;
}

static int read_rig(FoveaLidarCalibration *c, Rig *rig)
{
    int kept = 0;

    for (int i = 0; i < rig->file_count; i++) {
        RigFile *file = &rig->files[i];

        if (fovea_rig_parse(rig, file) < 0)
            return rig->errors.status;
        read_pose(c, &file->doc);
        if (!has_only_pose(&file->doc))
            rig->files[kept++] = *file;
    }
    rig->file_count = MAX(kept, 1);
    if (fovea_rig_read_cameras(rig) < 0)
        return rig->errors.status;
    if (c->rig_camera >= rig->camera_count)
        return UNSUPPORTED(&rig->files[0].doc,
                           "it has %d camera%s, numbered from 0, and so no camera %d",
                           rig->camera_count, rig->camera_count > 1 ? "s" : "", c->rig_camera);
    const RigCamera *camera = &rig->cameras[c->rig_camera];

    if (camera->model != FOVEA_CAMERA_PINHOLE && camera->lens.is_fisheye)
        return UNSUPPORTED(camera->doc, "only a pinhole may have equidistant distortion");
    take_camera(c, camera);
    return fovea_lidar_refuse_unused_terms(c, camera->doc);
}

static int read_files(FoveaLidarCalibration *c, Rig *rig)
{
    const RigFile *first = &rig->files[0], *last = &rig->files[rig->file_count - 1];

    if (rig->file_count <= 2 && (is_kitti(first) || is_kitti(last))) {
        const RigFile *cameras = is_kitti(first) ? first : last,
                      *lidar = cameras == first ? last : first;

        if (first != last && (first_key(&cameras->lines, pose_keys) || is_kitti(lidar) ||
                              !fovea_calibration_has(&lidar->lines, "R")))
            return UNSUPPORTED(
                &lidar->doc,
                "of KITTI's files, only calib_cam_to_cam.txt and calib_velo_to_cam.txt can be "
                "joined. The option pose replaces a file's pose");
        c->rig_camera = -1;
        return read_kitti(c, cameras, &lidar->lines);
    }
    c->kitti_camera = -1;
    for (const RigFile *file = first; file <= last; file++) {
        const char *text = file->lines.text;

        if (!strstr(text, "\"camera\"") ||
            (text[strspn(text, " \t\r\n")] != '{' && !strstr(text, "\"fx\"")))
            continue;
        if (first != last)
            return UNSUPPORTED(&file->doc,
                               "it has its own camera, so it cannot be joined with other files");
        c->rig_camera = -1;
        return fovea_lidar_read_json(c, file);
    }
    return read_rig(c, rig);
}

static int read_calibration(FoveaLidarCalibration *c, Rig *rig, const char *path)
{
    static const char *const raw_files[] = { "calib_cam_to_cam.txt", "calib_velo_to_cam.txt" };
    struct stat entry;
    const int is_folder = !stat(path, &entry) && S_ISDIR(entry.st_mode);
    int status = is_folder ? FOVEA_OK : fovea_rig_load(rig, path);

    for (int i = 0; is_folder && i < COUNT_OF(raw_files) && status == FOVEA_OK; i++) {
        const char *file = fovea_arena_printf(&rig->arena, "%s/%s", path, raw_files[i]);

        status = file ? fovea_rig_load(rig, file) : FAIL_MEMORY(&rig->log);
    }
    if (status < 0)
        return status;
    locale_t locale = c_locale_enter();

    if (!locale)
        return FAIL_MEMORY(&rig->log);
    status = read_files(c, rig);
    c_locale_leave(locale);
    return status;
}

int fovea_lidar_read_calibration(FoveaLidarCalibration *out, const char *path,
                                 FoveaLogCallback callback, void *log_opaque)
{
    Rig rig = { .log = { callback, log_opaque } };
    FoveaLidarCalibration given;

    if (!IMPORT_STRUCT(FoveaLidarCalibration, &given, out, kitti_camera) || !path ||
        (unsigned)given.kitti_camera > 3)
        return FAIL(
            &rig.log, FOVEA_ERROR_INVALID,
            "Reading a calibration needs a struct_size, a path and a kitti_camera from 0 to 3");
    FoveaLidarCalibration c = { given.struct_size, .kitti_camera = given.kitti_camera,
                                .rig_camera = MAX(given.rig_camera, 0) };

    rig.width = given.width;
    rig.height = given.height;
    int status = read_calibration(&c, &rig, path);

    if (status == FOVEA_OK && c.struct_size < sizeof(c) &&
        (c.k3 != 0 || c.k4 != 0 || c.k5 != 0 || c.k6 != 0))
        status =
            UNSUPPORTED(&rig.files[0].doc, "this program was built for lenses without k3 to k6");
    if (status == FOVEA_OK)
        memcpy(out, &c, MIN(c.struct_size, sizeof(c)));
    fovea_arena_free(&rig.arena);
    return status;
}
