/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Finds the format of each calibration file, and joins their cameras into a rig. */
#include "depth/rig/rig.h"

#include <math.h>
#include <string.h>
#include <unistd.h>

#include "base/abi.h"
#include "base/geometry.h"
#include "base/numeric.h"

int fovea_rig_load(Rig *rig, const char *paths)
{
    /* A file may have the separator in its own name. */
    const char *separators = access(paths, F_OK) ? "|" : "";
    char *rest = fovea_arena_printf(&rig->arena, "%s", paths);

    if (!rest)
        return FAIL_MEMORY(&rig->log);
    rig->errors.log = &rig->log;
    while (rest) {
        if (rig->file_count == MAX_RIG_FILES)
            return FAIL(&rig->log, FOVEA_ERROR_INVALID, "A calibration may have at most %d files",
                        MAX_RIG_FILES);
        RigFile *file = &rig->files[rig->file_count++];
        const char *path = strsep(&rest, separators);
        const int status = fovea_calibration_read(&file->lines, path, &rig->arena, &rig->log);

        if (status < 0)
            return status;
        file->doc = (Document){ .path = path, .errors = &rig->errors, .root.key = "" };
    }
    return FOVEA_OK;
}

static RigFormat format_of_tree(const Document *doc)
{
    const Node *intrinsics = node_find(doc, &doc->root, "intrinsics");

    if (node_find(doc, &doc->root, "cam0") || node_find(doc, &doc->root, "cam1"))
        return RIG_KALIBR;
    if (node_find(doc, &doc->root, "T_BS") || node_find(doc, &doc->root, "sensor_type") ||
        (intrinsics && node_find(doc, &doc->root, "camera_model")))
        return RIG_EUROC;
    return RIG_OPENCV;
}

int fovea_rig_parse(Rig *rig, RigFile *file)
{
    const char first = file->lines.text[strspn(file->lines.text, " \t\r\n")];
    const int is_zed = strcasestr(file->lines.text, "[LEFT_CAM_") != NULL;
    Document *doc = &file->doc;

    file->format = RIG_LINES;
    if (!is_zed && fovea_rig_is_lines(&file->lines))
        return FOVEA_OK;
    char *text = fovea_arena_printf(&rig->arena, "%s", file->lines.text);

    if (!text)
        return fovea_document_out_of_memory(doc);
    if (fovea_document_reserve(doc, strlen(text), &rig->arena) < 0)
        return rig->errors.status;
    if (first == '<')
        fovea_document_parse_xml(doc, text);
    else if (is_zed)
        fovea_document_parse_ini(doc, text);
    else
        fovea_document_parse_yaml(doc, text);
    file->format = is_zed && first != '<' ? RIG_ZED : format_of_tree(doc);
    return rig->errors.status;
}

static void check_camera(const RigCamera *c)
{
    const FoveaCamera *k = &c->camera;

    if (!(k->fx > 0 && k->fy > 0))
        BROKEN(c->doc, "its focal lengths must be positive");
    if (!isfinite(k->fx + k->fy + k->cx + k->cy + 4 * length_of(c->pose.translation) +
                  length_of(c->pose.rotation[0])))
        BROKEN(c->doc, "its numbers are too large");
}

static void read_files(Rig *rig)
{
    const RigFormat format = rig->files[0].format;

    for (int i = 1; i < rig->file_count; i++)
        if (rig->files[i].format != format || format == RIG_LINES || format == RIG_ZED)
            UNSUPPORTED(&rig->files[i].doc, "it cannot be joined with '%s', which %s",
                        rig->files[0].doc.path,
                        rig->files[i].format != format ? "has another format" : "is a whole rig");
    if (rig->errors.status < 0)
        return;
    if (format == RIG_LINES) {
        fovea_rig_read_lines(rig, &rig->files[0]);
        return;
    }
    rig->kitti_camera = -1;
    if (format == RIG_OPENCV)
        fovea_rig_read_opencv(rig);
    if (format == RIG_ZED)
        fovea_rig_read_zed(rig, &rig->files[0].doc);
    for (int i = 0; i < rig->file_count; i++) {
        if (format == RIG_KALIBR)
            fovea_rig_read_kalibr(rig, &rig->files[i].doc);
        if (format == RIG_EUROC)
            fovea_rig_read_euroc(rig, &rig->files[i].doc);
    }
}

