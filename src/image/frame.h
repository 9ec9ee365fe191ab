/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Reads a frame's pictures into rings, a band at a time and once for all metrics. */
#ifndef FOVEA_IMAGE_FRAME_H
#define FOVEA_IMAGE_FRAME_H

#include <fovea/quality.h>

#include "image/map.h"
#include "image/rows.h"

enum {
    FRAME_MAX_EARLIER = 2
};

/* A picture in the form that it came in: gray, YUV with its own subsampling, or RGB. */
typedef struct ColorRows {
    const FoveaPicture *picture;
    RowRing planes[PLANES];
} ColorRows;

/* Each list has the reference, then each rendition. Only the rings that were asked for exist. */
typedef struct FrameRows {
    const FoveaPicture *pictures;
    const RowRing *planes[PLANES]; /* FOVEA_READS_LUMA, then the two of FOVEA_READS_CHROMA */
    const ColorRows *colors;       /* FOVEA_READS_COLOR */
    const RowRing *earlier[FRAME_MAX_EARLIER]; /* the luma of earlier references, or NULL */
    FoveaMap *maps; /* one for each rendition, empty at first; for the metric that draws them */
} FrameRows;

typedef struct FrameReader {
    FrameRows rows;
    const RowsDsp *dsp;
    int picture_count;
    RowRing earlier[FRAME_MAX_EARLIER];
    ColorRows *colors;
    RowRing *color_rings; /* for the planes of `colors` that `rows.planes` do not hold */
    struct ReadTask *tasks;
    int task_count;
} FrameReader;

/* `rings` is a combination of FoveaReads. Failure shows in the arena. */
void fovea_reader_init(FrameReader *reader, Arena *arena, const FoveaQualityParams *params,
                       int rings, int earlier_count);

/* `earlier` has the references 1 and 2 frames back, or NULL. `references_only` reads no more than
 * their luma and this one's. */
const FrameRows *fovea_reader_start(FrameReader *reader, const FoveaPicture *pictures,
                                    const FoveaPicture *const *earlier, int references_only);

/* Adds luma rows `begin` to `end`, and the chroma rows that go with them. */
void fovea_reader_read(const FrameReader *reader, int begin, int end);

#endif
