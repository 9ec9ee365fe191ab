/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Reads Kalibr's camchain and EuRoC's sensor.yaml, which describe a camera with the same keys. */
#include <stdio.h>

#include "base/geometry.h"
#include "depth/rig/rig.h"

static void read_camera(RigCamera *c, const Node *node)
{
    const Document *doc = c->doc;
    const char *model = fovea_node_text(doc, node_find(doc, node, "camera_model"));
    const Node *resolution = node_find(doc, node, "resolution");
    double numbers[6] = { 0 }, size[2] = { 0 };
    int before_focal = 0;

    if (fovea_is_one_of(model, "omni")) {
        c->model = FOVEA_CAMERA_MEI;
        before_focal = 1;
    } else if (fovea_is_one_of(model, "ds")) {
        c->model = FOVEA_CAMERA_DOUBLE_SPHERE;
        before_focal = 2;
    } else if (*model && !fovea_is_one_of(model, "pinhole")) {
        UNSUPPORTED(doc,
                    "its camera model is '%.40s'. Calibrate as a pinhole, with radtan or "
                    "equidistant distortion",
                    model);
    }
    fovea_node_numbers(doc, fovea_node_require(doc, node, "intrinsics"), numbers, before_focal + 4);
    const double *k = numbers + before_focal;

    c->camera = (FoveaCamera){ .fx = k[0], .fy = k[1], .cx = k[2], .cy = k[3] };
    c->xi = before_focal > 0 ? numbers[0] : 0;
    c->alpha = before_focal > 1 ? numbers[1] : 0;
    fovea_rig_read_lens(c, fovea_node_text(doc, node_find(doc, node, "distortion_model")),
                        node_find(doc, node, "distortion_coeffs distortion_coefficients"));
    fovea_node_numbers(doc, resolution, size, 2);
    if (resolution)
        fovea_rig_set_size(c, size[0], size[1]);
}

/* Reads the pose from the IMU or the body to a camera, which the file may give either way round. */
static void read_mounting(RigCamera *c, const Node *node)
{
    const Node *to_camera = node_find(c->doc, node, "T_cam_imu");
    const Node *from_camera = node_find(c->doc, node, "T_BS T_imu_cam");

    c->has_pose = to_camera || from_camera;
    if (!c->has_pose)
        return;
    const FoveaPose pose = fovea_rig_read_pose(c->doc, to_camera ? to_camera : from_camera);

    c->pose = to_camera ? pose : fovea_pose_inverse(&pose);
}

static const Node *find_camera(const Document *doc, int index)
{
    char name[16];

    snprintf(name, sizeof(name), "cam%d", index);
    return node_find(doc, &doc->root, name);
}

void fovea_rig_read_kalibr(Rig *rig, const Document *doc)
{
    const int is_chained = node_find(doc, find_camera(doc, 1), "T_cn_cnm1") != NULL;
    int index = 0;

    for (const Node *node = NULL; (node = find_camera(doc, index)); index++) {
        RigCamera *c = fovea_rig_add_camera(rig, doc);

        if (!c)
            return;
        read_camera(c, node);
        if (!is_chained || !index) {
            read_mounting(c, node);
            /* A chain needs no IMU, but two chains have no frame in common without one. */
            c->has_pose |= is_chained && rig->file_count == 1;
            continue;
        }
        const Node *link = fovea_node_require(doc, node, "T_cn_cnm1");
        const FoveaPose from_previous = link ? fovea_rig_read_pose(doc, link) : IDENTITY_POSE;

        c->pose = pose_after(&from_previous, &c[-1].pose);
        c->has_pose = c[-1].has_pose;
    }
    for (int later = index + 1; later <= FOVEA_MAX_RIG_CAMERAS; later++)
        if (find_camera(doc, later))
            BROKEN(doc, "it has cam%d, but no cam%d", later, index);
}

void fovea_rig_read_euroc(Rig *rig, const Document *doc)
{
    const char *type = fovea_node_text(doc, node_find(doc, &doc->root, "sensor_type"));
    RigCamera *c = fovea_rig_add_camera(rig, doc);

    if (*type && !fovea_is_one_of(type, "camera"))
        BROKEN(doc, "its sensor_type is '%.40s', not camera", type);
    if (!c)
        return;
    read_camera(c, &doc->root);
    read_mounting(c, &doc->root);
}
