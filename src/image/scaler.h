/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Upscales a plane a row at a time, straight to the format of rows.h. */
#ifndef FOVEA_IMAGE_SCALER_H
#define FOVEA_IMAGE_SCALER_H

#include <fovea/scaler.h>

#include "base/arena.h"
#include "image/plane.h"
#include "image/rows_dsp.h"
#include "image/scaler_dsp.h"

struct FoveaScaler {
    Arena arena;
    int64_t id;                            /* from 1 up. Unlike its address, it is never reused */
    ScalerAxis horizontal[2], vertical[2]; /* luma, then chroma */
};

/* A frame as it was pushed. Each array has the reference, then each rendition. */
typedef struct FramePictures {
    FoveaPicture *pictures;
    const FoveaScaler **scalers; /* NULL for a picture that has the scoring size */
} FramePictures;

/* One thread's state for one plane. It keeps the latest input rows, scaled horizontally. */
typedef struct RowScaler {
    const ScalerDsp *dsp;
    uint32_t *rows; /* a ring buffer */
    ptrdiff_t stride;
    int16_t *unpacked;
    uint32_t *scratch;
    /* Of the current picture: */
    Plane input;
    const ScalerAxis *horizontal, *vertical;
    int begin, end; /* the input rows that are in the ring buffer */
} RowScaler;

/* For outputs up to this width. Sets arena->failed on failure. */
void fovea_row_scaler_init(RowScaler *s, Arena *arena, int width, FoveaCpuLevel cpu);

/* Returns a picture's plane as it is after scaling. fovea_row_read() gives its rows. */
Plane fovea_row_scaler_start(RowScaler *s, const FoveaScaler *scaler, const FoveaPicture *picture,
                             int index, int depth);

/* Rows can be read in any order, and fastest from the top down. */
void fovea_row_scaler_read(int16_t *row, const RowsDsp *dsp, const Plane *plane, int y);

/* Gets the range of the input that outputs `begin` to `end` depend on. */
static inline void scaler_inputs(const ScalerAxis *axis, int *begin, int *end)
{
    *begin = axis->positions[*begin];
    *end = MIN(axis->positions[*end - 1] + 2 * axis->pairs, axis->input_size);
}

#endif
