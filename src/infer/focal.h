/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Recovers a camera from a point map whose z has an unknown shift, as MoGe's has. It minimises the
 * sum of |focal * (x, y) / (z + shift) - (u, v)|^2.
 */
#ifndef FOVEA_INFER_FOCAL_H
#define FOVEA_INFER_FOCAL_H

/* (u, v) is the pixel's position from the centre, in units of half the diagonal. */
typedef struct PointSample {
    float x, y, z, u, v;
} PointSample;

typedef struct FocalFit {
    double focal; /* in the unit of (u, v) */
    double shift;
    int is_determined; /* 0 for a wall that faces the camera; the shift is then a guess */
} FocalFit;

/* If `focal` is positive, only the shift is fitted. */
FocalFit fovea_fit_focal(const PointSample *samples, int count, double focal);

#endif
