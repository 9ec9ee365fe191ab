/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The survey's search for small objects outside the range of disparities that it has found. */
#ifndef FOVEA_DEPTH_STEREO_STEREO_OBJECTS_H
#define FOVEA_DEPTH_STEREO_STEREO_OBJECTS_H

#include "depth/stereo/stereo_probes.h"

typedef struct ObjectSearch {
    const StereoDsp *dsp;
    const GrayPlane *plane;   /* gives the size of the features */
    Features features[VIEWS]; /* aligned, and equally exposed */
    DisparityRange known;     /* in pixels of `plane` */
    const StereoShape *cells; /* of the survey's match */
    int zoom;                 /* the size of `plane` relative to that match */
    uint8_t *visited;         /* for each cell, whether to skip it; the search sets more */
    int *region;              /* scratch space for each cell */
} ObjectSearch;

/* Sets each object's cells in `disparities` to its disparity times `scale`. */
void fovea_objects_find(const ObjectSearch *o, int16_t *disparities, int scale);

#endif
