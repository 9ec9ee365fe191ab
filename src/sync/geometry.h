/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Finds the common area of two pictures, where one may be cropped, padded, shifted or scaled. */
#ifndef FOVEA_SYNC_GEOMETRY_H
#define FOVEA_SYNC_GEOMETRY_H

#include "sync/frame_queue.h"

/* Two pictures that should show the same moment. Arrays are indexed by FoveaSide. */
typedef struct PicturePair {
    Thumbnailer *thumbnailer;
    Thumbnail *scratch; /* SIDES of them */
    FoveaPicture pictures[SIDES];
    double sample_aspect_ratios[SIDES];
} PicturePair;

typedef struct Geometry {
    FoveaRect areas[SIDES];
    double error;   /* 1 minus the correlation of the gradients: 0 is a perfect fit */
    int is_precise; /* the pictures have enough detail to place the edges to a sample */
} Geometry;

static inline int same_rect(FoveaRect a, FoveaRect b)
{
    return a.x == b.x && a.y == b.y && a.width == b.width && a.height == b.height;
}

static inline int same_areas(const FoveaRect *a, const FoveaRect *b)
{
    return same_rect(a[0], b[0]) && same_rect(a[1], b[1]);
}

/* Sets the geometry's error, without changing its areas. */
int fovea_geometry_measure(const PicturePair *pair, Geometry *geometry);

/* Corrects a geometry that is within a few percent, and sets its error. */
int fovea_geometry_refine(const PicturePair *pair, Geometry *geometry);

/* Finds the best geometry by a search over positions and scales. */
int fovea_geometry_search(const PicturePair *pair, Geometry *best);

/* Returns the geometry that maps one picture's area inside its black bars onto the other's. */
int fovea_geometry_from_bars(const PicturePair *pair, Geometry *geometry);

/* Finds the area inside a picture's black bars. `scratch` is overwritten. */
int fovea_find_active_area(Thumbnailer *thumbnailer, Thumbnail *scratch,
                           const FoveaPicture *picture, Area *area);

/* ---- For geometry_search.c ---- */

/* Along an axis, a distorted position p lies at offset + scale * p in the reference. */
typedef struct AxisMap {
    double offset, scale;
} AxisMap;

typedef struct Transform {
    AxisMap axes[2]; /* x and y */
} Transform;

Transform fovea_transform_between(Area distorted, Area reference);

/* Corrects a transform on thumbnails of up to this width, and rounds it to whole samples. */
int fovea_geometry_fit(const PicturePair *pair, Transform transform, int max_width,
                       Geometry *geometry);

#endif
