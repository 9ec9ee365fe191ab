/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * A probe is a small patch of the left view that is searched for in two dimensions. A grid of them
 * gives the right view's misalignment and exposure, which dense matching cannot.
 */
#ifndef FOVEA_DEPTH_STEREO_STEREO_PROBES_H
#define FOVEA_DEPTH_STEREO_STEREO_PROBES_H

#include "depth/stereo/stereo.h"

enum {
    PROBE_COLUMNS = 12,
    PROBE_ROWS = 8,
    PROBES = PROBE_COLUMNS * PROBE_ROWS,
    PYRAMID_LEVELS = 3,
    PATCH_SAMPLES = 12, /* the pixels that a search compares */
    PATCH_MARGIN = 5,   /* from the edge of a plane to the centre of a patch */
};

/* Both views at up to three sizes, each half of the one before. */
typedef struct Pyramid {
    GrayPlane planes[PYRAMID_LEVELS][VIEWS];
    int coarsest;
    Features features[VIEWS]; /* of the coarsest level */
} Pyramid;

/* Positions are in pixels of the pyramid's first level. */
typedef struct Probe {
    double weight; /* the inverse variance of `dy`; 0 if the patch was not found */
    double x, y;   /* from the centre: the column in the right view, and the row in the left */
    double dy;     /* the row in the right view minus that in the left */
    double means[VIEWS], variances[VIEWS]; /* of the patch's samples */
    double disparity;
    int column, row; /* in the left view's coarsest level */
    int is_inlier;   /* it agrees with the fit */
} Probe;

/*
 * Searches for the left view's patch at (x, y) on the row y + dy of the right view, at `count`
 * disparities from `first` on. Returns the lowest cost << 16 | its disparity minus `first`.
 */
uint32_t fovea_patch_search(const StereoDsp *dsp, const Features *features, const GrayPlane *plane,
                            int x, int y, int dy, int first, int count);

void fovea_probe_find(Probe *probe, int index, const Pyramid *pyramid, const StereoDsp *dsp);

/* Fits the offset, roll and zoom, and marks the inliers. Returns 0 if there are too few. */
int fovea_probes_fit(Alignment *alignment, Probe *probes);

/* Returns the exposure that gives the right view's inliers the left's mean and variance. */
Exposure fovea_probes_exposure(const Probe *probes, int count);

#endif
