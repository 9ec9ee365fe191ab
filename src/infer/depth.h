/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * The task of depth from one picture. depth.c reads the network's outputs, depth_temporal.c smooths
 * them over time, and depth_draw.c makes the drawings.
 */
#ifndef FOVEA_INFER_DEPTH_H
#define FOVEA_INFER_DEPTH_H

#include "infer/focal.h"
#include "infer/infer.h"

/* Values and normals are 0 where invalid, so resizing them with MAP_VALID ignores those pixels. */
enum {
    MAP_VALUE, /* depth or inverse depth, as the network has it */
    MAP_VALID, /* 0 or 1 */
    MAP_NORMAL,
    MAP_CONFIDENCE = MAP_NORMAL + 3,
    /* For temporal smoothing: */
    MAP_LUMA,
    MAP_STILLNESS, /* from 0 where the picture has changed to 1 */
    MAP_PREVIOUS,
    DEPTH_MAPS
};

enum {
    SAMPLE_GRID = 64,
    PALETTE_SIZE = 1024,
};

typedef struct Depth {
    double focal;     /* the latest, in pixels across the picture; 0 if there is none */
    int continues;    /* the latest picture belongs to the same shot as the one before */
    double far, near; /* the usual range of 1 / depth in the shot, for the colours */
    FocalFit fit;
    PointSample samples[SAMPLE_GRID * SAMPLE_GRID];
    float values[2 * SAMPLE_GRID * SAMPLE_GRID]; /* for the percentiles */
    uint32_t palette[PALETTE_SIZE + 1];          /* the last entry is for unknown */
} Depth;

static inline int is_inverse(const FoveaInfer *infer)
{
    return infer->info.depth_type == FOVEA_DEPTH_INVERSE;
}

/* The weight of the past, from 0 to 0.9. */
static inline double inertia_of(const FoveaInfer *infer)
{
    return ((const Depth *)infer->state)->continues ? 0.9 * infer->params.temporal : 0;
}

/* ---- depth_temporal.c ---- */

/* Compares the picture with the previous one, and returns whether it is of the same shot. */
int fovea_depth_track_picture(FoveaInfer *infer, int has_previous);

/* Moves the values toward the previous picture's, and keeps them for the next. */
void fovea_depth_smooth(FoveaInfer *infer);

/* ---- depth_draw.c ---- */

const char *fovea_depth_drawing_fault(const FoveaInfer *infer, const FoveaInferDrawing *drawing);
int fovea_depth_draw(FoveaInfer *infer, const FoveaInferDrawing *drawing);

#endif
