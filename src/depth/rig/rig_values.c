/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Checks and converts the values that several calibration formats have. */
#include <math.h>
#include <string.h>

#include "base/geometry.h"
#include "depth/rig/rig.h"

#define MAX_SKEW           0.01 /* in pixels, 45 degrees off the axis */
#define MAX_ROTATION_ERROR 0.01 /* three decimals are enough */

RigCamera *fovea_rig_add_camera(Rig *rig, const Document *doc)
{
    if (rig->camera_count == FOVEA_MAX_RIG_CAMERAS) {
        UNSUPPORTED(doc, "a rig may have at most %d cameras", FOVEA_MAX_RIG_CAMERAS);
        return NULL;
    }
    RigCamera *c = &rig->cameras[rig->camera_count++];

    *c = (RigCamera){ .doc = doc, .pose = IDENTITY_POSE };
    return c;
}

void fovea_rig_set_size(RigCamera *c, double width, double height)
{
    if (!(MIN(width, height) >= 1 && MAX(width, height) <= INT32_MAX)) {
        BROKEN(c->doc, "its picture size is out of range");
        return;
    }
    if (width != floor(width) || height != floor(height))
        BROKEN(c->doc, "its picture size of %gx%g is not in whole pixels", width, height);
    c->camera.width = (int)width;
    c->camera.height = (int)height;
}

void fovea_rig_set_matrix(RigCamera *c, const char *key, const double *matrix, int columns)
{
    const double *x = matrix, *y = x + columns, *z = y + columns;

    if (x[0] == 0)
        BROKEN(c->doc, "%.40s has a focal length of 0: the camera is not calibrated", key);
    if (y[0] != 0 || z[0] != 0 || z[1] != 0 || z[2] != 1)
        BROKEN(c->doc,
               "%.40s is not a camera matrix, whose rows start fx 0 cx, 0 fy cy and 0 0 1%s", key,
               z[0] != 0 && x[2] == 0 ? ". It seems to be transposed" : "");
    if (fabs(x[1]) > MAX_SKEW)
        UNSUPPORTED(c->doc, "%.40s has a skew of %g. Calibrate without skew", key, x[1]);
    c->camera.fx = x[0];
    c->camera.cx = x[2];
    c->camera.fy = y[1];
    c->camera.cy = y[2];
}

void fovea_rig_read_lens(RigCamera *c, const char *model, const Node *coefficients)
{
    double d[14] = { 0 };
    const int count = fovea_node_list(c->doc, coefficients, d, COUNT_OF(d));
    const int is_fisheye = fovea_is_one_of(model, "fisheye equidistant equi kannala_brandt");
    const int is_none = fovea_is_one_of(model, "none");
    const int used = is_none ? 0 : is_fisheye ? 4 : 8;
    const char *key = coefficients ? coefficients->key : "";

    if (*model && !is_fisheye && !is_none &&
        !fovea_is_one_of(model, "radtan radial_tangential plumb_bob rational_polynomial rational"))
        UNSUPPORTED(c->doc,
                    "its distortion model is '%.40s'. The supported ones are radtan (plumb_bob), "
                    "rational_polynomial, equidistant (fisheye) and none",
                    model);
    if (!coefficients && !is_none)
        BROKEN(c->doc, "it has no distortion coefficients. Give zeros if the lens has none");
    if (!is_none && count != 0 && count != 4 && count != 5 && count != 8 && count != 12 &&
        count != 14)
        BROKEN(c->doc, "%.40s has %d numbers, not 4, 5, 8, 12 or 14", key, count);
    for (int i = used; i < COUNT_OF(d); i++) {
        if (d[i] != 0 && used == 8)
            UNSUPPORTED(c->doc, "%.40s has thin prism or tilt terms. Calibrate without them", key);
        else if (d[i] != 0)
            BROKEN(c->doc, "%.40s has more coefficients than the model '%.40s'", key, model);
    }
    if (!*model && count == 4 && (d[0] != 0 || d[1] != 0 || d[2] != 0 || d[3] != 0))
        BROKEN(c->doc,
               "%.40s has 4 coefficients, which fits two lens models. Add the key "
               "distortion_model, with fisheye if they are from cv::fisheye, and otherwise radtan",
               key);
    c->lens = is_fisheye ? (FoveaLens){ 1, .radial = { d[0], d[1], d[2], d[3] } }
                         : (FoveaLens){ 0, { d[0], d[1], d[4], d[5], d[6], d[7] }, { d[2], d[3] } };
}

void fovea_rig_fix_rotation(const Document *doc, const char *key, double r[3][3])
{
    /* Each step of this iteration towards the nearest rotation squares the error. */
    for (int step = 0; step < 4; step++) {
        FoveaPose pose = { .translation = { 0 } };
        double determinant = 0;

        memcpy(pose.rotation, r, sizeof(pose.rotation));
        const FoveaPose transposed = fovea_pose_inverse(&pose);
        FoveaPose correction = pose_after(&transposed, &pose);
        int is_orthonormal = 1;

        for (int i = 0; i < 3; i++) {
            const int j = (i + 1) % 3, k = (i + 2) % 3;

            determinant += r[0][i] * (r[1][j] * r[2][k] - r[1][k] * r[2][j]);
            for (int n = 0; n < 3; n++) {
                const double error = correction.rotation[i][n] - (i == n);

                is_orthonormal &= fabs(error) < MAX_ROTATION_ERROR;
                correction.rotation[i][n] = (i == n) - error / 2;
            }
        }
        if (!is_orthonormal || determinant < 0) {
            BROKEN(doc, "%.40s does not hold a rotation", key);
            return;
        }
        pose = pose_after(&pose, &correction);
        memcpy(r, pose.rotation, sizeof(pose.rotation));
    }
}

FoveaPose fovea_rig_read_pose(const Document *doc, const Node *node)
{
    double m[16] = { [15] = 1 };
    const int count = fovea_node_list(doc, node, m, COUNT_OF(m));
    FoveaPose pose = pose_of_rows(m);

    if (count != 12 && count != 16)
        BROKEN(doc, "line %d: %.40s has %d numbers, not 16", node->line, node->key, count);
    if (fabs(m[12]) + fabs(m[13]) + fabs(m[14]) + fabs(m[15] - 1) > 1e-6)
        BROKEN(doc, "the last row of %.40s is not 0 0 0 1", node->key);
    fovea_rig_fix_rotation(doc, node->key, pose.rotation);
    return pose;
}

void fovea_rotation_from_vector(double rotation[3][3], const double vector[3])
{
    const double angle = length_of(vector), scale = angle > 0 ? 1 / angle : 0;
    const double axis[3] = { vector[0] * scale, vector[1] * scale, vector[2] * scale };

    for (int i = 0; i < 3; i++) {
        const int j = (i + 1) % 3, k = (i + 2) % 3;
        const double shared = (1 - cos(angle)) * axis[j] * axis[k];

        rotation[i][i] = cos(angle) + (1 - cos(angle)) * axis[i] * axis[i];
        rotation[k][j] = shared + sin(angle) * axis[i];
        rotation[j][k] = shared - sin(angle) * axis[i];
    }
}
