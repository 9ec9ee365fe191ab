/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Adapts a calibration to the size of the views. */
#include <math.h>

#include <fovea/stereo.h>

#include "base/log.h"

/* Smaller relative differences in size are attributed to cropping or rounding. */
#define SIZE_TOLERANCE 0.01

/* The narrowest crop of a KITTI picture that is told from a scaled one by its shape. */
#define MIN_KITTI_CROP 0.9

/* How far a pair's mean principal point may lie towards a corner, as a fraction of the size. */
#define MAX_SHARED_DECENTRING 0.04

/* KITTI's benchmarks give no size. Each recording day has its own focal length and size. */
static const struct {
    double focal;
    int width, height;
} kitti_days[] = {
    { 721.5377, 1242, 375 }, { 707.0493, 1224, 370 }, { 718.3351, 1238, 374 },
    { 707.0912, 1226, 370 }, { 718.856, 1241, 376 },
};

/* Returns whether the size was found. */
static int find_kitti_size(FoveaCamera *c)
{
    for (int i = 0; !c->width && i < COUNT_OF(kitti_days); i++) {
        if (fabs(c->fx - kitti_days[i].focal) < 1e-3) {
            c->width = kitti_days[i].width;
            c->height = kitti_days[i].height;
            return 1;
        }
    }
    return 0;
}

/* Cropping both rectified views alike changes no depth. */
static int fit_rectified(FoveaCamera *c, int is_kitti, int width, int height, const Log *log)
{
    const int is_inferred = is_kitti && find_kitti_size(c);

    if (!c->width || !c->height)
        return fovea_camera_resize(c, width, height, log->callback, log->opaque);
    const double x = (double)width / c->width, y = (double)height / c->height;
    const int has_shape = fabs(x / y - 1) <= SIZE_TOLERANCE;
    /* KITTI's own sizes differ by up to 1.5%, and its data is often cropped to one of them. */
    const int is_cropped = fabs(x - 1) < (is_inferred ? 2 : 1) * SIZE_TOLERANCE ||
                           (is_inferred && !has_shape && x < 1 && x > MIN_KITTI_CROP && y <= 1);

    if (!is_cropped && !has_shape)
        return FAIL(log, FOVEA_ERROR_INVALID,
                    "The calibration is for views of %dx%d, and these are %dx%d: they may be "
                    "cropped or stretched. Set focal, baseline and doffs in place of calib",
                    c->width, c->height, width, height);
    /* The width alone gives the scale. */
    c->width = is_cropped ? width : c->width;
    c->height = is_cropped ? height : (int)lround(height / x);
    return fovea_camera_resize(c, width, height, log->callback, log->opaque);
}

/*
 * Each lens is off centre in its own way, but scaling moves both principal points towards one
 * corner. So a pair shows a smaller change of size than one camera does.
 */
static int check_assumed_size(const FoveaCamera *c, const Log *log)
{
    const double cx = (c[0].cx + c[1].cx) / 2, cy = (c[0].cy + c[1].cy) / 2;
    const double x = (cx + 0.5) / c->width - 0.5, y = (cy + 0.5) / c->height - 0.5;

    if (x * y < 0 || MIN(fabs(x), fabs(y)) <= MAX_SHARED_DECENTRING)
        return FOVEA_OK;
    return FAIL(log, FOVEA_ERROR_INVALID,
                "The calibration gives no size, and its principal points, near (%.0f, %.0f), "
                "suggest %s pictures than these of %dx%d. Add the calibrated size to the file, as "
                "image_width and image_height",
                cx, cy, x > 0 ? "larger" : "smaller", c->width, c->height);
}

int fovea_stereo_fit_rig(FoveaRig *rig, int width, int height, FoveaLogCallback callback,
                         void *log_opaque)
{
    const Log log = { callback, log_opaque };

    if (!rig || width < 1 || height < 1)
        return FAIL(&log, FOVEA_ERROR_INVALID, "Fitting a rig needs a rig and a positive size");
    const int assumes_size = !rig->is_rectified && rig->camera_count >= 2 &&
                             !rig->cameras[0].width && !rig->cameras[1].width;

    for (int i = 0; i < MIN(rig->camera_count, 2); i++) {
        FoveaCamera *c = &rig->cameras[i];
        const int status = rig->is_rectified
                               ? fit_rectified(c, rig->kitti_camera >= 0, width, height, &log)
                               : fovea_camera_resize(c, width, height, callback, log_opaque);

        if (status < 0)
            return status;
    }
    return assumes_size ? check_assumed_size(rig->cameras, &log) : FOVEA_OK;
}
