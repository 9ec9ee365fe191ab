/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * OpenCV's lens models in double precision: radial-tangential, rational and fisheye. Points and
 * rays are in the camera's own frame, so its pose is not used.
 */
#ifndef FOVEA_DEPTH_COMMON_LENS_H
#define FOVEA_DEPTH_COMMON_LENS_H

#include <fovea/scene.h>

int fovea_lens_is_distorted(const FoveaLens *lens);

/*
 * Returns the angle from the optical axis, in radians, up to which the model is valid. Beyond it,
 * the radial polynomial turns back and would put points from outside the view into the picture.
 * This is a search, so call it once for a lens.
 */
double fovea_lens_max_angle(const FoveaLens *lens);

/*
 * Projects a point to a pixel. Returns 0, with a pixel of NaNs, if the point is farther from the
 * axis than `max_angle`, or has no image.
 */
int fovea_lens_project(double pixel[2], const FoveaCamera *camera, const FoveaLens *lens,
                       double max_angle, const double point[3]);

/* Finds the unit ray through a pixel. Returns 0 if there is none within `max_angle`. */
int fovea_lens_unproject(double ray[3], const FoveaCamera *camera, const FoveaLens *lens,
                         double max_angle, const double pixel[2]);

#endif
