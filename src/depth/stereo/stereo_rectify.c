/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Rectification of a calibrated pair. Both cameras are rotated to share one orientation, with x
 * along the baseline and z as near to their mean optical axis as that allows. They then share one
 * pinhole model, whose picture has the views' size and is wide enough to hold both of them.
 */
#include <math.h>
#include <string.h>

#include "base/abi.h"
#include "base/geometry.h"
#include "depth/common/lens.h"
#include "depth/stereo/stereo_warp.h"

/* A pinhole picture cannot hold a fisheye's whole view. It ends 60 degrees from the axis. */
#define MAX_TANGENT 1.732

/* The cosine of the greatest angle between an optical axis and the rectified one. */
#define MIN_COSINE 0.7

enum {
    OUTLINE_STEPS = 32
};

void fovea_rectified_to_raw(double out[2], const Rectification *r, int view, const double pixel[2])
{
    const FoveaCamera *c = &r->rectified;
    double ray[3];

    move_point(ray, r->to_camera[view], c->translation,
               (const double[]){ (pixel[0] - c->cx) / c->fx, (pixel[1] - c->cy) / c->fy, 1 });
    fovea_lens_project(out, &r->cameras[view], &r->lenses[view], r->max_angles[view], ray);
}

/* Applies the inverse of a rotation. */
static void rotate_back(double out[3], const double rotation[3][3], const double *v)
{
    for (int i = 0; i < 3; i++)
        out[i] = rotation[0][i] * v[0] + rotation[1][i] * v[1] + rotation[2][i] * v[2];
}

void fovea_raw_to_rectified(double out[2], const Rectification *r, int view, const double pixel[2])
{
    const FoveaCamera *c = &r->rectified;
    double ray[3], turned[3];

    fovea_lens_unproject(ray, &r->cameras[view], &r->lenses[view], r->max_angles[view], pixel);
    rotate_back(turned, r->to_camera[view], ray);
    out[0] = turned[2] > 0 ? c->cx + c->fx * turned[0] / turned[2] : NAN;
    out[1] = turned[2] > 0 ? c->cy + c->fy * turned[1] / turned[2] : NAN;
}

static void unit_cross(double out[3], const double *a, const double *b)
{
    for (int i = 0; i < 3; i++)
        out[i] = a[(i + 1) % 3] * b[(i + 2) % 3] - a[(i + 2) % 3] * b[(i + 1) % 3];
    const double length = length_of(out);

    for (int i = 0; i < 3; i++)
        out[i] /= length;
}

/* Returns 0 if the cameras do not look across their baseline, in about the same direction. */
static int find_rotations(Rectification *r)
{
    const FoveaCamera *right = &r->cameras[RIGHT];
    double axes[3][3], ahead[3], turned[3];

    rotate_back(axes[0], right->rotation, right->translation);
    for (int i = 0; i < 3; i++) {
        axes[0][i] /= -length_of(right->translation);
        ahead[i] = right->rotation[2][i] + (i == 2);
    }
    unit_cross(axes[1], ahead, axes[0]);
    unit_cross(axes[2], axes[0], axes[1]);
    for (int j = 0; j < 3; j++) {
        move_point(turned, right->rotation, r->rectified.translation, axes[j]);
        for (int i = 0; i < 3; i++) {
            r->to_camera[LEFT][i][j] = r->rectified.rotation[j][i] = axes[j][i];
            r->to_camera[RIGHT][i][j] = turned[i];
        }
    }
    return r->to_camera[LEFT][2][2] > MIN_COSINE && r->to_camera[RIGHT][2][2] > MIN_COSINE;
}

/*
 * Samples the whole of each picture, since a lens model may not be valid at the outline. Rows that
 * only the right camera sees are of no use. Returns 0 if nothing is in view.
 */