int fovea_rig_read_cameras(Rig *rig)
{
    const Document *first = &rig->files[0].doc;
    locale_t locale = c_locale_enter();

    if (!locale)
        return FAIL_MEMORY(&rig->log);
    read_files(rig);
    c_locale_leave(locale);
    if (!rig->camera_count && node_find(first, &first->root, "T"))
        BROKEN(first, "it has no camera matrix. Join the file that has them, as in "
                      "'intrinsics.yml|extrinsics.yml'");
    if (!rig->camera_count)
        BROKEN(first, "it has neither OpenCV's K1 or M1, ROS's camera_matrix, Kalibr's cam0, "
                      "EuRoC's intrinsics, ZED's [LEFT_CAM_HD], KITTI's P2 or P_rect_02, nor "
                      "Middlebury's cam0");
    for (int i = 0; i < rig->camera_count; i++)
        check_camera(&rig->cameras[i]);
    return rig->errors.status;
}

static int export_rig(FoveaRig *out, const Rig *rig)
{
    const FoveaPose from_first = fovea_pose_inverse(&rig->cameras[0].pose);
    FoveaPose poses[FOVEA_MAX_RIG_CAMERAS];
    int has_poses = 1;

    for (int i = 0; i < rig->camera_count; i++) {
        const RigCamera *c = &rig->cameras[i];

        if (c->model != FOVEA_CAMERA_PINHOLE)
            return UNSUPPORTED(c->doc, "only lidarcalib takes an omni or ds camera. Calibrate as a "
                                       "pinhole, with equidistant distortion");
        poses[i] = i ? pose_after(&c->pose, &from_first) : IDENTITY_POSE;
        /* Cameras that were calibrated one by one all lie at the origin. */
        has_poses &= c->has_pose && (!i || length_of(poses[i].translation) > 1e-9);
    }
    *out = (FoveaRig){ out->struct_size,
                       rig->camera_count,
                       .has_poses = has_poses && rig->camera_count > 1,
                       .lacks_unit = rig->lacks_unit,
                       .is_rectified = rig->files[0].format == RIG_LINES,
                       .kitti_camera = rig->kitti_camera };
    for (int i = 0; i < rig->camera_count; i++) {
        const FoveaPose pose = has_poses ? poses[i] : IDENTITY_POSE;

        out->cameras[i] = rig->cameras[i].camera;
        out->lenses[i] = rig->cameras[i].lens;
        memcpy(out->cameras[i].rotation, pose.rotation, sizeof(pose.rotation));
        memcpy(out->cameras[i].translation, pose.translation, sizeof(pose.translation));
    }
    return FOVEA_OK;
}

static int read_rig(FoveaRig *out, Rig *rig, const char *paths)
{
    int status = fovea_rig_load(rig, paths);

    for (int i = 0; i < rig->file_count && status == FOVEA_OK; i++)
        status = fovea_rig_parse(rig, &rig->files[i]);
    if (status < 0 || (status = fovea_rig_read_cameras(rig)) < 0)
        return status;
    return export_rig(out, rig);
}

int fovea_rig_read(FoveaRig *out, const FoveaRigParams *their_params)
{
    FoveaRigParams params;

    if (!IMPORT_STRUCT(FoveaRigParams, &params, their_params, log_opaque))
        return FOVEA_ERROR_INVALID;
    Rig rig = { .log = { params.log, params.log_opaque },
                .width = params.width,
                .height = params.height,
                .kitti_camera = params.kitti_camera == 2 ? 2 : 0 };

    if (!out || out->struct_size < sizeof(*out) || !params.paths)
        return FAIL(&rig.log, FOVEA_ERROR_INVALID, "Reading a rig needs a struct_size and a path");
    const int status = read_rig(out, &rig, params.paths);

    fovea_arena_free(&rig.arena);
    return status;
}
