/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Reads a frame's pictures into ring buffers, one band of rows at a time, for all metrics to share.
 */
#ifndef FOVEA_IMAGE_FRAME_H
#define FOVEA_IMAGE_FRAME_H

#include <fovea/quality.h>

#include "image/changes.h"
#include "image/map.h"
#include "image/prefetch.h"
#include "image/rows.h"
#include "image/scaler.h"

enum {
    FRAME_MAX_EARLIER = 2
};

/* A picture in its original format: gray, YUV with its own subsampling, or RGB. */
typedef struct ColorRows {
    const FoveaPicture *picture;
    RowRing planes[PLANES];
} ColorRows;

/* Each array has the reference, then each rendition. Only the requested rings exist. */
typedef struct FrameRows {
    const PictureView *views;
    const RowRing *planes[PLANES]; /* FOVEA_READS_LUMA, then the two of FOVEA_READS_CHROMA */
    const ColorRows *colors;       /* FOVEA_READS_COLOR */
    const RowRing *earlier[FRAME_MAX_EARLIER]; /* the luma of earlier references, or NULL */
    const FoveaPicture *previous_reference;    /* or NULL */
    const Changes *changes;                    /* since the previous frame */
    Prefetcher *prefetcher;
    FoveaMap *maps; /* one for each rendition, initially empty; for the metric that draws maps */
} FrameRows;

typedef struct FrameReader {
    FrameRows rows;
    const RowsDsp *dsp;
    int picture_count, depth;
    PictureView *views;
    RowScaler (*scalers)[PLANES]; /* for each rendition */
    RowRing earlier[FRAME_MAX_EARLIER];
    ColorRows *colors;
    RowRing *color_rings; /* for the planes of `colors` that `rows.planes` do not hold */
    struct ReadTask *tasks;
    int task_count;
    Prefetcher prefetcher;
} FrameReader;

/* `rings` is a combination of FoveaReads. Sets arena->failed on failure. */
void fovea_reader_init(FrameReader *reader, Arena *arena, const FoveaQualityParams *params,
                       int rings, int earlier_count);

/* Sets `rows.views`. Their rows can then be read, with or without the ring buffers. */
void fovea_reader_set_pictures(FrameReader *reader, FramePictures frame);

/*
 * Starts reading those pictures. `earlier` has the references 1 and 2 frames back, or NULL. With
 * `references_only`, only the luma of those and of the current reference is read.
 */
const FrameRows *fovea_reader_start(FrameReader *reader, const FoveaPicture *const *earlier,
                                    int references_only);

/* Reads luma rows `begin` to `end`, and the corresponding chroma rows. */
void fovea_reader_read(FrameReader *reader, int begin, int end);

#endif
