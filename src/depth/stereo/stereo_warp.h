/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The geometry of a pair: rectification of a calibrated rig, and alignment of the right view. */
#ifndef FOVEA_DEPTH_STEREO_STEREO_WARP_H
#define FOVEA_DEPTH_STEREO_STEREO_WARP_H

#include <math.h>

#include <fovea/stereo.h>

#include "base/arena.h"
#include "base/log.h"
#include "shaders/depth/stereo_cells.h"
#include "shaders/depth/stereo_gray.h"

enum {
    LEFT,
    RIGHT,
    VIEWS
};

/*
 * A point at (x, y) from the picture's centre lies offset + roll * x + zoom * y pixels too low in
 * the right view. Roll and zoom are taken to be about the centre, so they move it sideways too.
 */
typedef struct Alignment {
    double offset, roll, zoom;
} Alignment;

static inline int is_misaligned(const Alignment *a)
{
    return a->offset != 0 || a->roll != 0 || a->zoom != 0;
}

/* Resampling costs more accuracy than a smaller alignment_change() does. */
#define MIN_MISALIGNMENT 0.35

/* Returns the root mean square of the difference over the picture, in pixels. */
static inline double alignment_change(const Alignment *a, const Alignment *b, const StereoShape *s)
{
    return sqrt(pow(a->offset - b->offset, 2) + pow((a->roll - b->roll) * s->width, 2) / 12 +
                pow((a->zoom - b->zoom) * s->height, 2) / 12);
}

/* Two raw cameras, and the pinhole camera that both are resampled to. */
typedef struct Rectification {
    FoveaCamera cameras[VIEWS], rectified;
    FoveaLens lenses[VIEWS];
    double max_angles[VIEWS];
    double to_camera[VIEWS][3][3]; /* rotations from the rectified frame */
} Rectification;

/* The meshes are those of shaders/depth/stereo_gray.h. One that is NULL is not needed. */
typedef struct StereoWarps {
    const Rectification *raw;   /* NULL if the views are rectified already */
    int32_t *rectifying[VIEWS]; /* make the rectified views */
    int32_t *restoring;         /* makes the left camera's picture from the rectified one */
    const int32_t *aligning;    /* makes the aligned right view from the one that was given */
    const uint16_t *coverage;   /* for each cell, its STEREO_IN_ flags; NULL if all are set */
    int covered_cells;          /* those that the left view has */
    int version;                /* changes with `aligning` and `coverage` */

    double pixel_aspect;
    Alignment alignment;
    int32_t *aligning_storage;
    uint16_t *coverage_storage;
} StereoWarps;

static inline size_t mesh_size(int width, int height)
{
    return sizeof(int32_t[2]) * mesh_nodes(width) * mesh_nodes(height);
}

/* Returns whether the four nodes from this one all have a source. */
static inline int mesh_is_known(const int32_t *mesh, int width, int column, int row)
{
    const int pitch = 2 * mesh_nodes(width);
    const int32_t *node = mesh + row * pitch + 2 * column;

    return MIN(MIN(node[0], node[2]), MIN(node[pitch], node[pitch + 2])) > -MESH_LIMIT;
}

/* Returns a pixel of a raw camera, or NaNs, for one of the rectified camera; and the reverse. */
void fovea_rectified_to_raw(double out[2], const Rectification *r, int view, const double pixel[2]);
void fovea_raw_to_rectified(double out[2], const Rectification *r, int view, const double pixel[2]);

/*
 * Checks `params->rig`, and fills in the members of `info` that describe the rectified pair. Sets
 * *raw unless the rig is rectified already.
 */
int fovea_stereo_rectify(const Rectification **raw, FoveaStereoInfo *info,
                         const FoveaStereoParams *params, Arena *arena, const Log *log);

/* In bytes. */
int64_t fovea_warps_size(const StereoWarps *warps, const StereoShape *shape);

/* Set `raw` and `pixel_aspect` first. On failure, sets `arena->failed`. */
void fovea_warps_init(StereoWarps *warps, const StereoShape *shape, Arena *arena);

void fovea_warps_align(StereoWarps *warps, const StereoShape *shape, const Alignment *alignment);

/* Makes the mesh that aligns a rectified right view. */
void fovea_alignment_mesh(int32_t *mesh, const StereoShape *shape, const Alignment *alignment,
                          double pixel_aspect);

#endif