static int find_intrinsics(Rectification *r, int width, int height, double aspect)
{
    FoveaCamera *c = &r->rectified;
    double low[2] = { INFINITY, INFINITY }, high[2] = { -INFINITY, -INFINITY };

    c->fx = c->fy = 1;
    for (int view = 0; view < VIEWS; view++) {
        for (int row = 0; row <= OUTLINE_STEPS; row++) {
            for (int column = 0; column <= OUTLINE_STEPS; column++) {
                double at[2] = { (double)column * width / OUTLINE_STEPS - 0.5,
                                 (double)row * height / OUTLINE_STEPS - 0.5 };

                fovea_raw_to_rectified(at, r, view, at);
                for (int axis = 0; axis < (view == LEFT ? 2 : 1) && !isnan(at[0]); axis++) {
                    low[axis] = MIN(low[axis], MAX(at[axis], -MAX_TANGENT));
                    high[axis] = MAX(high[axis], MIN(at[axis], MAX_TANGENT));
                }
            }
        }
    }
    c->fx = MIN(width / (high[0] - low[0]), height / (high[1] - low[1]) / aspect);
    c->fy = c->fx * aspect;
    c->cx = (width - 1 - c->fx * (low[0] + high[0])) / 2;
    c->cy = (height - 1 - c->fy * (low[1] + high[1])) / 2;
    return high[0] > low[0] && high[1] > low[1];
}

static int is_valid_camera(const FoveaCamera *c)
{
    return c->fx > 0 && c->fy > 0 && isfinite(c->fx + c->fy + c->cx + c->cy);
}

static int check_rig(const FoveaRig *rig, const FoveaStereoParams *p, const Log *log)
{
    const FoveaCamera *c = rig->cameras;
    const double baseline = length_of(c[RIGHT].translation);

    if (rig->camera_count < VIEWS)
        return FAIL(log, FOVEA_ERROR_INVALID,
                    "The calibration has only one camera. Give the files of both, joined by '|'");
    if (!rig->has_poses || !(baseline > 0 && isfinite(baseline)))
        return FAIL(log, FOVEA_ERROR_INVALID,
                    "The calibration does not say where the right camera is. Add the file with "
                    "its extrinsics, joined by '|'");
    for (int view = 0; view < VIEWS; view++) {
        if (!is_valid_camera(&c[view]))
            return FAIL(log, FOVEA_ERROR_INVALID, "A camera's intrinsics are out of range");
        if (c[view].width != p->width || c[view].height != p->height)
            return FAIL(log, FOVEA_ERROR_INVALID, "The rig is for views of %dx%d, not %dx%d",
                        c[view].width, c[view].height, p->width, p->height);
    }
    return FOVEA_OK;
}

int fovea_stereo_rectify(const Rectification **raw, FoveaStereoInfo *info,
                         const FoveaStereoParams *p, Arena *arena, const Log *log)
{
    FoveaRig rig;

    if (!IMPORT_STRUCT(FoveaRig, &rig, p->rig, kitti_camera))
        return FAIL(log, FOVEA_ERROR_INVALID, "The rig's struct_size is not set");
    const int status = check_rig(&rig, p, log);
    const FoveaCamera *c = rig.cameras;

    if (status < 0)
        return status;
    info->rig = (FoveaStereoRig){ FOVEA_STEREO_RIG_INIT, .width = p->width, .height = p->height,
                                  .first_camera = rig.kitti_camera };
    if (!rig.lacks_unit)
        info->rig.baseline =
            rig.is_rectified ? -c[RIGHT].translation[0] : length_of(c[RIGHT].translation);
    if (p->baseline > 0)
        info->rig.baseline = p->baseline;
    if (rig.is_rectified) {
        info->rectified = c[LEFT];
        info->rig.focal = c[LEFT].fx;
        info->rig.doffs = c[RIGHT].cx - c[LEFT].cx;
        if (c[RIGHT].translation[0] < 0)
            return FOVEA_OK;
        return FAIL(log, FOVEA_ERROR_INVALID,
                    "The calibration's second camera is not to the right of its first");
    }
    Rectification *r = ARENA_NEW(arena, Rectification, 1);

    if (!r)
        return FAIL_MEMORY(log);
    memcpy(r->cameras, rig.cameras, sizeof(r->cameras));
    memcpy(r->lenses, rig.lenses, sizeof(r->lenses));
    for (int view = 0; view < VIEWS; view++)
        r->max_angles[view] = fovea_lens_max_angle(&r->lenses[view]);
    r->rectified.width = p->width;
    r->rectified.height = p->height;
    if (!find_rotations(r) || !find_intrinsics(r, p->width, p->height, p->pixel_aspect))
        return FAIL(log, FOVEA_ERROR_INVALID,
                    "The calibration's cameras cannot be rectified: they must stand side by side, "
                    "and look within 45 degrees of one direction");
    info->rectified = r->rectified;
    info->rig.focal = r->rectified.fx;
    *raw = r;
    return FOVEA_OK;
}
