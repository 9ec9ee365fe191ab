/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Adapts a calibrated camera to the size of the pictures. */
#include <math.h>

#include <fovea/rig.h>

#include "base/log.h"

/* How far a principal point may lie from the centre of the picture, as a fraction of its size. */
#define MAX_DECENTRING 0.15

/*
 * A cropped picture may be off centre on one axis. Scaling moves the principal point towards a
 * corner, on both.
 */
static int fits_principal_point(const FoveaCamera *c, int width, int height)
{
    const double x = (c->cx + 0.5) / width - 0.5, y = (c->cy + 0.5) / height - 0.5;

    return MAX(fabs(x), fabs(y)) < 0.5 && !(x * y > 0 && MAX(fabs(x), fabs(y)) > MAX_DECENTRING &&
                                            MIN(fabs(x), fabs(y)) > MAX_DECENTRING / 2);
}

int fovea_camera_resize(FoveaCamera *c, int width, int height, FoveaLogCallback callback,
                        void *log_opaque)
{
    const Log log = { callback, log_opaque };

    if (!c || width < 1 || height < 1)
        return FAIL(&log, FOVEA_ERROR_INVALID, "Resizing a camera needs a positive size");
    if (c->width < 1 || c->height < 1) {
        if (!fits_principal_point(c, width, height))
            return FAIL(&log, FOVEA_ERROR_INVALID,
                        "The calibration is not for pictures of %dx%d: its principal point is at "
                        "(%.0f, %.0f). If they were scaled, add the calibrated size to the file, "
                        "as image_width and image_height",
                        width, height, c->cx, c->cy);
    } else if (c->width != width || c->height != height) {
        const double x = (double)width / c->width, y = (double)height / c->height;

        /* A scaler may round each side to an even number. */
        if (fabs(x - y) > 1.0 / c->width + 1.0 / c->height)
            return FAIL(&log, FOVEA_ERROR_INVALID,
                        "The calibration is for pictures of %dx%d, but these are %dx%d, which is "
                        "another shape",
                        c->width, c->height, width, height);
        c->fx *= x;
        c->fy *= y;
        c->cx = (c->cx + 0.5) * x - 0.5;
        c->cy = (c->cy + 0.5) * y - 0.5;
    }
    c->width = width;
    c->height = height;
    return FOVEA_OK;
}
